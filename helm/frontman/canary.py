"""The canary: a model that stops using the seed's form of address is drifting, well before its answers go wrong.

Only a model's own words count, never a template's or a correction's.
"""

import hashlib
import re
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from math import comb
from typing import Literal

import msgspec
from msgspec import Struct

from helm.home.paths import Home, write_private

LEAST_BASELINE = 0.4  # below it, silence says too little
MOST_EXPECTED = 0.8  # the address comes at natural intervals, however well an audition went
WATCHED = 12  # replies
BY_CHANCE = 0.005
MOST_WINDOWS = 256


class Reading(Struct, frozen=True):
    state: Literal["pending", "holding", "slipped", "unavailable"] = "unavailable"
    detail: str = "Helm is down"
    baseline: float | None = None  # the share of replies that held the register at the audition
    slips: int = 0
    last_slip: datetime | None = None


class Canary:
    """For one engine, with one seed."""

    def __init__(self, home: Home, engine: str, seed: str, address: str) -> None:
        self._file = home.root / "register.json"
        self._key = hashlib.sha256(ascii((engine, seed)).encode()).hexdigest()[:16]
        self._local = engine.startswith("local:")
        named = address and address in seed
        self._address = re.compile(rf"(?<!\w){re.escape(address)}(?!\w)", re.IGNORECASE) if named else None
        self._windows: dict[object, deque[bool]] = {}
        self._slipped, self._slips = False, 0
        self._last_slip: datetime | None = None

    @property
    def wants_audition(self) -> bool:
        return self._address is not None and self._key not in self._baselines()

    def auditioned(self, replies: Sequence[str]) -> None:
        share = round(sum(map(self._holds, replies)) / len(replies), 2)
        write_private(self._file, msgspec.json.encode({**self._baselines(), self._key: share}).decode())

    def slips(self, window: object, reply: str) -> bool:
        """Take note of a reply, and say whether its window has now lost the register."""
        marks = self._windows[window] = self._windows.pop(window, deque(maxlen=WATCHED))
        marks.append(self._holds(reply))
        if len(self._windows) > MOST_WINDOWS:
            self._windows.pop(next(iter(self._windows)), None)
        self._slipped &= not marks[-1]
        baseline = self._baselines().get(self._key, 0)
        if marks[-1] or baseline < LEAST_BASELINE or _chance(sum(marks), len(marks), baseline) >= BY_CHANCE:
            return False
        marks.clear()
        self._slipped, self._slips, self._last_slip = True, self._slips + 1, datetime.now().astimezone()
        return True

    def reading(self) -> Reading:
        baseline = self._baselines().get(self._key)
        if self._address is None:
            return Reading("unavailable", "the seed has no form of address to watch")
        if baseline is None and self._local:
            return Reading("pending", "the model auditions by itself in the first quiet spell of a chat")
        if baseline is None:
            return Reading("unavailable", "this engine has no baseline; run `helm seats audition frontman`")
        share = f"{baseline:.0%} of replies at its audition"
        if baseline < LEAST_BASELINE:
            return Reading("unavailable", f"this engine never held the register ({share})", baseline)
        if self._slipped:
            detail = "the model dropped the form of address, so a fresh window was started"
            return Reading("slipped", detail, baseline, self._slips, self._last_slip)
        return Reading("holding", f"against {share}", baseline, self._slips, self._last_slip)

    def _holds(self, reply: str) -> bool:
        return bool(self._address and self._address.search(reply))

    def _baselines(self) -> dict[str, float]:
        """Read each time, since an audition in another process may have added one."""
        with suppress(OSError, ValueError, msgspec.DecodeError):
            return msgspec.json.decode(self._file.read_bytes(), type=dict[str, float])
        return {}


def _chance(held: int, replies: int, baseline: float) -> float:
    """That an engine as good as ever would hold the register this seldom."""
    share = min(baseline, MOST_EXPECTED)
    return sum(comb(replies, n) * share**n * (1 - share) ** (replies - n) for n in range(held + 1))
