"""Every call to a model, and the daily cap. The cap is worked out from the ledger, so no restart resets it."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta
from pathlib import Path

from msgspec import Struct

from helm.errors import HelmError
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader, Transaction
from helm.store.schema import Feature


class CallMade(Payload, frozen=True):
    """What it was sent is named here and not among its parents, so that forgetting those leaves the spending."""

    TYPE = "call"
    seat: str
    engine: str
    sent: tuple[str, ...] = ()
    reserved: float = 0  # US dollars
    order: str | None = None  # that it was made for


class CallEnded(Payload, frozen=True):
    TYPE = "call.ended"
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float = 0
    failure: str | None = None


class Usage(Struct, frozen=True):
    day: str
    seat: str
    engine: str
    calls: int
    failed: int
    tokens_in: int
    tokens_out: int
    cost: float


class CapReached(HelmError):
    """No paid call until tomorrow."""


class TooDear(HelmError):
    """One call could pass the whole cap."""


def midnight(days_on: int = 0) -> datetime:
    return datetime.combine(datetime.now().astimezone().date() + timedelta(days=days_on), time()).astimezone()


def spent_today(store: Reader) -> float:
    return float(store.value("SELECT total(cost) FROM spending WHERE at >= ?", midnight().timestamp()))


def spent_on(store: Reader, order: str) -> float:
    return float(store.value("SELECT total(cost) FROM spending WHERE order_id = ?", order))


def open_call(tx: Transaction, call: CallMade, project: str | None, cap: float) -> Event[CallMade]:
    """The check and the reservation are one transaction, so calls that are made together cannot pass the cap together."""
    if call.reserved > cap:
        raise TooDear(
            f"One call to {call.engine} could cost ${call.reserved:.2f}; raise `spending.daily_cap` in helm.toml."
        )
    if call.reserved and spent_today(tx) + call.reserved > cap:
        raise CapReached(f"Today's spending cap of ${cap:.2f} is reached; it is `spending.daily_cap` in helm.toml.")
    return tx.append(call, Authority.HARNESS, project=project)


def close_call(tx: Transaction, call: Event[CallMade], ended: CallEnded) -> None:
    tx.append(ended, Authority.HARNESS, project=call.project, parents=[call.id])


def record_free_call(tx: Transaction, seat: str, project: str | None, sent: Sequence[str], ended: CallEnded) -> None:
    close_call(tx, open_call(tx, CallMade(seat, "local", tuple(sent)), project, 0), ended)


def usage(store: Reader, days: int, project: str | None = None) -> list[Usage]:
    sql = """SELECT date(at, 'unixepoch', 'localtime'), seat, engine, count(*), sum(failed), sum(tokens_in), sum(tokens_out), total(cost)
             FROM spending WHERE at >= ?1 AND (?2 IS NULL OR project = ?2) GROUP BY 1, 2, 3"""
    return [Usage(*row) for row in store.rows(sql, midnight(1 - days).timestamp(), project)]


def _made(tx: Transaction, event: Event[CallMade]) -> None:
    call = event.payload
    values = event.seq, event.id, event.said_at.timestamp(), call.seat, call.engine, event.project, call.reserved
    tx.execute("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *values, call.order)


def _ended(tx: Transaction, event: Event[CallEnded]) -> None:
    end = event.payload
    values = event.seq, event.parents[0], end.tokens_in, end.tokens_out, end.cost, end.failure is not None
    tx.execute("INSERT INTO call_ends VALUES (?, ?, ?, ?, ?, ?)", *values)


SPENDING = Feature(Path(__file__).with_name("migrations"), ("calls", "call_ends"), {CallMade: _made, CallEnded: _ended})
