"""From "every weekday at 8" to a cron line."""

import re
from datetime import datetime

from helm.errors import BadInput
from helm.memory.dates.finding import find_times

DEFAULT_HOUR = 9  # for a day with no time

_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_DAY = r"(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:day)?s?\b"
_RANGE = r"(?:[ ](?:to|through|thru)[ ]|[ ]?[-–][ ]?)"
_DAY_LIST = rf"{_DAY}(?:(?:,[ ]|,?[ ](?:and|&)[ ]|/|{_RANGE}){_DAY})*"
_PARTS = {"morning": 9, "afternoon": 14, "evening": 18, "night": 21}
_PART = "|".join(_PARTS)
_ADVERBS = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "yearly": "year"}
EVERY = re.compile(
    rf"""\b(?:(?:every|each)[ ]?(?:(?P<count>(?!week)\w+)[ ])??(?P<unit>{_DAY_LIST}|weekday|weekend|minute|hour|day|week|month|year|{_PART})s?
    |(?:on[ ]|^)(?=\w+(?:day|end)s\b)(?P<plural>weekday|weekend|{_DAY_LIST})s?
    |(?P<adverb>{"|".join(_ADVERBS)})(?=[ ](?:at|on|to)\b|\W*$))\b(?:[ ](?P<part>{_PART})s?\b)?""",
    re.IGNORECASE | re.VERBOSE,
)
_OF_MONTH = re.compile(
    rf"\b(?:on )?(?:the )?(?:(\d\d?)(?:st|nd|rd|th)|(first|second|third|last))(?: day| ({_DAY}))?(?: of\b)?", re.I
)
_NTH = {"first": "1", "second": "2", "third": "3", "last": "L"}

Spans = list[tuple[int, int]]


def read_recurrence(text: str, now: datetime, stop: int) -> tuple[str, Spans]:
    """The cron line, and the words that it was read from. They end at `stop`, but for a time of day at the very end."""
    every = next(EVERY.finditer(text))
    unit = (every["unit"] or every["plural"] or _ADVERBS[every["adverb"].lower()]).lower()
    count = every["count"] or "1"
    if not count.isdigit() or not int(count) or {"minute": 60, "hour": 24}.get(unit, 1) % int(count):
        raise BadInput(
            f"Helm cannot repeat {every[0]!r}; give days of the week or month, or a divisor of an hour or a day."
        )
    dated = _OF_MONTH.search(text, 0, stop) if unit == "month" else None
    used = [every.span(), *([dated.span()] if dated else [])]
    blanked = "".join(" " if any(start <= n < end for start, end in used) else letter for n, letter in enumerate(text))
    found = find_times(blanked, now.replace(hour=0, minute=0), "future")
    times = [when for when in found if when.span.start < stop]
    times += [
        when
        for when in found[-1:]
        if when.timed and not any(t.timed for t in times) and when.span.stop >= len(text.rstrip(" .!"))
    ]
    clocks, days = [when for when in times if when.timed], [when for when in times if not when.timed]
    if len(clocks) > 1 or len(days) > (unit in ("week", "year")) or (times and unit in ("minute", "hour")):
        raise BadInput("Helm repeats at one time of day, with no start or end date; set a reminder for each time.")
    part = (every["part"] or unit).lower()
    minute, hour = (clocks[0].start.minute, clocks[0].start.hour) if clocks else (0, _PARTS.get(part, DEFAULT_HOUR))
    if clocks and part in _PARTS and not re.search(r"[ap]\.?m|1[3-9]:|2\d:", clocks[0].span.of(text), re.IGNORECASE):
        hour = hour % 12 + 12 * (part != "morning" and not (part == "night" and hour % 12 < 5))
    first = times[0].start if times else now
    weekdays = _weekdays(unit) or {"weekday": "1-5", "weekend": "0,6", "week": str(first.isoweekday() % 7)}.get(
        unit, "*"
    )
    cron = {
        "minute": f"*/{count} * * * *",
        "hour": f"0 */{count} * * *",
        "month": f"{minute} {hour} {_monthly(dated, now)}",
        "year": f"{minute} {hour} {first.day} {first.month} *",
    }.get(unit, f"{minute} {hour} * * {weekdays}")
    return cron, [*used, *(when.span for when in times)]


def _monthly(dated: re.Match[str] | None, now: datetime) -> str:
    nth = (dated[1] or _NTH[dated[2].lower()]) if dated else str(now.day)
    if dated and dated[3]:
        return f"* * {_weekdays(dated[3].lower())}{'L' if nth == 'L' else '#' + nth}"
    return f"{'L' if nth == '31' else nth} * *"


def _weekdays(words: str) -> str:
    days: list[int] = []
    for through, name in re.findall(rf"({_RANGE})?\b({_DAY})", words):
        day = _DAYS.index(name[:3])
        days += [(days[-1] + n) % 7 for n in range(1, (day - days[-1]) % 7 + 1)] if through and days else [day]
    return ",".join(map(str, days))
