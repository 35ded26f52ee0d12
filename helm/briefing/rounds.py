"""The courier's round of calendars, digest and nudges. It keeps apart from reminders, which must never wait for it."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from helm.briefing.calendar.refreshing import refresh
from helm.briefing.morning import digest_owed, dream_unfinished, start_counting
from helm.briefing.nudges import nudge
from helm.home.locks import yield_to_turns
from helm.home.settings import Settings
from helm.store.ledger import Store

TICK = 30  # seconds; it never sleeps until the hour, which a suspended laptop would overshoot
DREAM_WAIT = timedelta(minutes=30)
RETRY = timedelta(minutes=10)

log = logging.getLogger(__name__)


class Rounds:
    def __init__(self, store: Store, settings: Settings, send_digest: Callable[[datetime], object]) -> None:
        self._store = store
        self._settings = settings
        self._send_digest = send_digest
        self._owed_since: datetime | None = None
        self._failed: dict[str, datetime] = {}

    def keep(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            yield_to_turns(self._store.home)
            self.tick(datetime.now(UTC))
            stopping.wait(TICK)

    def tick(self, now: datetime) -> None:
        for name, duty in ("calendars", self._calendars), ("digest", self._digest), ("nudges", self._nudges):
            if name in self._failed and self._failed[name] <= now < self._failed[name] + RETRY:
                continue
            try:
                duty(now)
            except Exception:  # the edge of this thread
                log.exception("the %s failed, and will be tried again", name)
                self._failed[name] = now

    def _calendars(self, now: datetime) -> None:
        refresh(self._store, now, only_due=True)

    def _digest(self, now: datetime) -> None:
        start_counting(self._store, self._settings, now)
        if not digest_owed(self._store, self._settings, now):
            self._owed_since = None
            return
        self._owed_since = min(self._owed_since or now, now)
        if now - self._owed_since >= DREAM_WAIT or not dream_unfinished(self._store, self._settings, now):
            self._send_digest(now)
            self._owed_since = None

    def _nudges(self, now: datetime) -> None:
        nudge(self._store, self._settings.briefing, now)
