"""Claims orders and runs each in a child process. All that it knows is in the store, so it may be killed at any time."""

import threading
import time

from helm.errors import HelmError
from helm.home.locks import yield_to_turns
from helm.home.settings import load_settings
from helm.orders import queue
from helm.orders.children import Child, end_tree
from helm.orders.events import EXTERNAL
from helm.orders.queue import Claim
from helm.orders.records import filing
from helm.store.ledger import Store

SLOTS = 2
POLL = 0.2  # seconds between looks at `PRAGMA data_version`
CLOCK = 1  # seconds between looks at what has fallen due


def work(store: Store, stopping: threading.Event) -> None:
    _recover(store)
    children: list[Child] = []
    version, erasure, looked = None, 0, 0.0
    try:
        while not stopping.is_set():
            changed = version != (version := store.db.pragma("data_version"))
            if (
                changed
                or time.monotonic() - looked > CLOCK
                or any(child.process.poll() is not None for child in children)
            ):
                looked = time.monotonic()
                yield_to_turns(store.home)
                children = [child for child in children if _carries_on(store, child)]
                queue.expire_leases(store)
                if erasure != (erasure := store.last_erasure()):
                    queue.mend_after_erasure(store)
                while len(children) < SLOTS and (claim := _claim(store)):
                    children.append(Child(claim))
            stopping.wait(POLL / 5 if children else POLL)
    finally:
        for child in children:
            child.end()
    for child in children:
        queue.release(store, child.claim, "Helm was stopped.")


def _claim(store: Store) -> Claim | None:
    """Orders wait while helm.toml needs correcting, since every attempt would fail and they would be given up."""
    sql = "SELECT 1 FROM orders WHERE status = 'queued' AND due <= ? AND kind != ? LIMIT 1"
    if not store.rows(sql, time.time(), EXTERNAL):
        return None
    try:
        load_settings(store.home)
    except HelmError:
        return None
    return queue.claim_next(store, "worker", external=False)


def _carries_on(store: Store, child: Child) -> bool:
    if child.process.poll() is None and queue.holds(store, child.claim):
        return True
    child.end()
    if queue.holds(store, child.claim):
        code = child.process.returncode
        reason = "Its process was killed." if code < 0 else "Its process failed; `helm logs worker` has the cause."
        queue.set_back(store, child.claim, reason, wait=0.2 if code < 0 else 2)
    return False


def _recover(store: Store) -> None:
    """There is one worker to a home, so whatever it finds running was claimed by one that has died."""
    for order, fence in store.rows("SELECT id, move FROM orders WHERE status = 'running' AND kind != ?", EXTERNAL):
        end_tree(order)
        queue.set_back(store, Claim(filing(store, order), fence), "The worker was killed.", wait=0)
