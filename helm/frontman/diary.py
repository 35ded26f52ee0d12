"""Answers from the calendar, worded by code. It is the operator's alone, and its text is only ever quoted."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from helm.briefing.calendar.entries import Entry, clashing, entries, gaps, hours, span_of
from helm.briefing.calendar.sources import Calendar, calendars, covers, doubt
from helm.briefing.items import dated
from helm.briefing.needs import start_of_day
from helm.frontman.answers import Answer
from helm.frontman.diary_questions import Asked, asked_of
from helm.frontman.listings import hits_of
from helm.frontman.replies import Request
from helm.memory.entities.lexicon import fold
from helm.memory.entities.spotting import entities_in
from helm.prose import one_line
from helm.store.events import Authority
from helm.store.ledger import Reader

MOST = 8  # entries in a reply; a command has the rest
WEEK, YEAR = timedelta(days=7), timedelta(days=400)
SHORTEST_GAP = timedelta(minutes=15)


class Consulted(NamedTuple):
    answer: Answer
    final: bool  # otherwise the record is asked first, and this stands only if that has nothing


def may_see_calendar(request: Request) -> bool:
    return request.authority is Authority.OPERATOR and request.project is None and not request.limited


def consult(store: Reader, request: Request, text: str, sir: str, *, of_digest: bool = False) -> Consulted | None:
    """None if the calendar has no say in it. A question that was taken to be `of_digest` stays so on an empty day."""
    now = request.at or datetime.now().astimezone()
    if not (may_see_calendar(request) and (known := calendars(store)) and (asked := asked_of(text, now))):
        return None
    if any(when.ambiguous for when in asked.times):
        return Consulted(Answer(f"That date can be read two ways{sir}; would you name the month?", "abstain"), False)
    start, end = span_of(asked.times) if asked.times else _default_span(asked, now)
    found = _matching(store, asked, start, end)
    if asked.form in ("next", "named"):
        timed = [entry for entry in found if asked.who or not entry.all_day]
        found = [entry for entry in timed if asked.times or entry.start >= now or entry.all_day]
        found = found[-1:] if asked.last else found[:1]
    if found:
        reply = _worded(asked, found, start, end, now, sir)
        return Consulted(_answer(store, reply, found[:MOST], known, now), asked.form != "named")
    if asked.form == "named" or (asked.who and not asked.times):
        return None
    if of_digest and asked.form == "on" and start <= now < end <= start_of_day(now, 1):
        return None
    if asked.times and not covers(known, start, end):
        return Consulted(Answer(f"That is outside what I have read of your calendar{sir}.", "abstain"), False)
    nothing = "no clashes" if asked.form == "clash" else "no such meeting" if asked.who else "nothing"
    when = _spelled(start, end, now) if asked.times or asked.form != "next" else "coming up"
    return Consulted(_answer(store, f"Your calendar has {nothing} {when}{sir}.", [], known, now), False)


def _default_span(asked: Asked, now: datetime) -> tuple[datetime, datetime]:
    if asked.last:
        return now, start_of_day(now, 1)
    if asked.form in ("next", "named") or asked.who:
        return now, now + YEAR
    return now, start_of_day(now, 7 if asked.form == "clash" else 1)


def _matching(store: Reader, asked: Asked, start: datetime, end: datetime) -> list[Entry]:
    if not asked.who:
        soon = entries(store, start, start + WEEK) if asked.form == "next" and not asked.times else []
        found = soon if any(each.start >= start and not each.all_day for each in soon) else entries(store, start, end)
        return [entry for entry in found if asked.form != "clash" or clashing(entry, found)]
    names = [asked.who]
    if asked.who.startswith("my "):  # "my accountant" is in the calendar by name
        names += [one.candidates[0].name for one in entities_in(store, asked.who) if len(one.candidates) == 1]
    wanted = [words for name in names if (words := _words(name) - {"my", "the", "with", "and"})]
    named = {entry for words in wanted for entry in entries(store, start, end, [*words]) if _names(entry, words)}
    return sorted(named, key=lambda entry: (entry.start, entry.title))


def _names(entry: Entry, words: set[str]) -> bool:
    """Within one name: Priya Nair and Tom Shah do not make Priya Shah."""
    title = _words(entry.title)
    return any(words <= title | _words(name) for name in ("", *entry.people))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w\w+", fold(text)))


def _worded(asked: Asked, found: Sequence[Entry], start: datetime, end: datetime, now: datetime, sir: str) -> str:
    if asked.form in ("next", "named"):
        [entry] = found
        where = f", at “{entry.location}”" if entry.location else ""
        people = f", with {one_line(', '.join(entry.people), 120)}" if entry.people else ""
        return f"{dated(entry.start, now)}, {hours(entry)}{sir}: your calendar has “{entry.title}”{where}{people}."
    several = start.astimezone().date() != (max(start, end - timedelta(seconds=1))).astimezone().date()
    listed = "; ".join(
        f"{f'{dated(entry.start, now)} ' if several or entry.start.date() != start.astimezone().date() else ''}"
        f"{hours(entry)} “{one_line(entry.title, 80)}”{' (a clash)' if clashing(entry, found) else ''}"
        for entry in found[:MOST]
    )
    more = f" `helm calendar` has {len(found) - MOST} more." if found[MOST:] else ""
    text = f"your calendar has: {listed}.{more}"
    if asked.form != "free":
        when = _spelled(start, end, now)
        return f"{when[0].upper()}{when[1:]}{sir}, {text}"
    if not any(entry.busy for entry in found):
        return f"No hour is booked {_spelled(start, end, now)}{sir}, though {text}"
    free = [(a.astimezone(), b.astimezone()) for a, b in gaps(found, start, end) if b - a >= SHORTEST_GAP]
    left = ", ".join(
        f"after {a:%H:%M}" if b == end else f"until {b:%H:%M}" if a == start else f"{a:%H:%M}–{b:%H:%M}"
        for a, b in free
    )
    rest = f" That leaves you free {left}." if free and not several else ""
    return f"You are {'partly ' * bool(free)}booked {_spelled(start, end, now)}{sir}; {text}{rest}"


def _spelled(start: datetime, end: datetime, now: datetime) -> str:
    """The time as it was understood, so that a misreading shows."""
    start, end = start.astimezone(), end.astimezone()
    first, last = dated(start, now), dated(max(start, end - timedelta(seconds=1)), now)
    if first != last:
        return f"from {first} to {last}"
    if (start, end) == (start_of_day(start), start_of_day(start, 1)):
        return f"on {first}"
    return f"on {first} " + (f"at {start:%H:%M}" if start == end else f"from {start:%H:%M} to {end:%H:%M}")


def _answer(store: Reader, text: str, shown: Sequence[Entry], known: Sequence[Calendar], now: datetime) -> Answer:
    """That nothing is on rests on the readings themselves."""
    checks = [check for calendar in known for check in calendar.checks]
    doubts = [said for calendar in known if (said := doubt(calendar, now))]
    if not shown and any(calendar.warnings for calendar in known):
        doubts.append("Some events could not be read; `helm calendar sources` names them.")
    evidence = hits_of(store, [entry.id for entry in shown] or checks)
    return Answer(" ".join([text, *doubts]), "answer", evidence, sources=tuple(checks if doubts else ()))
