"""Putting a file in place whole. A kill leaves at most a hidden draft, which the next attempt removes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import apsw

from helm.errors import HelmError


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """An empty private file that takes the path's name, durably, if all goes well."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        remove_companions(draft)
        draft.unlink(missing_ok=True)
        draft.touch(0o600)
        yield draft
        _flush(draft)
        draft.replace(path)
        _flush(path.parent)
    except (OSError, apsw.FullError, apsw.IOError, apsw.CantOpenError) as error:
        raise HelmError(f"{path} could not be written: {getattr(error, 'strerror', None) or error}.") from error
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def remove_companions(database: Path) -> None:
    """Only for a file that nothing has open, and whose WAL is empty or unwanted."""
    for suffix in ("-wal", "-shm", "-journal"):
        Path(f"{database}{suffix}").unlink(missing_ok=True)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
