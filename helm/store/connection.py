"""Opening the SQLite file with the settings that durability and erasure depend on."""

import os
import time
from pathlib import Path

import apsw

from helm.errors import HelmError

OLDEST_SQLITE = (3, 51, 3)  # earlier versions can lose committed pages when a checkpoint races a write
LONGEST_WAIT = 120  # seconds, for another writer


def connect(path: Path) -> apsw.Connection:
    """Open without writing anything, so that the caller can still refuse the file untouched."""
    if tuple(map(int, apsw.sqlite_lib_version().split("."))) < OLDEST_SQLITE:
        raise HelmError(f"SQLite {apsw.sqlite_lib_version()} can lose data; reinstall Helm to get 3.51.3 or later.")
    if not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))  # the WAL takes this file's permissions
    db = apsw.Connection(str(path))
    db.set_busy_handler(_wait_briefly)
    db.config(apsw.SQLITE_DBCONFIG_DQS_DML, 0)
    for pragma, value in (("foreign_keys", 1), ("secure_delete", 1), ("synchronous", "FULL"), ("fullfsync", 1)):
        db.pragma(pragma, value)
    db.pragma("cache_size", -16_000)
    db.pragma("journal_size_limit", 64 << 20)
    return db


def _wait_briefly(attempts: int) -> bool:
    # SQLite's own handler backs off to 100 ms, and so keeps missing the gaps between an import's transactions.
    time.sleep(0.001)
    return attempts < LONGEST_WAIT * 1000
