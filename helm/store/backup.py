"""Backups. Each is one SQLite file that also holds the settings and the seed, and is verified before it gets its name."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

import apsw

from helm.errors import BadInput, HelmError
from helm.home.locks import locked
from helm.home.paths import Home, write_private
from helm.store.connection import connect
from helm.store.erase import empty_the_wal, honour
from helm.store.ledger import Store, Transaction
from helm.store.verify import faults

_NAMES = "helm-*.db"


def backups_folder(home: Home) -> Path:
    return home.root / "backups"


def backup_name(label: str = "") -> str:
    return f"helm-{datetime.now().astimezone():%Y%m%d-%H%M%S-%f}"[:-3] + (f"-{label}" if label else "") + ".db"


def own_backups(home: Home) -> list[Path]:
    """Oldest first. Those that were made elsewhere are among them, whether or not they can be reached now."""
    return [*backups_at_home(home), *_registered(home)]


def backups_at_home(home: Home) -> list[Path]:
    return sorted(backups_folder(home).glob(_NAMES))


def back_up(store: Store, destination: Path | None = None, label: str = "") -> Path:
    """Safe while Helm runs. A destination is a folder, or the path of a new file."""
    home = store.home
    backups_folder(home).mkdir(mode=0o700, exist_ok=True)
    path = (destination or backups_folder(home)).expanduser().resolve()
    path = path / backup_name(label) if path.is_dir() else path
    if path.exists() or not path.parent.is_dir():
        raise BadInput(f"{path} already exists." if path.exists() else f"There is no folder at {path.parent}.")
    with backups_lock(home), draft_of(path) as draft:
        store.rows("VACUUM INTO ?", str(draft))
        with opened(draft, store) as copy:
            if problems := faults(copy):
                raise HelmError(f"No backup was made, because the store does not verify. {problems[0]}")
            copy.execute("CREATE TABLE home_files (name TEXT PRIMARY KEY, content BLOB NOT NULL) STRICT")
            for file in (home.settings, home.seed):
                copy.execute("INSERT INTO home_files VALUES (?, ?)", file.name, file.read_bytes())
        enrol(home, path)
    return path


def enrol(home: Home, path: Path) -> None:
    """Note a backup that is kept elsewhere, so that `forget` reaches it."""
    if (path.parent != backups_folder(home) or not path.match(_NAMES)) and path not in _registered(home):
        backups_folder(home).mkdir(mode=0o700, exist_ok=True)
        write_private(_register(home), "".join(f"{other}\n" for other in [*_registered(home), path]))


def erase_from_backups(store: Store) -> list[Path]:
    """Returns those that could not be changed: damaged, read-only, or on a disk that is not here."""
    beyond_reach, tombstones = [], store.anchor.tombstones()
    with backups_lock(store.home):
        for folder in (store.home.root, backups_folder(store.home)):
            for draft in folder.glob(".*.draft*"):  # left by a backup or a restore that was killed
                draft.unlink()
        for path in own_backups(store.home):
            try:
                if path.exists():
                    with opened(path, store) as copy:
                        honour(copy, tombstones)
                elif not path.parent.exists() or not any(path.parent.iterdir()):  # an empty mount point
                    beyond_reach.append(path)
            except (apsw.Error, OSError, HelmError):
                beyond_reach.append(path)
    return beyond_reach


@contextmanager
def opened(path: Path, store: Store) -> Iterator[Transaction]:
    with closing(connect(path)) as db:
        with db:
            yield Transaction(db, store.schema)
        empty_the_wal(db)


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """An empty private file that takes the path's name, durably, if all goes well."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(0o600)
        yield draft
        _flush(draft)
        draft.replace(path)
        _flush(path.parent)
    except (OSError, apsw.FullError, apsw.IOError, apsw.CantOpenError) as error:
        raise HelmError(f"{path} could not be written: {getattr(error, 'strerror', None) or error}.") from error
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def backups_lock(home: Home) -> Iterator[None]:
    """So that an erasure cannot miss a backup that is still being written."""
    with locked(home.run / "backups.lock"):
        yield


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _registered(home: Home) -> list[Path]:
    lines = _register(home).read_text(encoding="utf-8").splitlines() if _register(home).exists() else []
    return [*map(Path, dict.fromkeys(lines))]


def _register(home: Home) -> Path:
    return backups_folder(home) / "elsewhere.txt"
