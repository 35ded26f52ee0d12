"""What is on, from the stored occurrences and in the operator's present zone."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from helm.briefing.calendar.records import Scheduled
from helm.briefing.items import dated
from helm.memory.dates.finding import When
from helm.store.ledger import Reader, listed

_ZONES = timedelta(hours=15)  # the furthest that a time with no zone can be from where it is indexed
_INSTANT = timedelta(seconds=1)


class Entry(Struct, frozen=True):
    id: str  # of its event
    series: str
    calendar: str
    title: str
    start: datetime
    end: datetime
    all_day: bool
    busy: bool  # neither all-day nor transparent
    location: str
    people: tuple[str, ...]


def entries(store: Reader, start: datetime, end: datetime, holding: Sequence[str] = ()) -> list[Entry]:
    """In order, and once each though two calendars have it.

    Folded words in `holding` only save time: a plain ASCII event without one of them is passed over.
    """
    clause = """WHERE seq IN (SELECT seq FROM occurrences WHERE ends >= ?1 AND begins <= ?2)
                AND (length(body) != octet_length(body)
                     OR NOT EXISTS (SELECT 1 FROM json_each(?3) WHERE NOT instr(lower(body), value))) ORDER BY seq"""
    found, end = {}, max(end, start + _INSTANT)
    for event in store.events(
        Scheduled, clause, (start - _ZONES).timestamp(), (end + _ZONES).timestamp(), listed(holding)
    ):
        own = event.payload.occurrence
        begins, ends, busy = own.start.astimezone(), own.end.astimezone(), not (own.all_day or own.transparent)
        if begins < end and max(ends, begins + _INSTANT) > start:
            found[own.series, begins] = Entry(
                event.id,
                own.series,
                event.payload.speaker or "",
                own.title,
                begins,
                ends,
                own.all_day,
                busy,
                own.location,
                own.people,
            )
    return sorted(found.values(), key=lambda entry: (entry.start, not entry.all_day, entry.end, entry.title))


def clashing(entry: Entry, among: Sequence[Entry]) -> list[Entry]:
    others = (other for other in among if entry.busy and other.busy and other is not entry)
    return [other for other in others if other.start < entry.end and entry.start < other.end]


def gaps(among: Sequence[Entry], start: datetime, end: datetime) -> Iterator[tuple[datetime, datetime]]:
    for entry in among:
        if entry.busy:
            if entry.start > start:
                yield start, entry.start
            start = max(start, entry.end)
    if start < end:
        yield start, end


def span_of(times: Sequence[When]) -> tuple[datetime, datetime]:
    return min(when.start for when in times), max(when.end for when in times)


def hours(entry: Entry) -> str:
    last = max(entry.start, entry.end - _INSTANT)
    longer = last.date() != entry.start.date()
    if entry.all_day:
        return f"all day, until {dated(last, entry.start)}" if longer else "all day"
    if longer:
        return f"{entry.start:%H:%M} until {dated(entry.end, entry.start)} {entry.end:%H:%M}"
    return f"{entry.start:%H:%M}" + (f"–{entry.end:%H:%M}" if entry.end > entry.start else "")
