"""How far each file has been read, and whether it is still the file that was read."""

import hashlib
import os
from pathlib import Path
from typing import IO, NamedTuple

from helm.store.ledger import Reader, Transaction

EDGE = 1 << 16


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


def stamp_of(path: str | Path) -> str:
    """The size comes first. The change time catches a rewrite that puts the old modification time back."""
    status = os.stat(path)  # noqa: PTH116  # a scan stamps thousands of paths, and a Path for each would double it
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def size_in(stamp: str | None) -> int:
    return int(stamp.partition(" ")[0]) if stamp else 0


def fingerprint(file: IO[bytes], offset: int) -> bytes:
    """Of both ends of the bytes before an offset, so that it costs the same for any size of file."""
    length = min(offset, EDGE)
    return hashlib.sha256(
        os.pread(file.fileno(), length, 0) + os.pread(file.fileno(), length, offset - length)
    ).digest()
