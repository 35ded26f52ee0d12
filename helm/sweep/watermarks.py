"""How far each file has been read, and whether it is still the file that was read."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from helm.store.events import Erased, Event
from helm.store.ledger import Reader, Transaction, listed
from helm.sweep.files import DATABASES


class Watermark(NamedTuple):
    path: str
    stamp: str | None = None
    offset: int = 0
    line: int = 0
    fingerprint: bytes = b""
    format: str | None = None
    state: bytes = b"{}"
    chain: bytes = b""
    error: str | None = None


def find_watermark(store: Reader, path: Path) -> Watermark | None:
    rows = store.rows("SELECT * FROM watermarks WHERE path = ?", str(path))
    return Watermark(*rows[0]) if rows else None


def save_watermark(tx: Transaction, mark: Watermark) -> None:
    changes = ", ".join(f"{column} = excluded.{column}" for column in Watermark._fields[1:])
    tx.execute(f"INSERT INTO watermarks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET {changes}", *mark)


def stamp_of(path: str) -> str:
    """The size comes first. The change time catches a rewrite that puts the old modification time back."""
    status = os.stat(path)  # noqa: PTH116  # a scan stamps thousands of paths, and a Path for each would double it
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    if path.endswith(DATABASES):  # a database's new rows are in its WAL, which a mere reader leaves empty
        with suppress(FileNotFoundError):
            wal = Path(f"{path}-wal").stat()
            stamp += f" {wal.st_size} {wal.st_mtime_ns}" if wal.st_size else ""
    return stamp


def size_in(stamp: str | None) -> int:
    return int(stamp.partition(" ")[0]) if stamp else 0


def drop_watermarks(tx: Transaction, erasure: Event[Erased]) -> None:
    """A watermark names a file and its working directory, so it goes when anything read from that file is erased."""
    sql = """SELECT DISTINCT body ->> '$.source.path' FROM events JOIN payloads USING (seq)
             WHERE id IN (SELECT value FROM json_each(?))"""
    paths = [Path(path) for path in tx.column(sql, listed(erasure.payload.events)) if path]
    files = {str(file) for path in paths for file in (path, *path.parents)}  # a zip is the parent of its members
    tx.execute("DELETE FROM watermarks WHERE path IN (SELECT value FROM json_each(?))", listed(files))
