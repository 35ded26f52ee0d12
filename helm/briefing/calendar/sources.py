"""The connected calendars, and how fresh each is."""

from datetime import UTC, datetime, timedelta

from msgspec import Struct

from helm.briefing.calendar.records import CalendarAdded, Checked
from helm.errors import BadInput
from helm.prose import counted
from helm.store.ledger import SHORTEST_ID, Reader

STALE = timedelta(days=1)
TRIED, READ = "calendar.tried.", "calendar.read."  # cursors, in Unix time, so that an unchanged feed adds no event


class Calendar(Struct, frozen=True):
    id: str
    name: str
    path: str | None  # None for a feed
    me: tuple[str, ...]
    read_at: datetime  # when it was last read in full
    span: tuple[datetime, datetime] | None  # of which it is known
    error: str | None  # why the last refresh failed
    warnings: tuple[str, ...]
    checks: tuple[str, ...]  # the events that say so: the last reading, then a later failure


def calendars(store: Reader) -> list[Calendar]:
    found = []
    latest = "(SELECT max(seq) FROM calendar_checks WHERE calendar = ?1 AND failed = {})"
    for added in store.events(CalendarAdded, "WHERE seq IN (SELECT seq FROM calendars) ORDER BY seq"):
        checks = store.events(Checked, f"WHERE seq IN ({latest.format(0)}, {latest.format(1)}) ORDER BY seq", added.id)
        checks = checks[-1:] if checks and checks[-1].payload.span else checks
        good = next((check for check in checks if check.payload.span), None)
        read = store.cursor(READ + added.id)
        found.append(
            Calendar(
                id=added.id,
                name=added.payload.name,
                path=added.payload.path,
                me=added.payload.me,
                read_at=datetime.fromtimestamp(read, UTC) if read else (good or added).said_at,
                span=good.payload.span if good else None,
                error=next((check.payload.text for check in checks if not check.payload.span), None),
                warnings=good.payload.warnings if good else (),
                checks=tuple(check.id for check in checks),
            )
        )
    return found


def the_calendar(store: Reader, name: str) -> Calendar:
    known = calendars(store)
    named = [each for each in known if each.name.casefold() == name.casefold()]
    named = named or [each for each in known if len(name) >= SHORTEST_ID and each.id.startswith(name)]
    if len(named) != 1:
        raise BadInput("No calendar has that name; `helm calendar sources` lists them.")
    return named[0]


def age(calendar: Calendar, now: datetime) -> str:
    minutes = int((now - calendar.read_at).total_seconds() // 60)
    for size, unit in (1440, "day"), (60, "hour"), (1, "minute"):
        if minutes >= size:
            return f"{counted(minutes // size, unit)} ago"
    return "just now"


def doubt(calendar: Calendar, now: datetime) -> str | None:
    """What is said with any answer that rests on it."""
    if calendar.error:
        return (
            f"The calendar “{calendar.name}” was last read {age(calendar, now)}; refreshing it failed. {calendar.error}"
        )
    stale = now - calendar.read_at > STALE
    return f"The calendar “{calendar.name}” was last read {age(calendar, now)}." if stale else None


def covers(known: list[Calendar], start: datetime, end: datetime) -> bool:
    return all(each.span and each.span[0] <= start and end <= each.span[1] for each in known)
