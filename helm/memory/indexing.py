"""Bringing the ledger's backlog to zero: every message banked, and every passage embedded."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, cached_property
from typing import TYPE_CHECKING

from helm.home.locks import is_locked, locked, role_lock
from helm.home.settings import Models
from helm.memory.recall.unembedded import count_unembedded, embedder_in_use
from helm.memory.statements.readings import CURSOR, count_unread
from helm.store.ledger import Store

if TYPE_CHECKING:
    from helm.memory.banking import Banker
    from helm.seats.encoders import Embedder

PATIENCE = 10  # seconds without progress from the sweeper, after which a waiting command does the work itself


def backlog(store: Store) -> int:
    with store.snapshot():
        return count_unread(store) + count_unembedded(store)


def reread(store: Store) -> None:
    """Have every message that an older extractor read, or found nothing in, read again."""
    with store.write() as tx:
        tx.move_cursor(CURSOR, 0)


class Indexer:
    """It loads its models only once there is work for it."""

    def __init__(self, store: Store, models: Models) -> None:
        self._store = store
        self._name = models.embedder
        self._aside = ThreadPoolExecutor(1, "embedding")

    def step(self) -> bool:
        """One batch, and whether there may be more. Two processes take turns, so neither repeats the other's work."""
        from helm.memory.recall.packing import pack_next
        from helm.memory.recall.vectors import adopt, embed_next

        with locked(self._store.home.run / "indexing.lock"):
            embedder = _embedder(self._name)
            adopt(self._store, embedder)
            # Banking is half Python, which leaves a core free for embedding.
            embedded = self._aside.submit(embed_next, self._store, embedder)
            try:
                banked = self._banker.bank_next()
            finally:
                wait([embedded])
            return banked + embedded.result() + pack_next(self._store) > 0

    def drain(self, on_progress: Callable[[int], None] = lambda left: None) -> None:
        """Return once the backlog is empty. The sweeper does the work if it is running, since its models are loaded."""
        if embedder_in_use(self._store) not in (None, self._name) and self._alone():
            self.step()
        seen, since = 0, time.monotonic()
        while left := backlog(self._store):
            on_progress(left)
            if left != seen:
                seen, since = left, time.monotonic()
            if self._alone() or time.monotonic() - since > PATIENCE:
                for _ in range(1 + left // 2000):
                    self.step()
            else:
                time.sleep(min(2, 0.01 + left / 5000))

    @cached_property
    def _banker(self) -> "Banker":
        from helm.memory.banking import Banker

        return Banker(self._store, _embedder(Models().embedder))

    def _alone(self) -> bool:
        return not is_locked(role_lock(self._store.home, "sweeper"))


@cache
def _embedder(name: str) -> "Embedder":
    from helm.seats.encoders import Embedder

    return Embedder(name)
