"""Calendars and their occurrences as events. None is a message, so Helm never banks or recalls them."""

from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from helm.memory.words import Words
from helm.store.events import Event, Payload
from helm.store.ledger import Transaction
from helm.store.schema import Feature


class Occurrence(Struct, frozen=True, omit_defaults=True):
    series: str  # a digest of its UID
    title: str
    start: datetime  # with no zone if it is all-day or floating, and then it is read wherever the operator is
    end: datetime
    all_day: bool = False
    transparent: bool = False  # it leaves the time free
    location: str = ""
    people: tuple[str, ...] = ()  # the others who are coming


class CalendarAdded(Payload, frozen=True):
    """It connects a source. A feed has no path: its address is kept with the keys, under this event's id."""

    TYPE = "calendar_added"
    name: str
    path: str | None = None
    me: tuple[str, ...] = ()  # the operator's addresses in its invitations


class CalendarRemoved(Payload, frozen=True):
    TYPE = "calendar_removed"
    calendar: str


class Checked(Words, frozen=True, kw_only=True):
    """How a reading went, recorded only when that differs from the last. With no span it failed, and the text is why."""

    TYPE = "calendar_checked"
    calendar: str
    span: tuple[datetime, datetime] | None = None
    warnings: tuple[str, ...] = ()


class Scheduled(Words, frozen=True, kw_only=True):
    TYPE = "calendar_event"
    calendar: str
    version: str  # a digest of the calendar and the occurrence
    occurrence: Occurrence


class Unscheduled(Payload, frozen=True):
    """It holds no words and has no parent, so it outlasts the erasure of what it drops."""

    TYPE = "calendar_event_dropped"
    event: str
    version: str


def indexed(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _added(tx: Transaction, event: Event[CalendarAdded]) -> None:
    tx.execute("INSERT INTO calendar_rows VALUES (?, ?)", event.seq, event.id)


def _removed(tx: Transaction, event: Event[CalendarRemoved]) -> None:
    tx.execute("INSERT INTO calendar_removals VALUES (?, ?)", event.seq, event.payload.calendar)


def _checked(tx: Transaction, event: Event[Checked]) -> None:
    check = event.payload
    tx.execute("INSERT INTO calendar_checks VALUES (?, ?, ?)", event.seq, check.calendar, check.span is None)


def _scheduled(tx: Transaction, event: Event[Scheduled]) -> None:
    own = event.payload
    row = event.seq, event.id, own.calendar, own.version, indexed(own.occurrence.start), indexed(own.occurrence.end)
    tx.execute("INSERT INTO occurrence_rows VALUES (?, ?, ?, ?, ?, ?)", *row)


def _unscheduled(tx: Transaction, event: Event[Unscheduled]) -> None:
    tx.execute("INSERT INTO occurrence_drops VALUES (?, ?, ?)", event.seq, event.payload.event, event.payload.version)


CALENDARS = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("calendar_rows", "calendar_removals", "calendar_checks", "occurrence_rows", "occurrence_drops"),
    projectors={
        CalendarAdded: _added,
        CalendarRemoved: _removed,
        Checked: _checked,
        Scheduled: _scheduled,
        Unscheduled: _unscheduled,
    },
)
