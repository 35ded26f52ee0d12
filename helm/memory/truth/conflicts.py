"""Two statements that cannot both be true, and which of them the operator kept."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from helm.errors import BadInput
from helm.memory.words import Source, Words
from helm.projects.lineage import may_read, owns
from helm.store.events import Authority, Event, Payload, id_of
from helm.store.ledger import Reader, Store, Transaction
from helm.store.schema import Feature

Keep = Literal["earlier", "later", "both"]


class Conflicted(Payload, frozen=True):
    """Its parents are the two messages."""

    TYPE = "conflict"
    earlier: str
    later: str
    confidence: float


class Settled(Payload, frozen=True):
    TYPE = "conflict.settled"
    conflict: str
    keep: Keep | None  # None opens it again


class Side(Struct, frozen=True):
    id: str
    text: str
    at: datetime
    source: Source
    message: str


class Conflict(Struct, frozen=True):
    id: str
    statements: tuple[Side, Side]  # the earlier, then the later
    against_decision: bool  # the earlier is a decision in force
    event: str
    seq: int


def conflicts(store: Reader, project: str | None = None, most: int = -1, own: bool = False) -> list[Conflict]:
    """The open ones: first those against a decision, then the surest.

    A project sees those of which it may read both sides, or with `own` those that it may settle.
    """
    within = owns if own else may_read
    sql = f"""SELECT c.id, earlier, later, EXISTS (SELECT 1 FROM decisions WHERE id = earlier AND status = 'in_force') AS ruled,
                    events.id, seq
             FROM open_conflicts AS c JOIN events USING (seq)
             WHERE {within("?1", "(SELECT project FROM statements WHERE id = earlier)")}
             AND {within("?1", "(SELECT project FROM statements WHERE id = later)")}
             ORDER BY ruled DESC, confidence DESC, seq LIMIT ?2"""
    return [
        Conflict(conflict, (_side(store, earlier), _side(store, later)), bool(ruled), event, seq)
        for conflict, earlier, later, ruled, event, seq in store.rows(sql, project, most)
    ]


def settle(store: Store, beginning: str, keep: Keep) -> str:
    """The statement that is not kept is superseded by the other. The pair is never raised again."""
    return _rule(store, beginning, keep)


def reopen(store: Store, beginning: str) -> str:
    return _rule(store, beginning, None)


def _rule(store: Store, beginning: str, keep: Keep | None) -> str:
    with store.write() as tx:
        conflict = tx.find_id(beginning, "conflicts", "conflict")
        [(event, kept)] = tx.rows(
            "SELECT events.id, keep FROM conflicts JOIN events USING (seq) WHERE conflicts.id = ?", conflict
        )
        if keep is None and kept is None:
            raise BadInput("That conflict has not been settled.")
        tx.append(Settled(conflict, keep), Authority.OPERATOR, parents=[event])
    return conflict


def _side(store: Reader, statement: str) -> Side:
    [(seq, text, said)] = store.rows("SELECT message, text, said FROM statements WHERE id = ?", statement)
    message = store.events_at(Words, [seq])[seq]
    return Side(statement, text, datetime.fromtimestamp(said, UTC), message.payload.source, message.id)


def _conflicted(tx: Transaction, event: Event[Conflicted]) -> None:
    found = event.payload
    values = event.seq, id_of("conflict", found.earlier, found.later), found.earlier, found.later, found.confidence
    tx.execute("INSERT INTO conflict_rows VALUES (?, ?, ?, ?, ?)", *values)


def _settled(tx: Transaction, event: Event[Settled]) -> None:
    values = event.seq, event.payload.conflict, event.payload.keep, int(event.said_at.timestamp())
    tx.execute("INSERT INTO conflict_rulings VALUES (?, ?, ?, ?)", *values)


CONFLICTS = Feature(
    tables=("conflict_rows", "conflict_rulings"), projectors={Conflicted: _conflicted, Settled: _settled}
)
