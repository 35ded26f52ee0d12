"""The worker's look at the agendas. With none on it is one query, and an idle one loads no model."""

import logging
import threading
from collections.abc import Callable

from helm.home.locks import yield_to_turns
from helm.home.settings import load_settings
from helm.store.ledger import Store

TICK = 5  # seconds
RETRY = 600

log = logging.getLogger(__name__)


class Ticker:
    def __init__(self, store: Store, advance: Callable[[str], object]) -> None:
        self._store, self._advance = store, advance
        self._looked: object = None
        self._tried: dict[str, object] = {}

    def keep(self, stopping: threading.Event) -> None:
        wait = TICK
        while not stopping.wait(wait):
            try:
                self.tick()
                wait = TICK
            except Exception:  # the edge of this thread
                log.exception("the agenda failed, and will be tried again")
                wait = RETRY

    def tick(self) -> None:
        store = self._store
        if not (agendas := store.rows("SELECT project, seq FROM agendas")):
            return
        from helm.tetraform.agenda.planning import standing, unasked

        settings = load_settings(store.home)
        if (now := (store.head(), settings)) == self._looked:
            return
        for project, allowance in agendas:
            yield_to_turns(store.home)
            if standing(store, settings, project).held:
                continue
            # Questions that all proved to be near-copies are not weighed again until something changes.
            if (left := unasked(store, project)) and self._tried.get(project) != (allowance, left):
                self._advance(project)
                self._tried[project] = allowance, left
        self._looked = now
