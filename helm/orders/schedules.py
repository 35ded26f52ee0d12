"""Plain-language times and recurrences. A recurrence is kept as cron, and read on the clock where the operator now is."""

import re
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from helm.errors import BadInput

DEFAULT_HOUR = 9  # for a day with no time

_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_DAY = r"(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:day)?s?"
_PARTS = {"morning": 9, "afternoon": 14, "evening": 18, "night": 21}
_EVERY = re.compile(
    rf"""\b(?:(?:every|each)[ ](?:(?P<count>\d+|other|\w+(?=[ ](?:minute|hour|day|week|month)s))[ ])?
        (?P<unit>{_DAY}(?:(?:,[ ]|,?[ ]and[ ]){_DAY})*|weekday|weekend|minute|hour|day|week|month|year|{"|".join(_PARTS)})s?
    |on[ ](?P<plural>weekday|weekend|(?:sun|mon|tues|wednes|thurs|fri|satur)day)s
    |(?P<adverb>hourly|daily|weekly|monthly|yearly)(?=[ ](?:at|on|to)\b|\W*$))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_DATE_OF_MONTH = re.compile(r"\b(?:on )?the (?:(\d\d?)(?:st|nd|rd|th)|(first|last)(?: day)?)(?: of\b)?", re.IGNORECASE)


class Schedule(NamedTuple):
    due: datetime
    cron: str | None
    rest: str  # the text without its words of time
    read_at: datetime


def zone() -> ZoneInfo:
    """Read afresh each time, so that it follows a computer that travels."""
    import tzlocal

    return tzlocal.reload_localzone()


def next_time(cron: str, after: datetime) -> datetime:
    """A time that the clocks pass twice comes once, and one that they skip comes as they change."""
    from cronsim import CronSim, CronSimError

    try:
        return next(due for due in CronSim(cron, after.astimezone(zone())) if due.timestamp() > after.timestamp())
    except (CronSimError, StopIteration) as error:
        raise BadInput(f"{cron!r} is not a schedule that ever comes round.") from error


def spelled(moment: datetime) -> str:
    local = moment.astimezone(zone())
    return f"{local:%a} {local.day} {local:%b %Y at %H:%M}"


def explained(cron: str) -> str:
    from cronsim import CronSim

    return CronSim(cron, datetime.now(UTC)).explain().replace("At", "at", 1).replace("Every", "every", 1)


def read_schedule(text: str, now: datetime) -> Schedule:
    """The one time in a text. Where there is none, or it could be read two ways, it says so and guesses nothing."""
    from helm.memory.dates.finding import find_times

    now = now.astimezone(zone())
    if every := _EVERY.search(text):
        return _recurring(text, every, now)
    times = find_times(text, now, "future")
    if not times:
        raise BadInput('Say when, such as "tomorrow at 9", "in 20 minutes" or "every Monday at 8".')
    # In "on Monday to prepare Thursday's talk", the later time is part of what is to be remembered.
    when = (
        min(times, key=lambda when: when.start.timestamp())
        if len({w.timed for w in times}) == 1
        else next(w for w in times if w.timed)
    )
    days = (
        [other for other in times if not other.timed and other.span.start == 0]
        if when.timed and when.start.date() <= now.date()
        else []
    )
    if when.ambiguous:
        raise BadInput(
            f"{when.span.of(text)!r} could be {' or '.join(map(spelled, when.readings))}; write the month's name."
        )
    due = when.start.astimezone(now.tzinfo)
    if days:  # "tomorrow, call Ana at 9"
        due = datetime.combine(days[0].start.date(), due.timetz())
    elif not when.timed and due.hour == 0:
        due = due.replace(hour=DEFAULT_HOUR)
    if due.timestamp() <= now.timestamp():
        raise BadInput(f"{spelled(due)} has passed; give a later time.")
    return Schedule(due, None, _without(text, [when.span, *(day.span for day in days[:1])]), now)


def _recurring(text: str, every: re.Match[str], now: datetime) -> Schedule:
    from helm.memory.dates.finding import find_times

    adverbs = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "yearly": "year"}
    unit, count = (every["unit"] or every["plural"] or adverbs[every["adverb"].lower()]).lower(), every["count"] or "1"
    cycle = {"minute": 60, "hour": 24}.get(unit, 1)
    if not count.isdigit() or not int(count) or cycle % int(count):
        raise BadInput(
            f"Helm cannot repeat {every[0]!r}; give days of the week, a day of the month, or a divisor of an hour or a day."
        )
    dated = _DATE_OF_MONTH.search(text) if unit == "month" else None
    used = [every.span(), *([dated.span()] if dated else [])]
    blanked = "".join(
        " " if any(start <= n < stop for start, stop in used) else letter for n, letter in enumerate(text)
    )
    if unit in _PARTS:  # which says whether "at 8" is in the morning
        blanked += f" in the {'evening' if unit == 'night' else unit}"
    times = find_times(blanked, now.replace(hour=0, minute=0), "future")
    clock = next((when for when in times if when.timed), None)
    day = next((when for when in times if unit in ("week", "year")), None)
    used += [when.span for when in (clock, day) if when]
    minute, hour = (clock.start.minute, clock.start.hour) if clock else (0, _PARTS.get(unit, DEFAULT_HOUR))
    first = day.start if day else now
    if unit in _PARTS and unit != "morning" and hour < 12:
        hour += 12
    date = (dated[1] or {"first": "1", "last": "L"}[dated[2].lower()]) if dated else str(now.day)
    date = "L" if date == "31" else date
    named = ",".join(str(_DAYS.index(name[:3])) for name in re.findall(rf"\b{_DAY}\b", unit))
    weekdays = named or {"weekday": "1-5", "weekend": "0,6", "week": str(first.isoweekday() % 7)}.get(unit, "*")
    cron = {
        "minute": f"*/{count} * * * *",
        "hour": f"0 */{count} * * *",
        "month": f"{minute} {hour} {date} * *",
        "year": f"{minute} {hour} {first.day} {first.month} *",
    }.get(unit, f"{minute} {hour} * * {weekdays}")
    return Schedule(next_time(cron, now), cron, _without(text, used), now)


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    for start, stop in sorted(set(spans), reverse=True):
        text = re.sub(r"\b(?:on|at|by|for|in) $", "", text[:start], flags=re.IGNORECASE) + text[stop:]
    return re.sub(
        r"^(?:remind )?(?:me\b)?[ ,:]*(?:to |that |about )?", "", " ".join(text.split()), flags=re.IGNORECASE
    ).strip(" ,.")
