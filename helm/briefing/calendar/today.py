"""The calendar's part of the digest."""

from collections.abc import Iterator
from datetime import datetime

from helm.briefing.calendar.entries import clashing, entries, hours
from helm.briefing.calendar.sources import calendars, doubt
from helm.briefing.needs import start_of_day
from helm.briefing.records import Item, Section
from helm.prose import one_line
from helm.store.ledger import Reader

MOST = 12


def todays_calendar(store: Reader, now: datetime, muted: set[str]) -> Section:
    """What is still to come today, after any doubt about it."""
    return with_room([item for item in _items(store, now) if item.id not in muted], MOST)


def with_room(items: list[Item] | tuple[Item, ...], most: int) -> Section:
    """Doubts and clashes are the last to be cut, and the order is kept."""
    kept = sorted(range(len(items)), key=lambda place: items[place].kind == "event")[:most]
    return Section(tuple(items[place] for place in sorted(kept)), len(items) - len(kept))


def _items(store: Reader, now: datetime) -> Iterator[Item]:
    for calendar in calendars(store):
        if text := doubt(calendar, now):
            yield Item(
                "calendar", calendar.id, text, "", "helm calendar refresh", None, (calendar.id, *calendar.checks)
            )
    today = entries(store, now, start_of_day(now, 1))
    for entry in today:
        others = clashing(entry, today)[:2]
        why = f"Clashes with {' and '.join(f'“{one_line(other.title, 30)}”' for other in others)}." if others else ""
        text, sources = f"{hours(entry)} “{one_line(entry.title, 60)}”", (entry.id, *(other.id for other in others))
        yield Item("clash" if others else "event", entry.series, text, why, None, None, sources)
