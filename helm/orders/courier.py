"""Fires reminders by the wall clock, and announces what is waiting. An announcement delivers nothing."""

import logging
import shutil
import subprocess
import threading
import time
from datetime import UTC, datetime

from helm.orders.clock_jumps import retime
from helm.orders.reminders import fire_due, reminders
from helm.store.ledger import Store

TICK = 0.5  # seconds; it never sleeps until a due time, which a suspended laptop would overshoot
REFRESH = 60  # seconds, within which a change of time zone or of the clock is noticed
CURSOR = "announced"

# A notification can show on a locked screen and stay in the desktop's own history, so it holds none of the text.
_NEWS = {
    "reminder": "A reminder is due.",
    "question": "An order is waiting on you.",
    "delay": "An order is held up.",
    "failure": "An order failed.",
    "digest": "Your digest is ready.",
    "nudge": "Something needs you.",
}

log = logging.getLogger(__name__)


def carry(store: Store, stopping: threading.Event) -> None:
    seen, soonest, looked = None, None, 0.0
    while not stopping.wait(TICK):
        changes = store.value("SELECT max(seq) FROM reminders"), store.value("SELECT max(seq) FROM reminder_turns")
        if changes != seen or time.monotonic() - looked > REFRESH:
            seen, looked = changes, time.monotonic()
            retime(store, datetime.now(UTC))
            soonest = next((reminder.due.timestamp() for reminder in reminders(store)), None)
        if soonest is not None and soonest <= time.time():
            fire_due(store, datetime.now(UTC))
            seen = None
        announce(store)


def announce(store: Store) -> None:
    news = store.rows("SELECT seq, kind FROM posts WHERE pending AND seq > ? ORDER BY seq", store.cursor(CURSOR))
    if news:
        with store.write() as tx:  # first, or a store that takes no write would have it announced over and over
            tx.move_cursor(CURSOR, news[-1][0])
        _notify(
            " ".join(dict.fromkeys(_NEWS.get(kind, "A result is ready.") for _, kind in news)) + " Open `helm` to see."
        )


def _notify(text: str) -> None:
    for command in (
        ["notify-send", "Helm", text],
        ["osascript", "-e", f'display notification "{text}" with title "Helm"'],
    ):
        if shutil.which(command[0]):
            try:
                subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=5, check=True)
            except (subprocess.SubprocessError, OSError):
                log.warning("%s could not show a notification", command[0])
            return
