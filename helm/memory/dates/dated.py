"""The dates that statements speak of. They are an event, since resolving them again would read the machine's zone."""

from pathlib import Path

from msgspec import Struct

from helm.memory.statements.readings import reading_of
from helm.store.events import Event, Payload
from helm.store.ledger import Transaction
from helm.store.schema import Feature


class StatementDate(Struct, frozen=True, array_like=True):
    statement: str
    start: int
    stop: int
    phrase: str


class Dated(Payload, frozen=True):
    TYPE = "statements.dated"
    dates: tuple[StatementDate, ...]


def _dated(tx: Transaction, event: Event[Dated]) -> None:
    reading = reading_of(tx, event)
    for date in event.payload.dates:
        row = (event.seq, reading, date.statement, date.start, date.stop, date.phrase)
        tx.execute("INSERT INTO statement_date_rows VALUES (?, ?, ?, ?, ?, ?)", *row)


DATES = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("statement_date_rows",),
    projectors={Dated: _dated},
)
