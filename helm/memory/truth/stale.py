"""Flags on statements about the outside world that has moved on. The statement itself is never altered."""

from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from helm.projects.lineage import may_read
from helm.store.events import Event, Payload
from helm.store.ledger import Reader, Transaction
from helm.store.schema import Feature


class Flagged(Payload, frozen=True):
    """Its one parent is the statement's message."""

    TYPE = "statement.stale"
    statement: str
    reason: str
    since: int


class Lifted(Payload, frozen=True):
    """Its one parent is the flag."""

    TYPE = "statement.fresh"


class Stale(Struct, frozen=True):
    id: str  # the statement's
    text: str
    at: datetime
    reason: str


def stale_statements(store: Reader, project: str | None = None) -> list[Stale]:
    """In the order in which they went stale."""
    sql = f"""SELECT id, text, said, group_concat(reason, '; ') FROM stale_statements CROSS JOIN statements ON id = statement
             WHERE {may_read("?1")} GROUP BY id ORDER BY min(since), said, start"""
    return [Stale(id_, text, datetime.fromtimestamp(at, UTC), why) for id_, text, at, why in store.rows(sql, project)]


def _flagged(tx: Transaction, event: Event[Flagged]) -> None:
    flag = event.payload
    sql = "INSERT INTO stale_flags SELECT ?, ?, ?, seq, ?, ? FROM events WHERE id = ?"
    tx.execute(sql, event.seq, event.id, flag.statement, flag.reason, flag.since, event.parents[0])


def _lifted(tx: Transaction, event: Event[Lifted]) -> None:
    tx.execute("INSERT INTO stale_liftings VALUES (?, ?)", event.seq, event.parents[0])


STALENESS = Feature(
    migrations=Path(__file__).with_name("migrations") / "stale",
    tables=("stale_flags", "stale_liftings"),
    projectors={Flagged: _flagged, Lifted: _lifted},
)
