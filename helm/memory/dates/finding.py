"""Finding the times in a text. Days are counted on the operator's calendar, and hours in real time."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from helm.memory.dates.clock import Clock, Part
from helm.memory.dates.periods import DAY, Tense, Today
from helm.memory.dates.phrases import Phrase, phrases
from helm.memory.dates.vocabulary import HOUR_WORD, MONTH, WEEKDAY
from helm.memory.sentences import Span

# Every phrase holds one of these, so most sentences need no other pattern.
_HINT = re.compile(
    r"\d|day|night|noon|morning|evening|week|month|year|hour|minute|quarter"
    rf"|clock|\b(?:{MONTH}|{WEEKDAY}|tomm?orr?ow|tmr|lunchtime|eo[dwmqy]\b|cob\b"
    r"|mins?\b|sec|hr|wk|yr|christmas|xmas|easter|hallow|valentine|thanksgiving"
    rf"|close of|(?:at|by|until|till|before|half|past) (?:\w+ )?{HOUR_WORD}"
    rf"|(?:on|by|until) the [\w-]+(?:st|nd|rd|th)\b|[ap]m\b(?<!i am))"
)
_FUTURE = re.compile(
    r"['’](?:ll|d)\b|\b(?:will|would|shall|going to|gonna|needs? to|ha(?:ve|s) to|must"
    r"|remind|due|let['’]?s|(?:mov|push|postpon|reschedul|schedul|book|promis)ed)\b"
)
_PAST = re.compile(
    r"\b(?:was|were|did|had|went|came|sent|met|saw|got|paid|took|left|made|ran"
    r"|spoke|bought|began|wrote|since|(?<!is )(?<!are )(?<!be )\w{2,}[^e\W]ed)\b"
)
_EARLY = re.compile(r"\b(?:wake|woke|alarm|get up|breakfast)\b", re.IGNORECASE)
_LATE = re.compile(r"\b(?:dinner|supper|drinks|party|bed)\b", re.IGNORECASE)


class When(NamedTuple):
    span: Span
    start: datetime
    end: datetime  # not included; a moment ends where it starts
    timed: bool  # a time of day was given
    readings: tuple[datetime, ...] = ()  # of a date such as 01/02; start and end then cover them both

    @property
    def ambiguous(self) -> bool:
        return bool(self.readings)


def find_times(text: str, said_at: datetime, tense: Tense = None) -> list[When]:
    """In the order of the text. With no tense, the text's own verbs say which Friday it means.

    The zone is this machine's, unless `said_at` has a named one: a bare offset says nothing of when the clocks change.
    """
    lower = text.lower()
    if not _HINT.search(lower):
        return []
    zone = said_at.tzinfo if isinstance(said_at.tzinfo, ZoneInfo) else None
    now = said_at.astimezone(zone)
    tense = tense or ("future" if _FUTURE.search(lower) else "past" if _PAST.search(lower) else None)
    found = []
    with suppress(OverflowError, ValueError):  # beyond the calendar's ends
        for phrase in phrases(text, Today(now.date(), tense)):
            if when := _Resolver(text, now, zone, tense).resolve(phrase):
                found.append(when)
    return found


class _Resolver(NamedTuple):
    text: str
    now: datetime
    zone: tzinfo | None
    tense: Tense

    def resolve(self, phrase: Phrase) -> When | None:
        span, days, part = phrase.span, phrase.days, phrase.part
        if phrase.elapsed:
            start, end = ((self.now.astimezone(UTC) + far).astimezone(self.zone) for far in phrase.elapsed)
            return When(span, start, end, True)
        clock = phrase.clock if phrase.clock and not phrase.clock.weak else None
        if days and days.other:
            both = tuple(self._on([day], phrase, clock).start for day in (days.first, days.other))
            return When(span, self._at(days.first, 0), self._at(days.other, 24), bool(clock), both)
        if days and not (clock or part):
            return When(span, self._at(days.first, 0), self._at(days.last, 24), False)
        today = self.now.date()
        if days:
            return self._on(sorted({days.first, today}) if days.or_today else [days.first], phrase, clock)
        if part and part.step is not None:
            return self._on([today + part.step * DAY], phrase, clock)
        if clock or (part and span.of(self.text).lower().startswith("in the") and self.tense == "future"):
            return self._on([today - DAY, today, today + DAY], phrase, clock)
        return None

    def _on(self, days: list[date], phrase: Phrase, clock: Clock | None) -> When:
        """Of these days and the hours that it could mean, the nearest in the direction of the tense."""
        part, options = phrase.part, []
        for day in days:
            if clock is None:
                start, stop = part[:2] if part else (0, 24)
                options.append(When(phrase.span, self._at(day, start), self._at(day, stop), False))
                continue
            for hour in self._hours(clock, part, phrase.until):
                begins = self._at(day, hour, clock.minute, clock.zone or (phrase.until and phrase.until.zone))
                options.append(When(phrase.span, begins, self._end(day, begins, phrase.until), True))
        now = self.now.timestamp()
        if len(days) == 1 and days[0] != self.now.date():
            return options[0]
        if self.tense == "past":
            return next((when for when in reversed(options) if when.start.timestamp() <= now), options[0])
        return next((when for when in options if when.end.timestamp() > now), options[-1])

    def _hours(self, clock: Clock, part: Part | None, until: Clock | None) -> list[int]:
        hour = clock.hour % 12
        if part and part.stop == 24 and hour < 5 and (clock.hour < 12 or not clock.settled):
            return [24 + hour]  # "tonight at 2" is after midnight
        if clock.settled:
            return [clock.hour]
        if part:
            return [hour if part.start < 12 else hour + 12]
        if until and until.settled:
            return [hour + 12 if hour + 12 <= until.hour else hour]
        if hour and _EARLY.search(self.text):
            return [hour]
        return [hour + 12] if hour < 7 or _LATE.search(self.text) else [hour, hour + 12]

    def _end(self, day: date, start: datetime, until: Clock | None) -> datetime:
        if until is None:
            return start
        hours = range(until.hour, 73, 24) if until.settled else range(until.hour % 12, 73, 12)
        ends = (self._at(day, hour, until.minute, until.zone) for hour in hours)
        return next((end for end in ends if end.timestamp() > start.timestamp()), start)

    def _at(self, day: date, hour: int, minute: int = 0, zone: tzinfo | None = None) -> datetime:
        """By way of UTC, so that an hour which the clocks skip becomes one that exists."""
        wall = datetime.combine(day, time(), zone or self.zone) + timedelta(hours=hour, minutes=minute)
        return datetime.fromtimestamp(wall.timestamp(), UTC).astimezone(self.zone)
