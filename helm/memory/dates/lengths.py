"""Lengths of time, and the phrases that count one from now: "in an hour and a half", "two days ago"."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from helm.memory.dates.periods import DAY, MONTHS_IN, Days, Today, add_months, one_day, step_of
from helm.memory.dates.vocabulary import NUMBER_WORD, number, pattern
from helm.memory.sentences import Span

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "f": 14 * 86400, "b": 86400}
_UNIT = r"(?:sec(?:ond)?|min(?:ute)?|hour|hr|(?:business |working )?day|week|wk|fortnight|month|year|yr)s?\b"
_COUNT = (
    rf"\d{{1,4}}(?:\.\d+)?|{NUMBER_WORD}|half an?|(?:a |three )?quarters? of an|(?:a )?(?:couple(?: of)?|few|half)|an?"
)
_TERM = rf"({_COUNT})( and a half)?(?:[ -]?({_UNIT})|(?<=\d)([smhdw])(?![a-z]))( and a half)?"
_TERMS = re.compile(_TERM, re.IGNORECASE | re.ASCII)
_LENGTH = pattern(
    r"(?:(?P<lead>in|within|(?:with)?in the next|(?:the )?(?:next|last|past|previous|coming)) (?:about |around |another )?)?"
    rf"(?P<length>{_TERM}(?:,? ?(?:and )?{_TERM}){{0,3}})(?:['’]? time\b)?(?: (?P<tail>ago|from now)\b)?"
    r"|(?:the (?P<way>next|last|past)|(?<=with)in the next) (?P<unit>hour|day|week|fortnight|month|year)\b(?! of)"
)


class Length(NamedTuple):
    months: int
    time: timedelta
    working: bool = False  # counts Monday to Friday only

    @property
    def by_the_clock(self) -> bool:
        return not self.months and (self.time < DAY or bool(self.time % DAY))

    def after(self, day: date, sign: int) -> date:
        if not self.working:
            return add_months(day, sign * self.months) + sign * self.time.days * DAY
        for _ in range(self.time.days):
            day += sign * DAY
            while day.weekday() > 4:
                day += sign * DAY
        return day


class Elapsed(NamedTuple):
    """Real time from now, whatever the clocks do meanwhile."""

    start: timedelta
    stop: timedelta


def lengths(text: str, today: Today) -> Iterator[tuple[Span, Days | Elapsed | Length]]:
    """A bare Length is no time by itself, but can count from one: "a week after Friday"."""
    for found in _LENGTH.finditer(text):
        words = found["length"] or f"1 {found['unit']}"
        lead, tail = (found["lead"] or found["way"] or "").lower(), (found["tail"] or "").lower()
        span, length = Span(*found.span()), _length(words)
        sign = -1 if tail == "ago" or step_of(lead.rpartition(" ")[2]) < 0 else 1
        took = lead in ("in", "within") and not tail and today.tense == "past"  # "it ran in 5 minutes"
        idiom = words.lower() in ("a second", "a sec") or length.months > 1200
        if took or idiom:
            continue
        if not (lead or tail) and not text[span.stop :].startswith((" past ", " to ")):  # "20 minutes past eight"
            yield span, length
        if not (lead or tail):
            continue
        point = bool(tail) or lead == "in"
        hours = length.by_the_clock or re.search(r"h(?:ours?|rs?)?$(?<!month)", words, re.IGNORECASE)
        if hours:
            far = sign * length.time
            yield span, Elapsed(far, far) if point else Elapsed(*sorted((timedelta(), far)))
        else:
            day = length.after(today.date, sign)
            yield span, one_day(day) if point else Days(min(day, today.date), max(day, today.date))


def _length(words: str) -> Length:
    months, seconds, working = 0.0, 0.0, False
    for count, half, name, letter, half_after in _TERMS.findall(words.lower()):
        amount, unit = _amount(count) + 0.5 * bool(half or half_after), name or letter
        working = unit.startswith(("business", "working"))
        if unit.startswith(("mo", "y")):
            months += amount * MONTHS_IN["year" if unit[0] == "y" else "month"]
        else:
            size = _SECONDS["d" if working else unit[0]]
            seconds += amount * size if size <= _SECONDS["d"] else amount * size // _SECONDS["d"] * _SECONDS["d"]
    return Length(int(months), timedelta(days=round(months % 1 * 30), seconds=round(seconds)), working)


def _amount(count: str) -> float:
    if count[0].isdigit():
        return float(count)
    vague = {"three quarter": 0.75, "quarter": 0.25, "half": 0.5, "couple": 2, "few": 3}
    return next((amount for word, amount in vague.items() if word in count), number(count) or 1)
