"""What an extractor concluded about a message is an event, so a rebuild calls no model. It holds spans, not text."""

from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from helm.memory.words import Words
from helm.store.events import Event, Payload, id_of
from helm.store.ledger import Reader, Transaction
from helm.store.schema import Feature

EXTRACTOR = 1  # raise it when the weights or the rules change; `helm reread` then reads old messages again
CURSOR = "banked"

# Helm's own replies and the questions put to it hold no statements, and nor does tool traffic.
UNREAD = f"""WHERE seq > ? AND type IN ('message', 'artifact') AND body ->> 'route' IS NULL AND body ->> 'asks' IS NULL
             AND NOT EXISTS (SELECT 1 FROM readings WHERE message = events.seq AND extractor >= {EXTRACTOR})"""


class Kind(StrEnum):
    FACT = "fact"
    OBJECTIVE = "objective"
    CONSTRAINT = "constraint"
    DECISION = "decision"
    PROPOSAL = "proposal"
    COMMITMENT = "commitment"
    COMPLETED = "completed"
    FAILED_APPROACH = "failed_approach"
    ASSUMPTION = "assumption"
    OPEN_QUESTION = "open_question"
    CONCESSION = "concession"
    PREFERENCE = "preference"


class Found(Struct, frozen=True, array_like=True):
    start: int
    stop: int
    kind: Kind
    confidence: float


class Reading(Payload, frozen=True):
    """Its one parent is the message."""

    TYPE = "statements"
    extractor: int
    found: tuple[Found, ...]


class Misread(Payload, frozen=True):
    """Something that should have followed from a reading did not."""

    TYPE = "statements.failed"
    error: str


def statement_id(message: str, start: int, stop: int) -> str:
    return id_of(message, start, stop)


def reading_of(tx: Reader, event: Event[Payload]) -> int | None:
    """For a projector: the reading that an event was concluded from, or None if it is the operator's own act."""
    sql = "SELECT seq FROM events WHERE id = ? AND type = ?"
    seq: int | None = tx.value(sql, event.parents[0], Reading.TYPE) if event.parents else None
    return seq


def count_unread(store: Reader) -> int:
    return int(store.value(f"SELECT count(*) FROM events JOIN payloads USING (seq) {UNREAD}", store.cursor(CURSOR)))


def _read(tx: Transaction, event: Event[Reading]) -> None:
    for message in tx.events(Words, "WHERE id = ?", event.parents[0]):
        row = event.seq, message.seq, event.payload.extractor, message.project, len(event.payload.found)
        tx.execute("INSERT INTO readings VALUES (?, ?, ?, ?, ?)", *row)
        said, words = int(message.said_at.timestamp()), message.payload
        for found in event.payload.found:
            tx.execute(
                "INSERT INTO statement_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(event.seq, statement_id(message.id, found.start, found.stop), message.seq, found.start, found.stop),
                *(found.kind.value, found.confidence, message.authority.value, words.speaker, said),
                *(message.project, message.conversation, words.text[found.start : found.stop]),
            )


STATEMENTS = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("readings", "statement_rows"),
    projectors={Reading: _read},
)
