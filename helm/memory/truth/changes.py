"""Supersessions as events. The older statement is never altered, so undoing one restores it."""

from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from helm.memory.statements.readings import Kind, Reading, reading_of
from helm.memory.terms import stems_of
from helm.projects.lineage import may_read
from helm.store.events import VOICES, Authority, Event, Payload, id_of
from helm.store.ledger import Reader, Store, Transaction
from helm.store.schema import Feature

# What can stop being true. A proposal or a promise ends in other ways.
LASTING = (Kind.FACT, Kind.DECISION, Kind.CONSTRAINT, Kind.PREFERENCE, Kind.OBJECTIVE, Kind.COMPLETED, Kind.CONCESSION)


class Superseded(Payload, frozen=True):
    TYPE = "statement.superseded"
    statement: str
    by_statement: str
    since: int


class Reinstated(Payload, frozen=True):
    TYPE = "statement.reinstated"
    change: str


class Change(Struct, frozen=True):
    id: str
    old: str
    new: str
    at: datetime


def changes(store: Reader, project: str | None = None) -> list[Change]:
    sql = f"""SELECT DISTINCT s.id, old.text, new.text, since FROM supersessions AS s
             CROSS JOIN statements AS old ON old.id = statement CROSS JOIN statements AS new ON new.id = by_statement
             WHERE {may_read("?1", "old.project")} AND {may_read("?1", "new.project")} ORDER BY since"""
    return [Change(id_, old, new, datetime.fromtimestamp(at, UTC)) for id_, old, new, at in store.rows(sql, project)]


def undo_change(store: Store, beginning: str) -> str:
    """For good: no later reading makes it again."""
    with store.write() as tx:
        change = tx.find_id(beginning, "supersessions", "change")
        tx.append(Reinstated(change), Authority.OPERATOR)
    return change


def _topics(tx: Transaction, event: Event[Reading]) -> None:
    sql = "SELECT start, kind, authority, said, text FROM statement_rows WHERE reading = ?"
    for start, kind, authority, said, text in tx.rows(sql, event.seq):
        if kind in LASTING and authority in VOICES:
            rows = [(topic, said, event.seq, start) for topic in sorted(stems_of(text))]
            tx.db.executemany("INSERT INTO statement_topics VALUES (?, ?, ?, ?)", rows)


def _superseded(tx: Transaction, event: Event[Superseded]) -> None:
    old, new, since = event.payload.statement, event.payload.by_statement, event.payload.since
    values = event.seq, reading_of(tx, event), id_of(old, new), old, new, since
    tx.execute("INSERT INTO supersession_rows VALUES (?, ?, ?, ?, ?, ?)", *values)


def _reinstated(tx: Transaction, event: Event[Reinstated]) -> None:
    tx.execute("INSERT INTO supersession_undoings VALUES (?, ?)", event.seq, event.payload.change)


TRUTH = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("supersession_rows", "supersession_undoings", "statement_topics"),
    projectors={Reading: _topics, Superseded: _superseded, Reinstated: _reinstated},
)
