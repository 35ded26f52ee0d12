"""The Frontman's seat. Turns take the local model in order, and between them it reads ahead."""

import logging
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from typing import Literal, NamedTuple

from helm.errors import BadInput, HelmError
from helm.frontman.conversations import Conversations
from helm.frontman.replies import Request
from helm.frontman.window import Windows, read_seed, turn_of
from helm.home.settings import Settings
from helm.memory.beliefs.acting import told
from helm.memory.sentences import sentences
from helm.memory.words import Message
from helm.seats.catalogue import chat_model_path
from helm.seats.consulting import Seat
from helm.seats.engines.choices import LOCAL
from helm.seats.engines.protocol import Ask, Line, Listener
from helm.seats.local import LocalModel, Turn
from helm.seats.spending import CallEnded, record_free_call
from helm.store.events import Event
from helm.store.ledger import Store

SHORT_TURN = 60  # characters, after which a short turn ends with its sentence
SHORT_TOKENS, LONG_TOKENS = 96, 700
END_OF_LEDGER = 1 << 62

_WANTS_LENGTH = re.compile(
    r"\b(?:write|draft|compose|list|explain|describe|summari[sz]e|steps?|story|poem|recipe|in detail|go on|more)\b",
    re.I,
)

log = logging.getLogger(__name__)


class Spoken(NamedTuple):
    text: str
    parents: list[str]


class Voice:
    def __init__(self, store: Store, conversations: Conversations, settings: Settings) -> None:
        self.state: Literal["loading", "ready", "unavailable"] = "loading"
        self.detail = ""  # the model's name, or why there is none
        self.empty_turns = 0
        self._store = store
        self._settings = settings
        self._conversations = conversations
        self._queue = ThreadPoolExecutor(1, "voice")
        self._waiting: set[int] = set()
        self._closing = threading.Event()
        self._queue.submit(self._load, settings)

    def speak(self, request: Request, message: Event[Message], listener: Listener) -> Spoken:
        """The model's reply to a message. It is empty if the model is unavailable or had nothing to say."""
        self._waiting.add(message.seq)
        return self._queue.submit(self._speak, request, message, listener).result()

    def read_ahead(self, request: Request) -> None:
        self._queue.submit(self._read_ahead, request)

    def drop_cache(self) -> None:
        """Leave nothing in the prompt cache but the seed."""
        if self.state == "ready":
            self._queue.submit(self.model.prefill, [self._windows.seed], self._closing.is_set)

    def close(self) -> None:
        self._closing.set()
        self._queue.shutdown(cancel_futures=True)

    def _load(self, settings: Settings) -> None:
        try:
            self.model = LocalModel(chat_model_path(settings.models.chat))
            seed = read_seed(self._store.home, settings.operator.addressed_as)
            self._windows = Windows(self._conversations, seed, self.model.count_tokens, partial(told, self._store))
            self.model.prefill(self._windows.opening(None).turns, self._closing.is_set)
            self.state, self.detail = "ready", self.model.name
        except Exception as error:  # the edge of this thread: whatever the cause, the rest of Helm carries on
            log.exception("the chat model did not load")
            reason = str(error) if isinstance(error, HelmError) else f"It failed with {type(error).__name__}."
            self.state, self.detail = "unavailable", reason

    def _speak(self, request: Request, message: Event[Message], listener: Listener) -> Spoken:
        self._waiting.discard(message.seq)
        if self.state != "ready":
            return Spoken("", [])
        turns, parents = self._windows.prompt(request, message.seq)
        asked, long = turn_of(message), bool(_WANTS_LENGTH.search(message.payload.text[:300]))
        sent = [*parents, message.id]
        if not request.off_record and (text := self._seated(request, [*turns, asked], sent, listener)):
            return Spoken(text, parents)
        for prompt in ([*turns, asked], [self._windows.seed, asked]):  # a muddled window is the usual cause of silence
            size = self.model.count_tokens(prompt)
            text, count = self._generate(prompt, long, listener) if size < self.model.context else ("", 0)
            if not request.off_record:
                with self._store.write() as tx:
                    record_free_call(
                        tx, "frontman", request.project, sent, CallEnded(size, count, failure=None if text else "empty")
                    )
            if text:
                return Spoken(text, parents)
            self.empty_turns += 1
        return Spoken("", [])

    def _seated(self, request: Request, turns: list[Turn], sent: list[str], listener: Listener) -> str:
        """The reply of another engine, if the operator has set one. If it says nothing, the local model stands in."""
        seat, pieces = Seat(self._store, self._settings, "frontman", request.project, attempts=1), list[str]()

        def listen(piece: str) -> bool:
            pieces.append(piece)
            return listener(piece) and not self._closing.is_set()

        if seat.engine_for(sent) != LOCAL:
            try:
                seat.consult(Ask(tuple(Line(turn.role, turn.content) for turn in turns), max_tokens=2048), sent, listen)
            except HelmError:
                log.exception("the frontman's engine failed")
        return "".join(pieces)

    def _generate(self, turns: list[Turn], long: bool, listener: Listener) -> tuple[str, int]:
        text, count = "", 0
        with closing(self.model.stream(turns, LONG_TOKENS if long else SHORT_TOKENS)) as pieces:
            for piece in pieces:
                count += 1
                if not long and len(text) >= SHORT_TURN and _ends_before(text, piece):
                    break
                if piece := piece if text else piece.lstrip():
                    text += piece
                    if not listener(piece) or self._closing.is_set():
                        break
        return text, count

    def _read_ahead(self, request: Request) -> None:
        if self.state == "ready" and not self._waiting:
            turns, _ = self._windows.prompt(request, END_OF_LEDGER)
            with suppress(BadInput):  # too long to hold, which the next turn will deal with
                self.model.prefill(turns, lambda: bool(self._waiting) or self._closing.is_set())


def _ends_before(text: str, piece: str) -> bool:
    """Only the next piece shows whether a full stop ended the sentence or stood in "3.5" or "Dr."."""
    if not piece[:1].isspace() or not text.endswith((".", "!", "?", '."', '!"', '?"')) or text.count("```") % 2:
        return False
    return sentences(f"{text} Next")[-1].start > len(text)
