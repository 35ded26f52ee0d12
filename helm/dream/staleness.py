"""Flagging what the world has moved on from. A statement is read once; after that only its date or its file is looked at."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from functools import partial

from helm.dream.expiry import DAY, Date, expiry_of
from helm.dream.folders import Folder, Thing, things_named
from helm.dream.night import Night
from helm.home.locks import yield_to_turns
from helm.memory.statements.readings import Kind
from helm.memory.truth.stale import Flagged, Lifted
from helm.store.events import Authority
from helm.store.ledger import TRANSACTION_TIME, Store, Transaction

CURSOR = "dream.staleness"
BATCH = 200  # readings
PATIENCE = 30 * DAY  # for a file or a branch to appear, after which it is taken never to have been one

Step = Callable[[Transaction], None]

_UNERASED = "WHERE EXISTS (SELECT 1 FROM payloads WHERE seq = ?2)"
_WATCH = "project = ? AND kind = ? AND name = ? AND statement = ?"


def flag_stale(night: Night) -> None:
    store, now = night.store, int(night.now.timestamp())
    folders = defaultdict[str, list[str]](list)
    for project, folder in store.rows("SELECT project, folder FROM project_folders"):
        folders[project].append(folder)
    while readings := store.column(
        "SELECT seq FROM readings WHERE seq > ? ORDER BY seq LIMIT ?", store.cursor(CURSOR), BATCH
    ):
        _read(store, readings[0], readings[-1], folders)
    due = store.rows("SELECT statement, message, reason, due FROM expiring_statements WHERE due <= ?", now)
    _take(store, (partial(_expire, *row) for row in due))
    for project, paths in folders.items():
        _take(store, _look(store, project, [*map(Folder, paths)], now))


def _read(store: Store, first: int, last: int, folders: dict[str, list[str]]) -> None:
    expiring, watched = [], []
    sql = "SELECT id, message, kind, said, project, text FROM statements WHERE reading BETWEEN ? AND ?"
    for statement, message, kind, said, project, text in store.rows(sql, first, last):
        dates = store.rows("SELECT start, stop, phrase FROM statement_dates WHERE statement = ?", statement)
        if expiry := expiry_of(text, Kind(kind), said, [Date(*date) for date in dates]):
            expiring.append((statement, message, *expiry))
        for thing, reported in things_named(text, Kind(kind), folders[project]) if project in folders else ():
            watched.append((statement, message, project, *thing, said, "reported" if reported else "named"))
    yield_to_turns(store.home)
    with store.write() as tx:
        tx.db.executemany(f"INSERT OR REPLACE INTO expiring_statements SELECT ?1, ?2, ?3, ?4 {_UNERASED}", expiring)
        tx.db.executemany(
            f"INSERT OR IGNORE INTO watched_things SELECT ?3, ?4, ?5, ?1, ?2, ?6, ?7 {_UNERASED}", watched
        )
        tx.move_cursor(CURSOR, last)


def _look(store: Store, project: str, folders: list[Folder], now: int) -> Iterable[Step]:
    for kind, name in store.rows("SELECT DISTINCT kind, name FROM watched_things WHERE project = ?", project):
        thing = Thing(kind, name)
        answers = {folder.has(thing) for folder in folders}
        if None in answers and True not in answers:
            continue
        found = "there" if True in answers else "gone"
        sql = "SELECT statement, message, said, state FROM watched_things WHERE project = ? AND kind = ? AND name = ? AND state != ?"
        for statement, message, said, state in store.rows(sql, project, *thing, found):
            known = state == "there" or (state == "reported" and any(folder.would_hold(thing) for folder in folders))
            if found == "there" or known:
                yield partial(_settle, project, thing, statement, message, found, now)
            elif now - said > PATIENCE:
                yield partial(_stop_watching, project, thing, statement)


def _take(store: Store, steps: Iterable[Step]) -> None:
    waiting = deque(steps)
    while waiting:
        yield_to_turns(store.home)
        with store.write() as tx:
            deadline = time.monotonic() + TRANSACTION_TIME
            while waiting and time.monotonic() < deadline:
                waiting.popleft()(tx)


def _expire(statement: str, message: int, reason: str, due: int, tx: Transaction) -> None:
    tx.execute("DELETE FROM expiring_statements WHERE statement = ?", statement)
    _flag(tx, message, Flagged(statement, reason, due))


def _settle(project: str, thing: Thing, statement: str, message: int, state: str, now: int, tx: Transaction) -> None:
    tx.execute(f"UPDATE watched_things SET state = ? WHERE {_WATCH}", state, project, *thing, statement)
    if state == "gone":
        _flag(tx, message, Flagged(statement, thing.gone, now))
    else:
        for flag in _in_force(tx, statement, thing.gone):
            tx.append(Lifted(), Authority.INFERRED, project=project, parents=[flag])


def _stop_watching(project: str, thing: Thing, statement: str, tx: Transaction) -> None:
    tx.execute(f"DELETE FROM watched_things WHERE {_WATCH}", project, *thing, statement)


def _flag(tx: Transaction, message: int, flag: Flagged) -> None:
    """Unless the statement has been erased meanwhile, or read again and not found."""
    sql = """SELECT events.id, events.project FROM statements JOIN events ON seq = message
             WHERE statements.id = ? AND message = ? LIMIT 1"""
    for parent, project in tx.rows(sql, flag.statement, message):
        if not _in_force(tx, flag.statement, flag.reason):
            tx.append(flag, Authority.INFERRED, project=project, parents=[parent])


def _in_force(tx: Transaction, statement: str, reason: str) -> list[str]:
    return tx.column("SELECT event FROM stale_statements WHERE statement = ? AND reason = ?", statement, reason)
