"""Sweeping to zero: every watched file that has changed is read."""

import time
from contextlib import suppress
from pathlib import Path

from helm.home.settings import Settings
from helm.store.ledger import Store
from helm.sweep.files import TEXT
from helm.sweep.intake import Intake, Tally
from helm.sweep.sources import changes

QUIET = 0.8  # seconds
LOOK_AGAIN = 1  # seconds of old files, after which live ones get their turn


def sweep_watched(store: Store, settings: Settings, retry: bool = False) -> Tally:
    """Read every watched file that differs from its watermark."""
    tally, due = Tally(), changes(store, retry)
    while due:
        deadline = time.monotonic() + LOOK_AGAIN
        while due and time.monotonic() < deadline:
            _, path, watch = due.pop(0)
            _let_settle(path)
            Intake(store, settings.operator.names, watch.project, watch.mine, tally).sweep(Path(path))
        due = changes(store) if due else []
    return tally


def _let_settle(path: str) -> None:
    """Nothing marks the end of a message in a text file, so its writer must have gone quiet."""
    for _ in range(5 if path.lower().endswith(TEXT) else 0):
        with suppress(OSError):
            if not 0 <= (age := time.time() - Path(path).stat().st_mtime) < QUIET:
                return
            time.sleep(QUIET - age)
