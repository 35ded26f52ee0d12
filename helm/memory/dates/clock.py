"""Phrases that name a time of day or a part of one."""

import re
from collections.abc import Iterator
from datetime import UTC, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from helm.memory.dates.vocabulary import HOUR_WORD, NO_NOUN, NUMBER_WORD, number, pattern
from helm.memory.sentences import Span


class Clock(NamedTuple):
    hour: int  # 24 is the midnight that ends the day
    minute: int  # negative for "ten to"
    settled: bool  # False: it could be before or after noon
    zone: tzinfo | None = None
    weak: bool = False  # a time only beside a day or another time: the 3 of "3 to 5pm"


class Part(NamedTuple):
    start: int
    stop: int
    step: int | None  # days from today, if it says: "tonight", "last night"


_PARTS = {"morning": (6, 12), "lunchtime": (12, 14), "afternoon": (12, 18), "evening": (18, 24), "night": (18, 24)}
_ZONES = {"e": "America/New_York", "c": "America/Chicago", "m": "America/Denver", "p": "America/Los_Angeles"}
_ZONES |= {"cet": "Europe/Paris", "cest": "Europe/Paris", "bst": "Europe/London", "jst": "Asia/Tokyo"}
_HOUR = rf"(?P<hour>\d\d?(?!\d)|{HOUR_WORD}|noon|midday|midnight)"
_TIME = pattern(
    rf"(?P<lead>(?:at|by|until|till|before|after|around|from|between) (?:about |around )?|@ ?)?"
    rf"(?:(?P<by>half|(?:a )?quarter|\d\d?|{NUMBER_WORD})(?: min(?:ute)?s?)? (?P<way>past|to) |(?P<half>half ))?{_HOUR}"
    rf"(?:(?P<mark>[:.])(?P<minute>[0-5]\d)(?::[0-5]\d)?|[ -](?P<said>fifteen|thirty|forty[ -]five|twenty|forty|fifty)\b)?"
    r"(?P<oclock> ?o['’]?clock| noon| ?-?ish)?(?: ?(?P<meridiem>[ap])(?:\.m\b\.?|m\b|(?<=:\d\d[ap])\b))?"
    r"(?: (?P<zone>utc|gmt|cest|cet|bst|jst|[ecmp][sd]?t)\b)?(?![\w%/]|[.:,]\d)"
)
_ISO_TIME = re.compile(r"(?<=\d{4}-\d\d-\d\d)[T ](\d\d):([0-5]\d)(?::\d\d(?:\.\d+)?)?(Z|[+-][01]\d:?[0-5]\d)?")
_PART = pattern(rf"tonight\b|(?:(?P<lead>this|last|in the|at) )?(?:early |late )?(?P<part>{'|'.join(_PARTS)})\b")
_ALONE = re.compile(NO_NOUN, re.IGNORECASE)
_MEASURES = re.compile(
    r"\b(?:look\w*|priced?|valued?|capped|cap|set|stands?|sits?|rated|up|down|off|increased?|reduced?|grew|divided?|multipl\w+|stuck|aged?)"
    r"(?: it)?(?<!pick it up)(?<!wake up)(?<!get up) $",
    re.IGNORECASE,
)
_PHRASAL = re.compile(
    r"\b(?:pick\w*|wake|woke|get|got|meet|drop\w*|catch|head\w*|show\w*|set|be|am)\b.{0,20}(?:up|off) $", re.IGNORECASE
)


def clocks(text: str) -> Iterator[tuple[Span, Clock]]:
    for found in _ISO_TIME.finditer(text):
        if int(found[1]) < 24:
            yield Span(*found.span()), Clock(int(found[1]), int(found[2]), True, _offset(found[3]))
    position = 0
    while time := _TIME.search(text, position):
        position = time.end()
        if time["way"] == "to" and not _is_minutes_to(time):  # "from 3 to 5pm" is two times
            position = time.start("hour")
            time = _TIME.match(text, time.start(), time.end("by")) or time
        if clock := _clock(time):
            lead = time["lead"] or ""
            yield Span(time.start() + (0 if lead.lower().startswith(("at", "@")) else len(lead)), time.end()), clock


def parts(text: str) -> Iterator[tuple[Span, Part]]:
    for found in _PART.finditer(text):
        lead, name = (found["lead"] or "").lower(), (found["part"] or "night").lower()
        step = 0 if lead == "this" or not found["part"] else -1 if lead == "last" else None
        yield Span(*found.span()), Part(*_PARTS[name], step)


def _is_minutes_to(found: re.Match[str]) -> bool:
    if "quarter" in found["by"].lower() or " min" in found[0].lower():
        return True
    return (found["lead"] or "").lower().startswith(("at", "by")) and number(found["by"]) in (5, 10, 20, 25)


def _clock(found: re.Match[str]) -> Clock | None:
    name, meridiem, lead = found["hour"].lower(), (found["meridiem"] or "").lower(), (found["lead"] or "").lower()
    named = {"noon": 12, "midday": 12, "midnight": 24}.get(name)
    hour, minute = named or number(name), number(found["minute"] or found["said"] or "0")
    if by := (found["by"] or found["half"] or "").lower():
        minute = 30 if "half" in by else 15 if "quarter" in by else number(by)
        minute *= -1 if (found["way"] or "").lower() == "to" else 1
    if (hour > 23 and not named) or abs(minute) > 59:
        return None
    if meridiem and hour <= 12:
        hour = hour % 12 + 12 * (meridiem == "p")
    before = found.string[max(0, found.start() - 32) : found.start()]
    plain = (
        named or meridiem or found["oclock"] or (found["way"] and (lead or not by[0].isdigit() or " min" in found[0]))
    )
    alone = _ALONE.match(found.string, found.end()) or found["zone"]
    bare = lead.startswith(("at", "@", "by", "until", "till", "before")) and alone and 0 < hour <= 12
    if bare and ((_MEASURES.search(before) and not _PHRASAL.search(before)) or (name == "one" and lead[:2] != "at")):
        bare = False
    sure = plain or bare or (found["mark"] == ":" and (lead or (alone and not re.search(r"[A-Z]\w+ $", before))))
    settled = bool(named or meridiem or hour > 12 or name.startswith("0"))
    return Clock(hour, minute, settled, _zone(found["zone"]), weak=not sure)


def _zone(name: str | None) -> tzinfo | None:
    """People write EST all year round, and mean the clock in New York."""
    if name is None:
        return None
    name = name.lower()
    return UTC if name in ("utc", "gmt") else ZoneInfo(_ZONES.get(name) or _ZONES[name[0]])


def _offset(text: str | None) -> tzinfo | None:
    if text is None or text == "Z":
        return UTC if text else None
    return timezone(timedelta(hours=int(text[1:3]), minutes=int(text[-2:])) * (-1 if text[0] == "-" else 1))
