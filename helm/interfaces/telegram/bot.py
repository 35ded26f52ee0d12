"""The few Bot API methods that Helm calls. The token is in every URL, so no error here quotes a URL or a cause."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import httpx2
import msgspec
from msgspec import Struct

from helm.errors import BadInput, HelmError
from helm.interfaces.telegram.updates import Update, User

T = TypeVar("T")

LONGEST = 4096  # UTF-16 code units in a message
POLL = 25  # seconds for which the server holds a request for updates
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_BAD_TOKEN = "Telegram does not accept the bot's token; get one from @BotFather and run `helm telegram connect`.", 300
_FAILURES = {
    401: _BAD_TOKEN,
    403: ("Telegram will not deliver to you; unblock the bot.", 60),
    404: _BAD_TOKEN,
    409: ("Another program or a webhook is taking this bot's messages; stop it, or give Helm a bot of its own.", 30),
}


class Trouble(HelmError):
    """The same call may succeed later."""

    def __init__(self, what: str, wait: float = 0) -> None:
        super().__init__(what)
        self.wait = wait


class Declined(HelmError):
    """The same call would fail again."""


class Outgoing(NamedTuple):
    text: str
    buttons: Sequence[tuple[str, str]] = ()  # each one's label, and what a press sends back


class _Advice(Struct):
    retry_after: float = 0


class _Response(Struct):
    ok: bool
    result: Any = None
    error_code: int = 0
    parameters: _Advice | None = None


class Bot:
    def __init__(self, server: str, token: str) -> None:
        if not re.fullmatch(r"\d{1,20}:[\w-]{20,200}", token, re.ASCII):
            raise BadInput("That is not a bot token; @BotFather gives one that looks like 123456:ABC-DEF…")
        self._url = f"{server}/bot{token}"
        self._client = httpx2.Client(
            timeout=httpx2.Timeout(POLL + 15, connect=10), trust_env=urlsplit(server).hostname not in _LOOPBACK
        )
        self._not_before = 0.0
        self._accepted: dict[object, int] = {}  # how many pieces of a text that is not yet wholly sent

    def close(self) -> None:
        self._client.close()

    def me(self) -> User:
        return self._call("getMe", User)

    def updates(self, offset: int | None) -> list[Update]:
        """An offset tells Telegram to drop every update before it, for good."""
        kinds = ["message", "edited_message", "callback_query"]
        return self._call("getUpdates", list[Update], offset=offset, timeout=POLL, allowed_updates=kinds)

    def send(self, chat: int, outgoing: Outgoing) -> None:
        """Sent again after a failure, it goes on from the piece that failed. Buttons come only under the last."""
        parts, key = pieces(outgoing.text), (chat, hash(outgoing.text))
        keyboard = [[{"text": label, "callback_data": data} for label, data in outgoing.buttons]]
        for number in range(self._accepted.get(key, 0), len(parts)):
            self._call(
                "sendMessage",
                object,
                chat_id=chat,
                text=parts[number],
                link_preview_options={"is_disabled": True},
                reply_markup={"inline_keyboard": keyboard} if outgoing.buttons and number == len(parts) - 1 else None,
            )
            self._accepted[key] = number + 1
        self._accepted.pop(key, None)

    def acknowledge(self, press: str, chat: int, message: int) -> None:
        """Stop the button's spinner and take the buttons away. Telegram declines if it is too late, or they have gone."""
        with suppress(Declined):
            self._call("answerCallbackQuery", object, callback_query_id=press)
        with suppress(Declined):
            self._call("editMessageReplyMarkup", object, chat_id=chat, message_id=message)

    def _call(self, method: str, kind: type[T], **fields: object) -> T:
        if (left := self._not_before - time.monotonic()) > 0:
            raise Trouble("Telegram has asked Helm to slow down.", left)
        try:
            given = {name: value for name, value in fields.items() if value is not None}
            answer = msgspec.json.decode(self._client.post(f"{self._url}/{method}", json=given).content, type=_Response)
            if answer.ok:
                return msgspec.convert(answer.result, kind)
        except httpx2.HTTPError as error:
            raise Trouble(f"The Bot API server cannot be reached ({type(error).__name__}).") from None
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise Trouble("The server's reply is not one of the Bot API's; it may be down.") from None
        if answer.error_code == 429:
            wait = answer.parameters.retry_after if answer.parameters else 0
            self._not_before = time.monotonic() + wait
            raise Trouble("Telegram has asked Helm to slow down.", wait)
        if answer.error_code == 400:
            raise Declined(f"Telegram declined a call of {method}.")
        raise Trouble(*_FAILURES.get(answer.error_code, (f"Telegram failed with error {answer.error_code}.", 0)))


def checked_server(server: str) -> str:
    with suppress(ValueError, httpx2.InvalidURL):
        url = httpx2.URL(server)
        safe = url.scheme == "https" or (url.scheme == "http" and url.host in _LOOPBACK)
        if safe and url.host and urlsplit(server).port != 0 and not re.search(r"[\s@?#]", server):
            return server.rstrip("/")
    raise BadInput("The server must be an https:// address, or an http:// one on this machine, with no login or query.")


def pieces(text: str) -> list[str]:
    """Each fits a message, and ends at a line or a word if one is near. Telegram takes no blank message."""
    found = []
    while text:
        piece = text[:LONGEST].encode("utf-16-le")[: 2 * LONGEST].decode("utf-16-le", "ignore")
        if len(piece) < len(text):
            ends = (piece.rfind(gap, len(piece) // 2) + 1 for gap in "\n ")
            piece = piece[: next(filter(None, ends), len(piece))]
        found.append(piece)
        text = text[len(piece) :]
    return [piece for piece in found if piece.strip()]
