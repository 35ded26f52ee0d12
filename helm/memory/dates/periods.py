"""Runs of whole days on the calendar, which know nothing of zones."""

import calendar
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal, NamedTuple

Tense = Literal["future", "past"] | None
DAY = timedelta(days=1)
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


class Days(NamedTuple):
    first: date
    last: date
    or_today: bool = False  # "Friday", said on a Friday: today if its hour fits, and otherwise a week away
    other: date | None = None  # the second reading of 01/02


class Today(NamedTuple):
    date: date
    tense: Tense

    def choose(self, days_in: Callable[[int], Days], steps: Iterable[int]) -> Days:
        """The occurrence that the tense points at. With no tense, the past counts as three times as far."""
        options = []
        for step in steps:
            with suppress(ValueError):  # 29 February, the 31st
                options.append(days_in(step))
        ahead = [days for days in options if days.last >= self.date]
        behind = [days for days in options if days.first <= self.date]
        if self.tense == "past" and behind:
            return behind[-1]
        if self.tense == "future" and ahead:
            return ahead[0]
        return min(options, key=lambda days: max(days.first - self.date, 3 * (self.date - days.last)))

    def yearly(self, days_in: Callable[[int], Days], year: str | None = None, which: str | None = None) -> Days:
        if year:
            return days_in(year_number(year, self.date))
        if which and which.lower() in ("next", "last"):
            step = step_of(which)
            now = days_in(self.date.year)
            beyond = now.first > self.date if step > 0 else now.last < self.date
            return now if beyond else days_in(self.date.year + step)
        return self.choose(days_in, range(self.date.year - 4, self.date.year + 5))


def one_day(day: date) -> Days:
    return Days(day, day)


def step_of(word: str | None) -> int:
    return {"next": 1, "following": 1, "coming": 1, "last": -1, "previous": -1, "past": -1}.get((word or "").lower(), 0)


def year_number(text: str, today: date) -> int:
    if not text[-1].isdigit():
        return today.year + step_of(text.split()[0])
    year = int(text)
    return year if year > 99 else year + (2000 if year <= today.year % 100 + 20 else 1900)


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def months_from(year: int, month: int, count: int = 1) -> Days:
    return Days(date(year, month, 1), add_months(date(year, month, 1), count) - DAY)


def period_around(day: date, unit: str, step: int = 0) -> Days:
    """Weeks start on Monday."""
    if size := MONTHS_IN.get(unit):
        first = add_months(date(day.year, (day.month - 1) // size * size + 1, 1), step * size)
        return months_from(first.year, first.month, size)
    monday = day + (7 * step - day.weekday()) * DAY
    return Days(monday + (5 if unit == "weekend" else 0) * DAY, monday + 6 * DAY)


def nth_weekday(within: Days, weekday: int, nth: int) -> date:
    """-1 is the last."""
    if nth < 0:
        return within.last - (within.last.weekday() - weekday) % 7 * DAY
    return within.first + ((weekday - within.first.weekday()) % 7 + 7 * (nth - 1)) * DAY
