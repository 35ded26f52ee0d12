"""Banking: each message is read once, and its statements and all that follows from them commit together."""

import logging
import time
from collections import deque
from collections.abc import Sequence
from functools import partial

import apsw

from helm.home.locks import yield_to_turns
from helm.memory.dates.noticing import DateNoticer
from helm.memory.decisions.noticing import DecisionNoticer
from helm.memory.entities.linking import EntityNoticer
from helm.memory.promises.noticing import PromiseNoticer
from helm.memory.statements.extractor import Extractor
from helm.memory.statements.heard import Banking, Conclusion, Heard, Noticer
from helm.memory.statements.readings import CURSOR, EXTRACTOR, UNREAD, Found, Misread, Reading
from helm.memory.truth.noticing import TruthNoticer
from helm.memory.words import Words
from helm.seats.encoders import Embedder
from helm.store.events import Authority, Event
from helm.store.ledger import TRANSACTION_TIME, Store, Transaction

BATCH = 64
BETWEEN_PAUSES = 500  # characters

_FAULTS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError, apsw.ConstraintError)

log = logging.getLogger(__name__)

Noticed = tuple[Heard, list[Conclusion]]


class Banker:
    def __init__(self, store: Store, embedder: Embedder, extractor: type[Extractor] = Extractor) -> None:
        """The embedder is the default one, which the shipped weights were fitted to."""
        self._store = store
        self._extractor = extractor(embedder)
        self._noticers: list[Noticer] = [
            # Each sees what those before it concluded.
            EntityNoticer(),
            DateNoticer(),
            PromiseNoticer(),
            TruthNoticer(),
            DecisionNoticer(store, embedder),
        ]

    def bank_next(self) -> int:
        """One batch of the backlog, as background work. Returns how many messages it held."""
        store = self._store
        with store.snapshot():
            cursor = store.cursor(CURSOR)
            batch = store.events(Words, f"{UNREAD} ORDER BY seq LIMIT {BATCH}", cursor)
            reached = batch[-1].seq if len(batch) == BATCH else store.head().seq
        noticed, group = deque[Noticed](), list[Event[Words]]()
        for message in batch:
            group.append(message)
            if message is batch[-1] or sum(len(waiting.payload.text) for waiting in group) > BETWEEN_PAUSES:
                yield_to_turns(store.home)
                noticed += self._notice(group)
                group = []
        while cursor < reached:
            yield_to_turns(store.home)
            with store.write() as tx:
                if tx.cursor(CURSOR) != cursor:  # `helm reread` has moved it back
                    break
                deadline = time.monotonic() + TRANSACTION_TIME
                while noticed and time.monotonic() < deadline:
                    _bank(tx, *noticed.popleft())
                cursor = noticed[0][0].message.seq - 1 if noticed else reached
                tx.move_cursor(CURSOR, cursor)
        return len(batch)

    def bank_in(self, tx: Transaction, message: Event[Words]) -> None:
        _bank(tx, *self._notice([message])[0])

    def _notice(self, messages: Sequence[Event[Words]]) -> list[Noticed]:
        return [
            (heard, [conclusion for noticer in self._noticers if (conclusion := _noticed(noticer, heard))])
            for heard in self._extractor.hear(messages)
        ]


def _bank(tx: Transaction, heard: Heard, conclusions: list[Conclusion]) -> None:
    message = heard.message
    if tx.any_erased([message.id]):  # since it was heard
        return
    found = tuple(Found(*s.span, s.kind, round(s.confidence, 2)) for s in heard.sentences if s.kind)
    if found or conclusions or tx.rows("SELECT 1 FROM readings WHERE message = ?", message.seq):
        reading = tx.append(
            Reading(EXTRACTOR, found),
            Authority.INFERRED,
            said_at=message.said_at,
            project=message.project,
            conversation=message.conversation,
            parents=[message.id],
        )
        for conclusion in conclusions:
            _conclude(Banking(tx, reading), conclusion)


def _noticed(noticer: Noticer, heard: Heard) -> Conclusion | None:
    try:
        return noticer.notice(heard)
    except _FAULTS as error:
        return partial(_give_up, error)


def _conclude(banking: Banking, conclusion: Conclusion) -> None:
    try:
        with banking.tx.tentatively():
            conclusion(banking)
    except _FAULTS as error:
        _give_up(error, banking)


def _give_up(error: Exception, banking: Banking) -> None:
    """One message that trips a rule must not hold up every message after it. It stays on record and recallable."""
    log.error("a message could not be fully banked", exc_info=error)
    banking.conclude(Misread(type(error).__name__))
