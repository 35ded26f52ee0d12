"""An ICS text as occurrences. Anyone can send an invitation, so no one series may spoil or stall the rest."""

import re
import signal
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time
from typing import Any

import recurring_ical_events  # type: ignore[import-untyped, unused-ignore]
from icalendar import Calendar, Component

from helm.briefing.calendar.reading import Contents, Wanted
from helm.briefing.calendar.records import Occurrence, indexed
from helm.errors import BadInput
from helm.prose import counted, one_line
from helm.store.events import id_of
from helm.store.masking import mask

MOST = 20_000  # occurrences in a calendar
MOST_IN_A_SERIES = 2_000
SERIES_TIME = 2.0  # seconds of processor time
MOST_PEOPLE = 30
MOST_WARNINGS = 5

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CALLED_OFF = re.compile(r"(?:Cancell?ed|Declined): ")  # all that a feed from Outlook says of it


class _TooOften(BaseException):
    """Not an Exception, which the libraries would catch."""


def contents_of(data: bytes, wanted: Wanted) -> Contents:
    """For the main thread only, which is where a timer can interrupt."""
    calendars = _parsed(data)
    name = _text(calendars[0].get("X-WR-CALNAME", ""), 60)
    all_series = [(calendar, *series) for calendar in calendars for series in _series(calendar).items()]
    me = set(wanted.me) or _owner(name, [parts for _, _, parts in all_series])
    found: dict[Occurrence, None] = {}
    warnings = []
    for calendar, uid, parts in all_series:
        title = _title(parts[0])
        try:
            with _timed():
                own = [_occurrence(uid, each, me) for each in _expanded(calendar, parts, wanted) if _is_on(each, me)]
        except _TooOften:
            warnings.append(f"“{title}” is left out: it repeats too often.")
        except Exception:  # noqa: BLE001  # the libraries raise every kind for a malformed event
            warnings.append(f"“{title}” is left out: its dates cannot be read.")
        else:
            found |= dict.fromkeys(own)
            if own and (zone := _unknown_zone(parts[0])):
                warnings.append(f"“{title}” is in the unknown zone “{zone}”, and is read as local time.")
        if len(found) > MOST:
            raise BadInput(f"It has over {MOST:,} occurrences in the months that Helm reads.")
    warnings.sort()
    if more := warnings[MOST_WARNINGS:]:
        warnings[MOST_WARNINGS:] = [f"{counted(len(more), 'more event has', 'more events have')} such a fault."]
    return Contents(name, list(found), tuple(warnings))


def _parsed(data: bytes) -> list[Component]:
    """A download that was cut short must not pass for a calendar with fewer events."""
    unfolded = re.sub(rb"(?:\r\n?|\n)[ \t]", b"", data)  # first, since a fold can split a character
    text = b"\n".join(line.rstrip() for line in unfolded.splitlines()).decode("utf-8-sig", "replace").strip()
    if text[:15].upper() != "BEGIN:VCALENDAR":
        raise BadInput("That is not an ICS calendar in UTF-8; give an .ics file, or a calendar's iCal address.")
    if text[-13:].upper() != "END:VCALENDAR":
        raise BadInput("The calendar is cut short: it does not end with END:VCALENDAR.")
    try:
        calendars: list[Component] = [*Calendar.from_ical(text.encode(), multiple=True)]
    except ValueError:
        calendars = []
    if not calendars:
        raise BadInput("The calendar is malformed; export it again.")
    return calendars


def _series(calendar: Component) -> dict[str, list[Component]]:
    series = defaultdict(list)
    for event in calendar.walk("VEVENT") if str(calendar.get("METHOD", "")).upper() != "CANCEL" else ():
        uid = event.setdefault("UID", id_of(event.get("SUMMARY"), event.get("DTSTART")))
        series[str(uid)].append(event)
    return series


@contextmanager
def _timed() -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _TooOften

    signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, SERIES_TIME)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _expanded(calendar: Component, parts: list[Component], wanted: Wanted) -> list[Component]:
    if any(rule.get("FREQ") in (["SECONDLY"], ["MINUTELY"]) for part in parts for rule in _all(part, "RRULE")):
        raise _TooOften
    alone = Calendar(calendar)
    alone.subcomponents = parts
    events: list[Component] = recurring_ical_events.of(alone).between(wanted.since, wanted.until)
    if len(events) > MOST_IN_A_SERIES:
        raise _TooOften
    return events


def _is_on(event: Component, me: set[str]) -> bool:
    declined = any(_address(person) in me and _declined(person) for person in _all(event, "ATTENDEE"))
    return not (declined or _says(event, "STATUS", "CANCELLED") or _CALLED_OFF.match(_title(event)))


def _occurrence(uid: str, event: Component, me: set[str]) -> Occurrence:
    start, end = (_all(event, name)[0].dt for name in ("DTSTART", "DTEND"))
    all_day = not isinstance(start, datetime) or _says(event, "X-MICROSOFT-CDO-ALLDAYEVENT", "TRUE")
    start, end = _moment(start, all_day), _moment(end, all_day)
    absent = me | {_address(person) for person in _all(event, "ATTENDEE") if _declined(person)}
    people = {
        _address(person): _name(person)
        for person in _invited(event)
        if _address(person) not in absent and person.params.get("CUTYPE", "INDIVIDUAL") in ("INDIVIDUAL", "UNKNOWN")
    }
    return Occurrence(
        series=id_of("series", uid),
        title=_title(event),
        start=start,
        end=max(start, end, key=indexed),
        all_day=all_day,
        transparent=_says(event, "TRANSP", "TRANSPARENT") or _says(event, "X-MICROSOFT-CDO-BUSYSTATUS", "FREE"),
        location=_text(event.get("LOCATION", ""), 120),
        people=tuple(sorted(set(filter(None, people.values())))[:MOST_PEOPLE]),
    )


def _moment(value: date, all_day: bool) -> datetime:
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    if not 1900 < moment.year < 9000:
        raise ValueError(moment)
    return moment.replace(tzinfo=None) if all_day or not moment.tzinfo else moment.astimezone(UTC)


def _owner(name: str, all_series: list[list[Component]]) -> set[str]:
    """Google names a calendar after its owner's address. Failing that, it is the only one in every invitation."""
    if re.fullmatch(r"\S+@\S+", name):
        return {name.lower()}
    lists = [set(map(_address, _invited(parts[0]))) for parts in all_series if "ATTENDEE" in parts[0]]
    common = set.intersection(*lists) if len(lists) > 1 else set()
    return common if len(common) == 1 else set()


def _unknown_zone(event: Component) -> str:
    start = _all(event, "DTSTART")[0]
    return _text(start.params.get("TZID", ""), 40) if isinstance(start.dt, datetime) and not start.dt.tzinfo else ""


def _invited(event: Component) -> list[Any]:
    return [*_all(event, "ORGANIZER"), *_all(event, "ATTENDEE")]


def _address(person: Any) -> str:
    return str(person.params.get("EMAIL", person)).lower().removeprefix("mailto:")


def _declined(person: Any) -> bool:
    return str(person.params.get("PARTSTAT", "")).upper() == "DECLINED"


def _name(person: Any) -> str:
    """ "Shah, Priya" and priya.shah@example.com are both Priya Shah."""
    name = _text(person.params.get("CN") or _address(person), 80)
    if written := re.fullmatch(r"([^\W\d_]{2,})[._]([^\W\d_]{2,})@\S+", name):
        return f"{written[1]} {written[2]}".title()
    return re.sub(r"^([^,]+), ([^,]{4,}|[A-Z][a-z]+)$", r"\2 \1", re.sub(r" \(.*\)$", "", name))


def _title(event: Component) -> str:
    return _text(event.get("SUMMARY", ""), 200) or "Untitled"


def _says(event: Component, name: str, value: str) -> bool:
    return str(event.get(name, "")).strip().upper() == value


def _all(event: Component, name: str) -> list[Any]:
    found = event.get(name, [])
    return found if isinstance(found, list) else [found]


def _text(value: object, width: int) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return one_line(_UNPRINTABLE.sub(" ", mask(text[:2000])[0]), width)
