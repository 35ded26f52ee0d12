"""Opening the SQLite file with the settings that durability and erasure depend on."""

import os
import time
from contextlib import closing
from pathlib import Path

import apsw

from helm.errors import HelmError
from helm.home.paths import Home
from helm.store.custody import key_to_open
from helm.store.key import PLAIN, Key

OLDEST_SQLITE = (3, 51, 3)  # earlier versions can lose committed pages when a checkpoint races a write
LONGEST_WAIT = 120  # seconds, for another writer


def connect(path: Path, home: Home, *, read_only: bool = False) -> apsw.Connection:
    """Open without writing anything, so that the caller can still refuse the file untouched."""
    if tuple(map(int, apsw.sqlite_lib_version().split("."))) < OLDEST_SQLITE:
        raise HelmError(f"SQLite {apsw.sqlite_lib_version()} can lose data; reinstall Helm to get 3.51.3 or later.")
    if not read_only and not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))  # the WAL takes this file's permissions
    access = apsw.SQLITE_OPEN_READONLY if read_only else apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
    db = apsw.Connection(path.absolute().as_uri(), flags=access | apsw.SQLITE_OPEN_URI)
    if key := key_to_open(home, path, _header(db)):
        db.pragma("key", key.for_sqlite)
    db.set_busy_handler(_wait_briefly)
    db.config(apsw.SQLITE_DBCONFIG_DQS_DML, 0)
    for pragma, value in (("foreign_keys", 1), ("secure_delete", 1), ("synchronous", "FULL"), ("fullfsync", 1)):
        db.pragma(pragma, value)
    db.pragma("cache_size", -16_000)
    db.pragma("journal_size_limit", 64 << 20)
    return db


def opening_lock(home: Home) -> Path:
    """Shared while the store is being opened, and held alone while another file takes its place."""
    return home.run / "opening.lock"


def copy_into(db: apsw.Connection, draft: Path, key: Key | None) -> None:
    """Without a key, the copy is encrypted just as its source is."""
    db.execute("VACUUM INTO ?", (draft.absolute().as_uri() + (f"?key={key.for_sqlite}" if key else ""),))


def header_at(path: Path) -> bytes:
    with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as db:
        return _header(db)


def _header(db: apsw.Connection) -> bytes:
    """Read through SQLite: closing a descriptor of our own would drop this process's locks on the file."""
    return db.read("main", 0, 0, len(PLAIN))[1]


def _wait_briefly(attempts: int) -> bool:
    # SQLite's own handler backs off to 100 ms, and so keeps missing the gaps between an import's transactions.
    time.sleep(0.001)
    return attempts < LONGEST_WAIT * 1000
