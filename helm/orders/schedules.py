"""Plain-language times and recurrences. Where a text could be read two ways, Helm says so and guesses nothing."""

import re
from datetime import datetime
from typing import NamedTuple

from helm.errors import BadInput
from helm.memory.dates.finding import When, find_times
from helm.orders.clock import next_time, spelled, zone
from helm.orders.recurrences import DEFAULT_HOUR, EVERY, read_recurrence

_ADDRESS = re.compile(r"^(?:remind )?(?:me\b)?[ ,:]*", re.IGNORECASE)
_TASK = re.compile(r"(?:^| )(?:to|that|about) (?!\d|\w+day\b(?!['’]))", re.IGNORECASE)
# "At 8 water the ferns" would read as a count of water, but straight after a day it is the hour.
_HOUR_THEN_TASK = re.compile(
    r"((?:days?|tomorrow|tonight|morning|evening) at \d\d?) (?![ap]\.?m\b|o['’]?clock|(?:in|past|to|and|or|on|at|until|till)\b)(?=[a-z])",
    re.IGNORECASE,
)
_CLOCK_ONLY = re.compile(
    r"(?:(?:at|by|around) )?(?:[\d:. ]+(?:[ap]\.?m\.?)?|noon|midnight|(?:half |quarter )?(?:past |to )?\w+(?: o['’]clock)?)",
    re.I,
)


class Schedule(NamedTuple):
    due: datetime
    cron: str | None
    rest: str  # the text without its words of time
    read_at: datetime


def read_schedule(text: str, now: datetime) -> Schedule:
    """If it opens with a time, as in "on Friday to book the 7pm table", other times belong to what is to be done."""
    now, text = now.astimezone(zone()), _ADDRESS.sub("", _HOUR_THEN_TASK.sub(r"\1, ", " ".join(text.split())))
    times = [when for when in find_times(text, now, "future") if not _describes(text, when)]
    opening = task.start() if (task := _TASK.search(text)) else len(text)
    leading = [when for when in times if when.span.start < opening]
    if EVERY.search(text, 0, opening if leading else len(text)):
        cron, used = read_recurrence(text, now, opening if EVERY.search(text, 0, opening) else len(text))
        return Schedule(next_time(cron, now), cron, _without(text, used), now)
    chosen = leading or times
    if len(leading) == 1 and times[-1] not in leading and not text[times[-1].span.stop :].strip(" .!"):
        chosen = [*leading, times[-1]] if _complete_each_other(text, leading[0], times[-1]) else leading
    if not chosen:
        raise BadInput('Say when, such as "tomorrow at 9", "in 20 minutes" or "every Monday at 8".')
    when = chosen[0]
    if len(chosen) == 2 and _complete_each_other(text, *chosen):
        when = find_times(" ".join(w.span.of(text) for w in sorted(chosen, key=lambda w: w.timed)), now, "future")[0]
    elif len(chosen) > 1:
        raise BadInput(
            f"That has more than one time ({', '.join(w.span.of(text) for w in chosen)}); put the one you mean first."
        )
    return Schedule(_due(when, now), None, _without(text, [w.span for w in chosen]), now)


def _due(when: When, now: datetime) -> datetime:
    if when.ambiguous:
        raise BadInput(f"That could be {' or '.join(map(spelled, when.readings))}; write the month's name.")
    due = when.start.astimezone(now.tzinfo)
    if not when.timed and due.hour < DEFAULT_HOUR:
        due = due.replace(hour=DEFAULT_HOUR)
    if due.timestamp() <= now.timestamp():
        raise BadInput(
            "Give a time of day too." if when.end > now else f"{spelled(due)} has passed; give a later time."
        )
    return due


def _describes(text: str, when: When) -> bool:
    """As in "tomorrow's launch" and "the 5pm train"."""
    before, after = text[: when.span.start].lower(), text[when.span.stop :]
    return after.startswith(("'s", "’s")) or (when.timed and before.endswith(("the ", "'s ", "’s ", "my ", "our ")))


def _complete_each_other(text: str, one: When, other: When) -> bool:
    """A day, and a time of day that names none."""
    day, clock = sorted((one, other), key=lambda when: when.timed)
    return clock.timed and not day.timed and bool(_CLOCK_ONLY.fullmatch(clock.span.of(text)))


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    marked = "".join(
        "\0" if any(start <= n < stop for start, stop in spans) else letter for n, letter in enumerate(text)
    )
    text = re.sub(r"(?:\b(?:on|at|by|for|in|and|of) )?\0+", "", marked, flags=re.IGNORECASE)
    return re.sub(r"^[ ,:]*(?:to |that |about )?", "", " ".join(text.split()), flags=re.IGNORECASE).strip(" ,.")
