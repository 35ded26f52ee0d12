"""The stretches of time that a question names, in English or as ISO dates."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

YEARS_BACK = 20  # how many years a month without one may be in

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = ["a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}

_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_CALENDAR = re.compile(
    r"(?<![\w./#-])(?:(?P<iso>(?:19|20)\d\d-\d\d(?:-\d\d)?)"
    rf"|(?:{_DAY} (?:of )?)?(?P<month>{'|'.join(f'{m[:3]}(?:{m[3:]})?' for m in _MONTHS)}|sept)\b"
    rf"(?:\.? {_DAY})?(?:,? ?(?:of )?(?P<year>(?:19|20)\d\d))?"
    r"|(?P<alone>(?:19|20)\d\d))(?![\w/-]|\.\d)"
)
_LEADS_A_DATE = re.compile(r"\b(?:in|on|of|during|since|from|until|by|before|after|last|this|early|late|mid)[ -]$")
_COUNT = rf"(\d{{1,3}}|{'|'.join(_NUMBERS)}|few|couple(?: of)?) (day|week|month|year)s?"
_RELATIVE = re.compile(
    rf"\b(?:{_COUNT} ago|(?:last|past) {_COUNT}|(this|last|past) (weekend|week|month|year)"
    rf"|(?:last|on) ({'|'.join(_WEEKDAYS)})|(yesterday|last night)|today|this morning)\b"
)


class Period(NamedTuple):
    start: float  # Unix times
    stop: float


class Dates(NamedTuple):
    periods: list[Period]
    wordings: list[str]  # a message that spells the date out is about it, whenever it was said


def dates_in(question: str, now: datetime) -> Dates:
    """A calendar date outranks a relative one: "the last week of May" is not last week."""
    text, today = question.lower(), now.astimezone().date()
    named = {found[0]: days for found in _CALENDAR.finditer(text) if (days := list(_calendar_days(found, today)))}
    days = [pair for pairs in named.values() for pair in pairs]
    if len(days) == 2 and re.search(r"\b(?:between|from)\b", text):
        days = [(min(days)[0], max(days)[1])]
    with suppress(OverflowError, ValueError):  # "999 years ago", asked as of an early date
        days = days or [_relative_days(found, today) for found in _RELATIVE.finditer(text)]
    return Dates([Period(_midnight(first), _midnight(last) + 86_400) for first, last in days], list(named))


def _calendar_days(found: re.Match[str], today: date) -> Iterator[tuple[date, date]]:
    if found["alone"]:
        yield date(int(found["alone"]), 1, 1), date(int(found["alone"]), 12, 31)
        return
    if found["iso"]:
        year, month, day = (*map(int, found["iso"].split("-")), 0)[:3]
    else:
        month = [name[:3] for name in _MONTHS].index(found["month"][:3]) + 1
        year, day = int(found["year"] or 0), int(found[2] or found[4] or 0)
        if not (year or day or _LEADS_A_DATE.search(found.string, max(0, found.start() - 10), found.start())):
            return  # "may", "march" and "April" are often no month
    for each in [year] if year else range(today.year - YEARS_BACK, today.year + 1):
        with suppress(ValueError):  # no such day
            yield date(each, month, day or 1), date(each, month, day or calendar.monthrange(each, month)[1])


def _relative_days(found: re.Match[str], today: date) -> tuple[date, date]:
    ago, ago_unit, past, past_unit, which, unit, weekday, yesterday = found.groups()
    if ago:
        back, slack = _number(ago) * _DAYS_IN[ago_unit], _DAYS_IN[ago_unit] // 2
        first, last = back + slack, back - slack
    elif past:
        first, last = _number(past) * _DAYS_IN[past_unit], 0
    elif unit == "weekend":
        first = (today.weekday() - 5) % 7 + (7 if which == "last" and today.weekday() >= 5 else 0)
        last = first - 1
    elif which == "past":
        first, last = _DAYS_IN[unit], 0
    elif which:
        first, last = _days_into(unit, today), 0
        if which == "last":
            last = first + 1
            first = last + _days_into(unit, today - timedelta(last))
    elif weekday:
        first = last = (today.weekday() - _WEEKDAYS.index(weekday)) % 7 or 7
    else:
        first = last = 1 if yesterday else 0
    return today - timedelta(first), today - timedelta(last)


def _days_into(unit: str, day: date) -> int:
    return {"week": day.weekday(), "month": day.day - 1, "year": day.timetuple().tm_yday - 1}[unit]


def _number(word: str) -> int:
    return int(word) if word.isdigit() else _NUMBERS.index(word) or 1 if word in _NUMBERS else 3 if word == "few" else 2


def _midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()
