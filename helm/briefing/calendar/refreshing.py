"""Adding, removing and refreshing calendars. Only differences are written, and a failure drops nothing."""

import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from helm.briefing.calendar.reading import Contents, Wanted, read
from helm.briefing.calendar.records import CalendarAdded, CalendarRemoved, Checked, Occurrence, Scheduled, Unscheduled
from helm.briefing.calendar.sources import READ, TRIED, Calendar, calendars, the_calendar
from helm.errors import BadInput
from helm.home.keys import drop_key, save_key, saved_keys
from helm.home.locks import locked, yield_to_turns
from helm.memory.dates.periods import add_months
from helm.memory.words import Source
from helm.prose import one_line
from helm.store.events import Authority, id_of, key_of, new_id
from helm.store.ledger import TRANSACTION_TIME, Store, Transaction

EVERY = timedelta(minutes=15)
MONTHS_BACK, MONTHS_ON = 1, 12  # whole months either side of this one, so the span moves only on the first
SOURCE = Source("calendar")
_KEY = "calendar:"


def add(store: Store, place: str, now: datetime, name: str | None = None, me: tuple[str, ...] = ()) -> Calendar:
    """Nothing is kept unless it can be read."""
    place, me = _normal(place), tuple(address.strip().lower() for address in me)
    path = place if place.startswith("/") else None
    wanted = _wanted(place, me, now)
    contents = read(wanted)
    with locked(store.home.run / "calendar.lock"):
        known = calendars(store)
        if same := [each for each in known if _place(store, each) == place]:
            raise BadInput(f"That is already the calendar “{same[0].name}”.")
        taken, given = {each.name.casefold() for each in known}, one_line(name or "", 60)
        if given.casefold() in taken:
            raise BadInput(f"There is already a calendar called “{given}”; give another --name.")
        own = given or contents.name or (Path(path).stem if path else "feed")
        name = next(n for n in (own, *(f"{own} {n + 2}" for n in range(len(taken)))) if n.casefold() not in taken)
        calendar = new_id()
        if not path:
            save_key(store.home, _KEY + calendar, place)
        with store.write() as tx:
            tx.append(CalendarAdded(name, path, me), Authority.OPERATOR, said_at=now, event_id=calendar)
        _keep(store, the_calendar(store, calendar), wanted, contents, now)
    return the_calendar(store, calendar)


def remove(store: Store, name: str) -> Calendar:
    with locked(store.home.run / "calendar.lock"):
        calendar = the_calendar(store, name)
        with store.write() as tx:
            tx.append(CalendarRemoved(calendar.id), Authority.OPERATOR)
        if not calendar.path:
            drop_key(store.home, _KEY + calendar.id)
    return calendar


def refresh(store: Store, now: datetime, *, only_due: bool = False) -> None:
    for key in saved_keys(store.home):
        if key.startswith(_KEY) and store.any_erased([key.removeprefix(_KEY)]):  # forgotten without being removed
            drop_key(store.home, key)
    for each in calendars(store):
        if only_due and 0 <= now.timestamp() - store.cursor(TRIED + each.id) < EVERY.total_seconds():
            continue
        with locked(store.home.run / "calendar.lock"):
            for calendar in calendars(store):  # as it is now that the lock is held
                if calendar.id == each.id:
                    _refresh(store, calendar, now)


def _refresh(store: Store, calendar: Calendar, now: datetime) -> None:
    try:
        if not (place := _place(store, calendar)):
            raise BadInput("Its address is not on this machine; remove the calendar and add it again.")
        wanted = _wanted(place, calendar.me, now)
        contents = read(wanted)
    except BadInput as error:
        with store.write() as tx:
            tx.move_cursor(TRIED + calendar.id, int(now.timestamp()))
            if str(error) != calendar.error:
                failure = Checked(str(error), SOURCE, calendar=calendar.id)
                tx.append(failure, Authority.HARNESS, said_at=now, parents=[calendar.id])
    else:
        _keep(store, calendar, wanted, contents, now)


def _keep(store: Store, calendar: Calendar, wanted: Wanted, contents: Contents, now: datetime) -> None:
    """What is new goes in before what it replaces goes out, so that meanwhile no busy hour looks free."""
    sql = "SELECT version, id FROM occurrences WHERE calendar = ? AND ends > ?"
    held = dict(store.rows(sql, calendar.id, (wanted.since - timedelta(days=2)).timestamp()))
    past = set(store.column(sql.replace(">", "<="), calendar.id, (wanted.since + timedelta(days=1)).timestamp()))
    fresh = {id_of(calendar.id, msgspec.json.encode(each).decode()): each for each in contents.occurrences}
    changes: list[Scheduled | Unscheduled] = [
        Scheduled(_worded(each), SOURCE, speaker=calendar.name, calendar=calendar.id, version=version, occurrence=each)
        for version, each in fresh.items()
        if version not in held
    ]
    changes += [Unscheduled(held[version], version) for version in sorted(held.keys() - fresh.keys() - past)]
    left, span = iter(changes), (wanted.since, wanted.until)
    while True:
        yield_to_turns(store.home)
        with store.write() as tx:
            if tx.any_erased([calendar.id]):
                return
            if not _write_some(tx, left, now):
                continue
            if (calendar.error, calendar.span, calendar.warnings) != (None, span, contents.warnings):
                text = " ".join([f"Read from {span[0]:%Y-%m-%d} until {span[1]:%Y-%m-%d}.", *contents.warnings])
                check = Checked(
                    text, SOURCE, calendar.name, calendar=calendar.id, span=span, warnings=contents.warnings
                )
                tx.append(check, Authority.EXTERNAL, said_at=now, parents=[calendar.id])
            for cursor in TRIED, READ:
                tx.move_cursor(cursor + calendar.id, int(now.timestamp()))
            return


def _write_some(tx: Transaction, changes: Iterator[Scheduled | Unscheduled], now: datetime) -> bool:
    """Whether that was the last. A forgotten occurrence stays out until its calendar changes it."""
    deadline = time.monotonic() + TRANSACTION_TIME
    for change in changes:
        if isinstance(change, Unscheduled):
            tx.append(change, Authority.EXTERNAL, said_at=now)
        else:
            drops = tx.value("SELECT count(*) FROM occurrence_drops WHERE version = ?", change.version)
            key, series = key_of("occurrence", change.version, drops), change.occurrence.series
            named = key_of("series", change.calendar, series, change.occurrence.title)
            if not (tx.event_under(key) or _all_forgotten(tx, series, tx.event_under(named))):
                added = tx.append(change, Authority.EXTERNAL, said_at=now, key=key, parents=[change.calendar])
                tx.spend_key(named, added.id)
        if time.monotonic() > deadline:
            return False
    return True


def _all_forgotten(tx: Transaction, series: str, first: str | None) -> bool:
    """Then its later dates stay out too, as they come within the span that is read."""
    kept = "SELECT 1 FROM occurrence_rows JOIN payloads USING (seq) WHERE body ->> '$.occurrence.series' = ? LIMIT 1"
    return first is not None and tx.any_erased([first]) and not tx.rows(kept, series)


def _worded(each: Occurrence) -> str:
    """What evidence shows, and what `forget --query` searches."""
    start = each.start.astimezone() if each.start.tzinfo else each.start
    when = f"{start:%a} {start.day} {start:%b %Y}" + ("" if each.all_day else f" {start:%H:%M %Z}".rstrip())
    return "; ".join(filter(None, (each.title, when, each.location, ", ".join(each.people))))


def _wanted(place: str, me: tuple[str, ...], now: datetime) -> Wanted:
    first = now.astimezone(UTC).date().replace(day=1)
    since, until = (add_months(first, months) for months in (-MONTHS_BACK, MONTHS_ON + 1))
    return Wanted(
        place, datetime(since.year, since.month, 1, tzinfo=UTC), datetime(until.year, until.month, 1, tzinfo=UTC), me
    )


def _place(store: Store, calendar: Calendar) -> str | None:
    return calendar.path or saved_keys(store.home).get(_KEY + calendar.id)


def _normal(place: str) -> str:
    scheme, marked, rest = place.strip().partition("://")
    if not marked:
        if not (path := Path(place).expanduser()).is_file():  # not repeated: it may be an address with no scheme
            raise BadInput("There is no such file; give an .ics file, or an address that begins https:// or webcal://.")
        return str(path.absolute())
    if not re.fullmatch("(?:http|webcal)s?", scheme.lower()):
        raise BadInput("A feed's address begins https://, http:// or webcal://.")
    return f"{'http' if scheme.lower() == 'http' else 'https'}://{rest}"
