"""Consulting a seat during an order. The order pays, and the daily cap or an outage pauses it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from helm.orders.run import Postponed, Run
from helm.seats.auditions import latest_audition
from helm.seats.consulting import Garbled, Seat
from helm.seats.engines.choices import LOCAL, Choice, engine_name
from helm.seats.engines.protocol import Ask, Empty, Line, Rejected, TooLong, Unavailable
from helm.seats.spending import CapReached, TooDear, midnight, spent_on

T = TypeVar("T")

OUTAGE_WAIT = timedelta(minutes=1)  # and then twice as long each time
LONG_WAIT = timedelta(minutes=15)  # for what the operator must put right: a key, credit or the cap
UNUSABLE = (Garbled, Empty, TooLong)  # the seat is there, so waiting would not help


def seat_of(run: Run, name: str) -> Seat:
    return Seat(run.store, run.settings, name, run.order.project, order=run.order.id)


def engine_of(run: Run, seat: str) -> Choice:
    return seat_of(run, seat).engine_for(sent_by(run))


def sent_by(run: Run) -> list[str]:
    return [run.order.id, *run.sources]


def handles_tools(run: Run, choice: Choice) -> bool:
    """A small model given tools uses them at random, so the local one must first have shown that it can."""
    audition = latest_audition(run.store, engine_name(run.settings, choice)) if choice == LOCAL else None
    return choice != LOCAL or bool(audition and audition.passed("tools"))


def consult(run: Run, step: str, seat: str, kind: type[T], ask: Ask, *, needed: bool = True) -> T | None:
    """One step: a seat's typed reply, or None if it gives no usable one or the order's money is spent.

    An outage is None too, unless the reply is `needed`.
    """

    def replied() -> T:
        return seat_of(run, seat).consult_for(kind, ask, sent_by(run), brief=True)

    return _stepped(run, step, kind, replied, needed)


def converse(run: Run, step: str, seat: str, ask: Ask) -> Line | None:
    """The same for a reply in words, or one that uses tools."""
    return _stepped(run, step, Line, lambda: seat_of(run, seat).consult(ask, sent_by(run)), needed=True)


@contextmanager
def pausing_at_the_cap() -> Iterator[None]:
    try:
        yield
    except CapReached as error:
        # Sooner than midnight too, in case the cap is raised or another call's reservation is given back.
        raise Postponed(str(error), min(midnight(1), datetime.now(UTC) + LONG_WAIT)) from error


def _stepped(run: Run, step: str, kind: type[T], reply: Callable[[], T], needed: bool) -> T | None:
    def attempt() -> T | None:
        if (caps := run.order.payload.caps) and spent_on(run.store, run.order.id) >= caps.dollars:
            return None
        try:
            with pausing_at_the_cap():
                return reply()
        except UNUSABLE as error:
            run.note(str(error))
        except (Unavailable, Rejected, TooDear) as error:
            if needed or isinstance(error, TooDear):
                asked = timedelta(seconds=error.retry_after or 0) if isinstance(error, Unavailable) else LONG_WAIT
                until = datetime.now(UTC) + max(asked, _backoff(run))
                raise Postponed(f"{error} The order is paused, and will try again.", until) from error
            run.note(str(error))
        return None

    return run.step(step, kind | None, attempt)  # type: ignore[arg-type]


def _backoff(run: Run) -> timedelta:
    sql = """SELECT count(*) FROM order_moves WHERE order_id = ?1 AND due
             AND seq > (SELECT coalesce(max(seq), 0) FROM order_steps WHERE order_id = ?1)"""
    return min(OUTAGE_WAIT * (1 << min(int(run.store.value(sql, run.order.id)), 8)), LONG_WAIT)
