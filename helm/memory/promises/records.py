"""The events of a promise's life, and their rows."""

from pathlib import Path

import msgspec

from helm.memory.promises.matters import Matter, State, cues
from helm.memory.statements.readings import reading_of
from helm.store.events import Event, Payload
from helm.store.ledger import Transaction
from helm.store.schema import Feature


class Mentioned(Payload, frozen=True):
    """It holds no words of the promise's other mentions, so each can be erased alone."""

    TYPE = "promise.mentioned"
    promise: str
    statement: str
    message: str
    span: tuple[int, int]
    matter: Matter
    moves: bool = False


class Reported(Payload, frozen=True):
    TYPE = "promise.reported"
    statement: str
    message: str
    span: tuple[int, int]
    matter: Matter
    state: State


class Closed(Payload, frozen=True):
    TYPE = "promise.closed"
    mentions: tuple[str, ...]
    state: State
    statement: str
    message: str
    said: int


class Marked(Payload, frozen=True):
    """The operator's own act."""

    TYPE = "promise.marked"
    mentions: tuple[str, ...]
    state: State


def _mentioned(tx: Transaction, event: Event[Mentioned]) -> None:
    mention = event.payload
    tx.execute(
        "INSERT INTO promise_mention_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(event.seq, reading_of(tx, event), mention.promise, mention.statement, tx.seq_of(mention.message)),
        *(said(event), event.project, mention.moves, msgspec.json.encode(mention.matter).decode()),
    )
    _cue(tx, event, cues(mention.matter))


def _reported(tx: Transaction, event: Event[Reported]) -> None:
    report = event.payload
    tx.execute("INSERT INTO promise_report_rows VALUES (?, ?, ?)", event.seq, reading_of(tx, event), report.statement)
    _cue(tx, event, cues(report.matter))


def _cue(tx: Transaction, event: Event[Payload], words: set[str]) -> None:
    for cue in sorted(words):
        tx.execute(
            "INSERT INTO promise_cues VALUES (?, ?, ?, ?)", event.seq, event.type == Reported.TYPE, cue, said(event)
        )


def _closed(tx: Transaction, event: Event[Closed]) -> None:
    closed = event.payload
    _end(tx, event.seq, reading_of(tx, event), closed, closed.statement, tx.seq_of(closed.message), closed.said)


def _marked(tx: Transaction, event: Event[Marked]) -> None:
    _end(tx, event.seq, None, event.payload, None, event.seq, said(event))


def _end(
    tx: Transaction,
    seq: int,
    reading: int | None,
    ending: Closed | Marked,
    statement: str | None,
    message: int | None,
    at: int,
) -> None:
    for mention in ending.mentions:
        row = (seq, reading, mention, ending.state.value, statement, message, at)
        tx.execute("INSERT INTO promise_ending_rows VALUES (?, ?, ?, ?, ?, ?, ?)", *row)


def said(event: Event[Payload]) -> int:
    return int(event.said_at.timestamp())


PROMISES = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("promise_mention_rows", "promise_report_rows", "promise_cues", "promise_ending_rows"),
    projectors={Mentioned: _mentioned, Reported: _reported, Closed: _closed, Marked: _marked},
)
