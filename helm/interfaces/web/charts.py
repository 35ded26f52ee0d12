"""Small bar charts. `charts.html` draws one as SVG, beside a table of the same figures for a screen reader."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date

from msgspec import Struct

from helm.frontman.latency import Latency
from helm.seats.auditions import QUICK
from helm.seats.spending import Usage
from helm.tetraform.session import FRICTION, TRUNK, Cycle

_FRICTION_TONES = ("", "", "warn", "bad", "bad")


class Bar(Struct, frozen=True):
    label: str
    value: float | None  # None: unknown, which is never drawn as zero. Zero has no bar.
    said: str  # the value, in words
    tone: str = ""  # or warn, bad


class Chart(Struct, frozen=True):
    title: str
    bars: list[Bar]
    top: float  # the value at full height, above zero
    top_said: str
    limit: float | None = None  # drawn as a line


def friction_chart(cycles: Sequence[Cycle]) -> Chart:
    """A bar is one higher than its signal, so that `clear` can be seen."""
    bars = []
    for cycle in cycles:
        label = f"Cycle {cycle.number}" + ("" if cycle.branch == TRUNK else f", branch {cycle.branch}")
        if (signal := cycle.friction) is None:
            bars.append(Bar(label, None, "unknown"))
        else:
            bars.append(Bar(label, signal + 1, FRICTION[signal], _FRICTION_TONES[signal]))
    return Chart("Friction by cycle", bars, len(FRICTION), FRICTION[-1])


def latency_chart(latency: Latency, days: Sequence[date]) -> Chart:
    """Each route has its own scale, since some are a hundred times as quick as others."""
    medians = {day: max(latency.by_day[day], 0.001) for day in days if day in latency.by_day}
    bars = _daily(days, medians, seconds, QUICK)
    top = max(medians.values(), default=QUICK)
    return Chart("Median by day", bars, top, seconds(top), QUICK if top > QUICK else None)


def spending_chart(usage: Sequence[Usage], cap: float, days: Sequence[date]) -> Chart:
    spent = {day: sum(row.cost for row in usage if row.day == day.isoformat()) for day in days}
    top = max(cap, *spent.values()) or 1
    title = f"Spent by day, against the cap of {dollars(cap)}"
    return Chart(title, _daily(days, spent, dollars, cap), top, dollars(top), cap)


def seconds(wait: float) -> str:
    return f"{wait * 1000:.0f} ms" if wait < 1 else f"{wait:.1f} s"


def dollars(cost: float) -> str:
    return "under $0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def _daily(days: Sequence[date], values: Mapping[date, float], said: Callable[[float], str], limit: float) -> list[Bar]:
    each = ((day, values.get(day, 0)) for day in days)
    return [Bar(f"{day.day} {day:%b}", value, said(value), "warn" if value > limit else "") for day, value in each]
