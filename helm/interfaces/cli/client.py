"""Talking to the frontman process. `http.client`, because a richer library takes longer to import than a turn takes."""

import http.client
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from helm.errors import HelmError
from helm.frontman.replies import Reply
from helm.home.address import published
from helm.home.paths import Home
from helm.home.tokens import operator_token
from helm.memory.words import well_formed

T = TypeVar("T")

TIMEOUT = 300  # seconds of silence


class Unreachable(HelmError):
    pass


class _Streamed(Struct):
    delta: str = ""
    reply: Reply | None = None
    error: str | None = None


def get(home: Home, path: str, kind: type[T], /, timeout: float = TIMEOUT, **query: object) -> T:
    given = {name: well_formed(str(value)) for name, value in query.items() if value is not None}
    with _call(home, f"{path}?{urlencode(given)}", None, timeout) as response:
        return msgspec.json.decode(response.read(), type=kind)


def post(home: Home, path: str, **fields: object) -> None:
    with _call(home, path, msgspec.json.encode(fields), TIMEOUT) as response:
        response.read()


def chat(home: Home, on_delta: Callable[[str], object], **fields: object) -> Reply:
    body = {name: well_formed(value) if isinstance(value, str) else value for name, value in fields.items()}
    with _call(home, "/api/chat", msgspec.json.encode({**body, "stream": True}), TIMEOUT) as response:
        for line in response:
            event = msgspec.json.decode(line[5:], type=_Streamed) if line.startswith(b"data:") else _Streamed()
            if event.error:
                raise HelmError(event.error)
            if event.reply:
                return event.reply
            on_delta(event.delta)
    raise Unreachable("Helm stopped in the middle of its reply; `helm logs` has the cause.")


@contextmanager
def _call(home: Home, path: str, body: bytes | None, timeout: float) -> Iterator[http.client.HTTPResponse]:
    if (url := published(home)) is None:
        raise Unreachable("Helm is not running; start it with `helm up`.")
    headers = {"Authorization": f"Bearer {operator_token(home)}", "Content-Type": "application/json"}
    try:
        with closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=timeout)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            if response.status == 200:
                yield response
            elif response.getheader("Content-Type") == "application/json":
                raise HelmError(msgspec.json.decode(response.read())["detail"])
            else:
                raise HelmError(f"Helm failed with HTTP {response.status}; `helm logs` has the cause.")
    except (ConnectionError, TimeoutError, http.client.HTTPException) as error:
        raise Unreachable("Helm is not answering; `helm status` and `helm logs` may show why.") from error
