"""The sweeper process. A thread each reads files, collects returns and indexes, so that none delays another."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from helm.daemons.lifecycle import keep_at, run_role
from helm.home.paths import Home
from helm.home.settings import Settings, load_settings

if TYPE_CHECKING:
    from helm.store.ledger import Store

POLL = 0.2  # seconds between looks at `PRAGMA data_version`
RESCAN, BLIND_RESCAN = 45, 5  # seconds between scans that no event asked for
INBOX = 2  # seconds between looks at drop folders and repositories

log = logging.getLogger(__name__)


def work(home: Home, stopping: threading.Event) -> None:
    from helm.wiring import open_store

    store, settings = open_store(home), load_settings(home)
    failures: list[Exception] = []

    def see_to(duty: Callable[["Store", Settings, threading.Event], None]) -> None:
        try:
            keep_at(duty.__name__, lambda: duty(store, settings, stopping), stopping)
        except Exception as error:  # noqa: BLE001  # raised again below, in the main thread
            failures.append(error)
            stopping.set()

    # Daemon threads: a transaction that is cut off rolls back, so stopping need not wait for a long file.
    for duty in (sweep, collect_returns, index):
        threading.Thread(target=see_to, args=[duty], name=duty.__name__, daemon=True).start()
    stopping.wait()
    if failures:
        raise failures[0]


def sweep(store: "Store", settings: Settings, stopping: threading.Event) -> None:
    from helm.sweep.draining import sweep_watched
    from helm.sweep.sources import watches
    from helm.sweep.waking import Waker

    waker, version, watched, scanned = Waker(), None, None, float("-inf")
    try:
        while not stopping.is_set():
            due = time.monotonic() - scanned > (BLIND_RESCAN if waker.blind else RESCAN)
            if version != (version := store.db.pragma("data_version")) and watched != (watched := _connected(store)):
                due = True
            if due:
                waker.follow(watch.path for watch in watches(store))
                scanned = time.monotonic()
            if due or waker.woken.is_set():
                waker.woken.clear()
                began = time.thread_time()
                tally = sweep_watched(store, settings, retry=due)
                if tally.skipped or tally.masked:
                    log.info("%d not read, %d credentials masked; see `helm sources`", tally.skipped, tally.masked)
                stopping.wait(min(1, 2 * (time.thread_time() - began)))  # a busy file must not mean endless scans
            waker.woken.wait(POLL)
    finally:
        waker.close()


def _connected(store: "Store") -> object:
    from helm.sweep.sources import excluded_patterns, watches

    return watches(store), excluded_patterns(store), store.last_erasure()


def collect_returns(store: "Store", settings: Settings, stopping: threading.Event) -> None:
    from helm.continuity.inbox.collecting import collect

    while not stopping.wait(INBOX):
        collect(store)


def index(store: "Store", settings: Settings, stopping: threading.Event) -> None:
    from helm.memory.indexing import Indexer
    from helm.store.erase import finish_erasures

    finish_erasures(store)
    indexer, version = Indexer(store, settings.models), None
    while not stopping.is_set():
        if version != (version := store.db.pragma("data_version")):
            while indexer.step() and not stopping.is_set():
                pass
        else:
            stopping.wait(POLL)


if __name__ == "__main__":
    run_role("sweeper", work, background=True)
