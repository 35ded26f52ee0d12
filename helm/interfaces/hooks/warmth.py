"""What hooks ask for, made before they ask. It may lag the talk by seconds, but never a decision, a policy or an erasure."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from helm.continuity.handing.records import HandedOff
from helm.home.locks import yield_to_turns
from helm.interfaces.hooks import relay
from helm.projects.lineage import may_read
from helm.projects.policy import local_only
from helm.store.ledger import Store

T = TypeVar("T")

MOST_PROJECTS = 8
LATEST = 5000  # events, in which the recently active projects are found
POLL = 0.5  # seconds between looks at the ledger's head
LAG = 15  # seconds for which new talk alone causes no rebuilding
REST = 4  # times as long as the building took, so that an import does not keep the frontman busy

_SINCE = f"SELECT 1 FROM events NOT INDEXED WHERE seq > ?1 AND type != '{HandedOff.TYPE}' AND ({{}}) LIMIT 1"
_TALKED = _SINCE.format(may_read("?2"))
_OVERTAKEN = _SINCE.format(
    f"type GLOB 'decision*' AND {may_read('?2')} OR type GLOB 'project.*' OR authority = 'operator' AND type NOT IN ('message', 'decision')"
)

log = logging.getLogger(__name__)


class _Made(NamedTuple):
    value: Any
    seq: int
    at: float


class Shelf(Generic[T]):
    """One thing for each project."""

    def __init__(self, store: Store, make: Callable[[Store, str], T]) -> None:
        self._store, self._make = store, make
        self.held: dict[str, _Made] = {}

    def get(self, project: str) -> T:
        """Made now if need be: late is better than wrong."""
        made = self.held.get(project)
        value: T = made.value if made and self._sound(project, made) else self._renew(project)
        return value

    def refresh(self, project: str) -> bool:
        """Whether it is now level with the ledger."""
        head, made = self._store.head().seq, self.held.get(project)
        if made and self._sound(project, made):
            if not self._store.rows(_TALKED, made.seq, project):
                self.held[project] = made._replace(seq=head)
                return True
            if time.monotonic() - made.at < LAG:
                return False
        yield_to_turns(self._store.home)
        self._renew(project)
        return True

    def drop_erased(self) -> None:
        erasure = self._store.last_erasure()
        self.held = {project: made for project, made in self.held.copy().items() if made.seq >= erasure}

    def _sound(self, project: str, made: _Made) -> bool:
        return made.seq >= self._store.last_erasure() and not self._store.rows(_OVERTAKEN, made.seq, project)

    def _renew(self, project: str) -> T:
        self.held.pop(project, None)
        with self._store.snapshot():
            seq, value = self._store.head().seq, self._make(self._store, project)
        self.held[project] = _Made(value, seq, time.monotonic())
        return value


class Warmer:
    """Its thread lives only while Claude Code is connected."""

    def __init__(self, store: Store, shelves: Sequence[Shelf[Any]]) -> None:
        self._store, self._shelves = store, shelves
        self._running = threading.Lock()

    def start(self) -> None:
        if self._wanted() and self._running.acquire(blocking=False):
            threading.Thread(target=self._run, name="hooks", daemon=True).start()

    def step(self) -> bool:
        """Whether nothing is left to do."""
        sql = """SELECT project FROM (SELECT seq, project FROM events ORDER BY seq DESC LIMIT ?)
                 WHERE project IN (SELECT project FROM project_folders) GROUP BY project ORDER BY max(seq) DESC"""
        private, level = local_only(self._store), True
        active = [project for project in self._store.column(sql, LATEST) if project not in private]
        for shelf in self._shelves:
            kept = [project for project in dict.fromkeys([*active, *shelf.held.copy()]) if project not in private]
            for project in shelf.held.copy().keys() - kept[:MOST_PROJECTS]:
                shelf.held.pop(project, None)
            for project in kept[:MOST_PROJECTS]:
                level &= shelf.refresh(project)
        return level

    def _wanted(self) -> bool:
        return (self._store.home.root / relay.TOKEN).exists()

    def _run(self) -> None:
        level_at, rested = None, 0.0
        try:
            while self._wanted():
                if (head := self._store.head()) != level_at:
                    for shelf in self._shelves:
                        shelf.drop_erased()
                    if time.monotonic() >= rested:
                        began = time.thread_time()
                        level_at = head if self.step() else None
                        rested = time.monotonic() + REST * (time.thread_time() - began)
                time.sleep(POLL)
        except Exception:  # the thread's edge; the next hook starts another
            log.exception("capsules are not being kept warm")
        finally:
            for shelf in self._shelves:
                shelf.held = {}
            self._running.release()
