"""The Frontman's seat. Turns share the local model in order, and between them it reads ahead."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from typing import Literal, NamedTuple

from helm.errors import BadInput, HelmError
from helm.frontman.bounds import Bounds
from helm.frontman.canary import Canary, Reading
from helm.frontman.conversations import Conversations
from helm.frontman.floor import Floor
from helm.frontman.replies import Request
from helm.frontman.seated import speak_seated
from helm.frontman.seed import read_seed
from helm.frontman.utterance import Utterance, declining, wants_length
from helm.frontman.window import LONGEST_MESSAGE, View, Windows, turn_of, view_of
from helm.home.settings import Settings
from helm.memory.beliefs.acting import told
from helm.memory.words import Message
from helm.seats.auditions import register_prompts
from helm.seats.catalogue import chat_model_path
from helm.seats.consulting import Seat
from helm.seats.encoders import Embedder
from helm.seats.engines.choices import LOCAL, choice_for, engine_name
from helm.seats.engines.protocol import Listener
from helm.seats.local import LocalModel, Snapshot, Turn
from helm.seats.spending import CallEnded, record_free_call
from helm.store.events import Event
from helm.store.ledger import Store
from helm.store.masking import mask

SHORT_TOKENS, LONG_TOKENS = 48, 700
GRACE = 48  # tokens past the limit in which to finish the sentence, and as many again to finish the word
RESERVED = 4  # tokens that the model cannot decline to give, after an empty turn
SLICE = 24  # tokens of a reply, after which anyone waiting gets a turn
MOST_PARKED = 3  # conversations whose cache is kept while another has the model
QUIET = 5  # seconds without a turn, before the model auditions
AT_LENGTH = "\n\n(Answer in full, at length.)"  # or the seed's short examples win
END_OF_LEDGER = 1 << 62

log = logging.getLogger(__name__)


class Spoken(NamedTuple):
    text: str
    parents: list[str]


class Voice:
    def __init__(self, store: Store, conversations: Conversations, settings: Settings, embedder: Embedder) -> None:
        self.state: Literal["loading", "ready", "unavailable"] = "loading"
        self.detail = ""  # the model's name, or why there is none
        self.empty_turns = 0
        self._store = store
        self._settings = settings
        self._address = settings.operator.addressed_as
        self._conversations = conversations
        self._bounds = Bounds(embedder)
        self._floor = Floor()  # guards the model, the view that its cache holds, and those that are parked
        self._view: View | None = None
        self._parked: dict[View, Snapshot] = {}
        self._background = ThreadPoolExecutor(1, "voice")
        self._stale = threading.Event()  # set when the latest work in the background is no longer wanted
        self._closing = threading.Event()
        self._past_first_turn = False
        self._trial: list[str] = []  # the local model's replies so far, in its audition
        self._loaded = self._background.submit(self._load)

    def speak(self, request: Request, message: Event[Message], listener: Listener) -> Spoken:
        """The model's reply to a message. It is empty if the model is unavailable or had nothing to say."""
        self.give_way()
        self._loaded.result()
        if self.state != "ready":
            return Spoken("", [])
        turns, parents = self._windows.prompt(request, message.seq)
        asked, sent, long = turn_of(message), [*parents, message.id], wants_length(message.payload.text)
        seat = Seat(self._store, self._settings, "frontman", request.project, attempts=1)
        seated = not request.off_record and seat.engine_for(sent) != LOCAL
        shown = turns
        if seated:
            shown, parents = self._windows.prompt(request, message.seq, roomy=True)
            sent = [*sent, *parents]
        heard = " ".join(turn.content for turn in [*shown, asked])
        said = Utterance(asked.content, heard, self._address, lambda p: listener(p) and not self._closing.is_set())
        if seated:
            self.empty_turns += speak_seated(seat, [*shown, asked], sent, said)
        canary = self._seated_canary if said.own else self._local_canary
        if not (said.own or said.drafting) and (kind := self._bounds.beyond_chat(asked.content)):
            listener(text := declining(kind, self._address))
            return Spoken(text, [])
        if not said.own:
            self._speak_locally(request, turns, asked, long, sent, said)
        said.end()
        if said.own and not long and canary.slips(view_of(request), said.own):
            self._windows.start_afresh(request, message.seq)
        return Spoken(said.text, parents)

    def read_ahead(self, request: Request) -> None:
        self._past_first_turn = True
        self._later(partial(self._read_ahead, request, ""))

    def read_draft(self, request: Request) -> None:
        """Read ahead as far as the words that are still being typed."""
        self._later(partial(self._read_ahead, request, mask(request.text[:LONGEST_MESSAGE])[0]))

    def give_way(self) -> None:
        """A turn has arrived, and wants the processors whichever route it takes."""
        self._stale.set()

    def canary(self) -> Reading:
        if self.state == "ready":
            return self._seated_canary.reading()
        return Reading("pending" if self.state == "loading" else "unavailable", "no model is loaded")

    def drop_cache(self) -> None:
        """Leave nothing in the prompt cache but the seed."""
        self.give_way()
        self._background.submit(self._drop_cache)

    def close(self) -> None:
        self._closing.set()
        self.give_way()
        self._background.shutdown(cancel_futures=True)

    def _load(self) -> None:
        home, settings = self._store.home, self._settings
        try:
            self.model = LocalModel(chat_model_path(settings.models.chat))
            seed = read_seed(home, self._address)
            beliefs = partial(told, self._store)
            self._windows = Windows(self._conversations, seed, self.model.count_tokens, beliefs, self._address)
            choice = choice_for(settings, "frontman")
            canaries = {c: Canary(home, engine_name(settings, c), seed, self._address) for c in (LOCAL, choice)}
            self._local_canary, self._seated_canary = canaries[LOCAL], canaries[choice]
            self.model.prefill_kept(self._windows.seed, home.root / "seed.cache", self._closing.is_set)
            self.model.prefill(self._windows.opening(None).turns, self._closing.is_set)
            self.state, self.detail = "ready", self.model.name
        except Exception as error:  # the edge of this thread: whatever the cause, the rest of Helm carries on
            log.exception("the chat model did not load")
            reason = str(error) if isinstance(error, HelmError) else f"It failed with {type(error).__name__}."
            self.state, self.detail = "unavailable", reason

    def _speak_locally(
        self, request: Request, turns: list[Turn], asked: Turn, long: bool, sent: list[str], said: Utterance
    ) -> None:
        asked = Turn("user", asked.content + AT_LENGTH) if long else asked
        with self._floor.held():
            with suppress(BadInput):  # too long to hold, so the second attempt will serve
                self._attend(view_of(request), turns)
            for before, reserved in ((turns, 0), (self._windows.seed, RESERVED)):  # silence comes of a muddled window
                size = self.model.count_tokens(prompt := [*before, asked])
                count = self._generate(prompt, long, reserved, said) if size < self.model.context else 0
                if not request.off_record:
                    ended = CallEnded(size, count, failure=None if said.own else "empty")
                    with self._store.write() as tx:
                        record_free_call(tx, "frontman", request.project, sent, ended)
                if said.own:
                    return
                self.empty_turns += 1

    def _generate(self, turns: list[Turn], long: bool, reserved: int, said: Utterance) -> int:
        limit, count, resumed = LONG_TOKENS if long else SHORT_TOKENS, 0, 0
        with closing(self.model.stream(turns, limit + 2 * GRACE, brief=not long, at_least=reserved)) as pieces:
            for count, piece in enumerate(pieces, 1):
                if (not long or count > limit) and said.ends_before(piece):
                    break
                if count > limit + GRACE and piece[:1].isspace():
                    said.add("…")
                    break
                if not said.add(piece) or self._closing.is_set():
                    break
                if count - resumed >= SLICE and self._floor.wanted:
                    resumed = count
                    self._step_aside()
        return count

    def _step_aside(self) -> None:
        view, snapshot = self._view, self.model.snapshot()
        self._floor.pass_round()
        self._park(view)
        self.model.restore(snapshot)

    def _attend(self, view: View | None, turns: Sequence[Turn]) -> None:
        """Bring the cache as near to these turns as it can come without reading."""
        known = view == self._view or view in self._parked
        if parked := self._park(view):
            self.model.restore(parked)
        if known and view:
            self.model.slide(turns)
        elif not known:
            self.model.prefill(turns, lambda: True)  # cuts the other conversation out, so that it cannot be slid to

    def _park(self, view: View | None) -> Snapshot | None:
        """Put by the cache of the view that is leaving, and give that of the one arriving."""
        parked = self._parked.pop(view, None) if view else None
        if self._view and view != self._view:
            self._parked[self._view] = self.model.snapshot()
        for oldest in list(self._parked)[:-MOST_PARKED]:
            del self._parked[oldest]
        self._view = view
        return parked

    def _later(self, work: Callable[[threading.Event], None]) -> None:
        """Work for when no turn wants the model. It replaces any that came before."""

        def run() -> None:
            try:
                if self.state == "ready" and not stale.is_set():
                    work(stale)
            except Exception:  # the edge of this thread: the next turn does without
                log.exception("reading ahead failed")

        earlier, self._stale = self._stale, (stale := threading.Event())
        earlier.set()
        with suppress(RuntimeError):  # closed
            self._background.submit(run)

    def _read_ahead(self, request: Request, draft: str, stale: threading.Event) -> None:
        def interrupted() -> bool:
            return stale.is_set() or self._floor.wanted or self._closing.is_set()

        turns, _ = self._windows.prompt(request, END_OF_LEDGER)
        with self._floor.held(), suppress(BadInput):  # too long to hold, which the next turn will deal with
            if not interrupted():
                self._attend(view_of(request), turns)
                self.model.prefill(turns, interrupted, draft)
        if self._past_first_turn and self._local_canary.wants_audition and not interrupted() and not stale.wait(QUIET):
            with self._floor.held():
                self._audition(interrupted)

    def _audition(self, interrupted: Callable[[], bool]) -> None:
        """It carries on where it was interrupted, and leaves the cache as it found it."""
        snapshot = self.model.snapshot()
        try:
            for text in register_prompts()[len(self._trial) :]:
                said = Utterance(text, "", self._address, lambda piece: not interrupted())
                self.model.prefill(self._windows.seed, interrupted, text)
                if not interrupted():
                    self._generate([*self._windows.seed, Turn("user", text)], False, 0, said)
                if interrupted():
                    return
                self._trial.append(said.own)
            self._local_canary.auditioned(self._trial)
        finally:
            self.model.restore(snapshot)

    def _drop_cache(self) -> None:
        if self.state == "ready":
            with self._floor.held():
                self._view, self._parked = None, {}
                self.model.prefill(self._windows.seed, self._closing.is_set)
