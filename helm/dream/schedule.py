"""The dreamer's round: it takes checkpoints, watches the clock, and leaves each dream to a child so as to hold no model."""

import logging
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta

from helm.continuity.revival.boundaries import take_due
from helm.dream.records import DREAMT, START, note_failure
from helm.dream.run import phase_mark
from helm.errors import HelmError
from helm.orders.clock import next_time
from helm.store.ledger import Store

TICK = 20  # seconds; it never sleeps until the hour, which a suspended laptop would overshoot
REST = timedelta(hours=1)  # after checkpoints have failed
COUNTED_FROM = "dream.counted_from"  # a cursor: Unix time of the dreamer's first start, then of its last night
CHILD = (sys.executable, "-P", "-m", "helm.daemons.dream")

log = logging.getLogger(__name__)


def next_dream(store: Store, at: time, now: datetime) -> datetime:
    """In the past if one is owed, however many nights were missed. A time ahead of the clock was a wrong clock's."""
    marks = [mark for mark in map(store.cursor, (DREAMT, COUNTED_FROM)) if 0 < mark <= now.timestamp()]
    return _after(at, datetime.fromtimestamp(max(marks), UTC) if marks else now)


class Dreamer:
    def __init__(self, store: Store, at: time, stopping: threading.Event, child: Sequence[str] = CHILD) -> None:
        self._store = store
        self._at = at
        self._stopping = stopping
        self._child = child
        self._tried: datetime | None = None  # held here too, for a store that takes no write
        self._resting_until = datetime.min.replace(tzinfo=UTC)

    def keep_watch(self) -> None:
        while not self._stopping.is_set():
            self.tick(datetime.now(UTC))
            self._stopping.wait(TICK)

    def tick(self, now: datetime) -> None:
        self._take_checkpoints(now)
        if not 0 < self._store.cursor(COUNTED_FROM) <= now.timestamp():
            self._count_from(now)
        if next_dream(self._store, self._at, now) > now:
            return
        if self._tried is None or not self._tried <= now < _after(self._at, self._tried):
            self._tried = now
            self._see_through()
            if not self._stopping.is_set():
                self._count_from(now)

    def _take_checkpoints(self, now: datetime) -> None:
        """A failure here must not cost the night's dream, which tries them again and reports it."""
        if now >= self._resting_until:
            try:
                take_due(self._store, now)
            except Exception:
                log.exception("checkpoints could not be taken")
                self._resting_until = now + REST

    def _see_through(self) -> None:
        """A dream whose process dies is resumed. If it dies in the same phase again, it goes on without that phase."""
        died: list[str] = []
        without: list[str] = []
        while (code := self._run(without)) and not self._stopping.is_set():
            mark = phase_mark(self._store.home)
            phase = (mark.read_text() if mark.exists() else "") or START
            mark.unlink(missing_ok=True)
            log.error("the dream's process ended with code %d in the %s phase", code, phase)
            if phase in died:
                how = "was killed" if code < 0 else "failed"
                with suppress(HelmError):
                    note_failure(self._store, phase, f"Its process {how} twice; `helm logs dreamer` may show why.")
                if phase in (START, *without):
                    return
                without.append(phase)
            died.append(phase)

    def _run(self, without: Sequence[str]) -> int:
        # Its standard input is never written to: it closes when the dreamer dies, and then the child leaves.
        with subprocess.Popen([*self._child, *without], stdin=subprocess.PIPE) as child:
            while child.poll() is None:
                if self._stopping.wait(0.1):
                    child.kill()
                    break
        return child.returncode

    def _count_from(self, now: datetime) -> None:
        with suppress(HelmError), self._store.write() as tx:  # an alarm or a full disk is shown elsewhere
            tx.move_cursor(COUNTED_FROM, int(now.timestamp()))


def _after(at: time, moment: datetime) -> datetime:
    return next_time(f"{at.minute} {at.hour} * * *", moment).astimezone(UTC)
