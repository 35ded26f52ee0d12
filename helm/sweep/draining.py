"""Sweeping to zero: every changed file read, and everything in the ledger made recallable."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from helm.home.locks import is_locked, locked, role_lock
from helm.home.settings import Settings
from helm.memory.unembedded import count_unembedded, embedder_in_use
from helm.store.ledger import Store
from helm.sweep.files import TEXT
from helm.sweep.intake import Intake, Tally
from helm.sweep.sources import changes

if TYPE_CHECKING:
    from helm.seats.encoders import Embedder

QUIET = 0.8  # seconds
LOOK_AGAIN = 1  # seconds of old files, after which live ones get their turn
PATIENCE = 10  # seconds without progress from the sweeper, after which a waiting command does the work itself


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


class Indexer:
    """Makes what is in the ledger recallable by meaning. It loads its model only once there is work."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._name = settings.models.embedder

    def step(self) -> bool:
        """One batch, and whether there may be more. Two processes take turns, so neither repeats the other's work."""
        from helm.memory.vectors import adopt, embed_next

        with locked(self._store.home.run / "indexing.lock"):
            embedder = _embedder(self._name)
            adopt(self._store, embedder)
            return embed_next(self._store, embedder) > 0

    def drain(self, on_progress: Callable[[int], None] = lambda left: None) -> None:
        """Return once the backlog is empty. The sweeper does the work if it is running, since its model is loaded."""
        if embedder_in_use(self._store) not in (None, self._name) and self._alone():
            self.step()
        seen, since = 0, time.monotonic()
        while left := count_unembedded(self._store):
            on_progress(left)
            if left != seen:
                seen, since = left, time.monotonic()
            if self._alone() or time.monotonic() - since > PATIENCE:
                for _ in range(8):
                    self.step()
            else:
                time.sleep(min(1, 0.01 + left / 5000))

    def _alone(self) -> bool:
        return not is_locked(role_lock(self._store.home, "sweeper"))


@cache
def _embedder(name: str) -> "Embedder":
    from helm.seats.encoders import Embedder

    return Embedder(name)
