"""The small file beside the store that holds what the store cannot vouch for itself: its head, and its tombstones.

The first line is the head, at a fixed width so that it is rewritten in place. It is moved only after a commit, so it
may trail the ledger but never leads it. Each further line is a tombstone, which is on disk before its erasure commits.
"""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from helm.errors import HelmError
from helm.store.events import GENESIS


class Head(NamedTuple):
    seq: int = 0
    hash: bytes = GENESIS

    def line(self) -> bytes:
        return f"head {self.seq:016} {self.hash.hex()}\n".encode()


class Tombstone(NamedTuple):
    event: str
    keys: tuple[bytes, ...]


class Anchor:
    def __init__(self, path: Path) -> None:
        self.path = path

    def head(self) -> Head:
        with self._open() as file:
            return self._read_head(file)

    def advance(self, head: Head) -> None:
        with self._open() as file:
            if head.seq > self._read_head(file).seq:
                os.pwrite(file.fileno(), head.line(), 0)

    def reset(self, head: Head) -> None:
        """Go back to an earlier head, as only a restore may."""
        with self._open() as file:
            os.pwrite(file.fileno(), head.line(), 0)
            os.fsync(file.fileno())

    def bury(self, tombstones: Iterable[Tombstone]) -> None:
        lines = "".join(f"\nerased {t.event} {' '.join(key.hex() for key in t.keys)} ." for t in tombstones)
        with self._open() as file:
            file.seek(0, os.SEEK_END)
            file.write(lines.encode())
            file.flush()
            os.fsync(file.fileno())

    def tombstones(self) -> list[Tombstone]:
        """A line with no full stop was torn by a crash, before anything was erased."""
        with self._open() as file:
            lines = [line.split() for line in file.read().decode(errors="replace").splitlines()[1:]]
        return [Tombstone(w[1], tuple(map(bytes.fromhex, w[2:-1]))) for w in lines if w and w[-1] == "."]

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        with open(os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if not os.fstat(file.fileno()).st_size:
                os.pwrite(file.fileno(), Head().line(), 0)
            yield file

    def _read_head(self, file: BinaryIO) -> Head:
        try:
            _, seq, digest = file.readline().decode().split()
            return Head(int(seq), bytes.fromhex(digest))
        except ValueError as error:
            raise HelmError(f"The first line of {self.path} is damaged; `helm restore` writes it anew.") from error
