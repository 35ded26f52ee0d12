"""Small bar charts. `charts.html` draws one as SVG, beside a table of the same figures for a screen reader."""

from collections.abc import Sequence

from msgspec import Struct

from helm.tetraform.session import FRICTION, TRUNK, Cycle

_FRICTION_TONES = ("", "", "warn", "bad", "bad")


class Bar(Struct, frozen=True):
    label: str
    value: float | None  # None: unknown, which is never drawn as zero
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
