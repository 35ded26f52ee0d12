"""Sweeping to zero: every watched file that has changed is read."""

import time
from contextlib import suppress
from pathlib import Path

from helm.home.settings import Settings
from helm.store.ledger import Store
from helm.sweep.files import TEXT, is_candidate
from helm.sweep.intake import Intake, Tally
from helm.sweep.sources import changes, exclusions, watches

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


def sweep_transcript(store: Store, settings: Settings, path: Path) -> None:
    """Read what is new in one file, if it is one that the sweep would come to anyway."""
    path = path.expanduser().resolve()
    covering = [watch for watch in watches(store) if path.is_relative_to(watch.path)]
    if not covering or str(path) in exclusions(store) or path.is_relative_to(store.home.root):
        return
    watch = covering[-1]  # the innermost
    if is_candidate(str(path).removeprefix(watch.path) or path.name) and path.is_file():
        Intake(store, settings.operator.names, watch.project, watch.mine).sweep(path)


def _let_settle(path: str) -> None:
    """Nothing marks the end of a message in a text file, so its writer must have gone quiet."""
    for _ in range(5 if path.lower().endswith(TEXT) else 0):
        with suppress(OSError):
            if not 0 <= (age := time.time() - Path(path).stat().st_mtime) < QUIET:
                return
            time.sleep(QUIET - age)
