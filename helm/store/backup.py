"""Backups. Each is one SQLite file that also holds the settings and the seed, and is verified before it gets its name."""

import glob
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

import apsw

from helm.errors import BadInput, HelmError
from helm.home.locks import locked
from helm.home.paths import Home, write_private
from helm.store.connection import connect
from helm.store.drafts import draft_of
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
    with backups_lock(home), _enrolling(home, path), draft_of(path) as draft:
        store.rows("VACUUM INTO ?", str(draft))
        with opened(draft, store) as copy:
            if problems := faults(copy):
                raise HelmError(f"No backup was made, because the store does not verify. {problems[0]}")
            copy.execute("CREATE TABLE home_files (name TEXT PRIMARY KEY, content BLOB NOT NULL) STRICT")
            for file in (home.settings, home.seed):
                copy.execute("INSERT INTO home_files VALUES (?, ?)", file.name, file.read_bytes())
    return path


def enrol(home: Home, path: Path) -> None:
    """Note a backup that is kept elsewhere, so that `forget` reaches it."""
    if (path.parent != backups_folder(home) or not path.match(_NAMES)) and path not in _registered(home):
        backups_folder(home).mkdir(mode=0o700, exist_ok=True)
        _write_register(home, [*_registered(home), path])


def erase_from_backups(store: Store) -> list[Path]:
    """Returns those that could not be changed: damaged, read-only, or on a disk that is not here."""
    beyond_reach, tombstones = [], store.anchor.tombstones()
    with backups_lock(store.home):
        remove_drafts(store.home)
        for path in own_backups(store.home):
            try:
                if path.exists():
                    with opened(path, store) as copy:
                        honour(copy, tombstones)
                elif is_unmounted(path):
                    beyond_reach.append(path)
            except (apsw.Error, OSError, HelmError):
                beyond_reach.append(path)
    return beyond_reach


@contextmanager
def opened(path: Path, store: Store) -> Iterator[Transaction]:
    with closing(connect(path, store.home)) as db:
        with db:
            yield Transaction(db, store.schema)
        empty_the_wal(db)


def is_unmounted(absent: Path) -> bool:
    """Whether a backup that is not there may be on a disk that is away, leaving no folder or an empty one."""
    return not absent.parent.exists() or not any(absent.parent.iterdir())


def remove_drafts(home: Home) -> None:
    """Those left by a backup or a restore that was killed. The caller holds the backups' lock."""
    for folder in (home.root, backups_folder(home)):
        for draft in folder.glob(".*.draft*"):
            draft.unlink()
    for path in _registered(home):
        for draft in path.parent.glob(f".{glob.escape(path.name)}.draft*"):
            with suppress(OSError):  # the backup itself is then reported as beyond reach
                draft.unlink()


@contextmanager
def backups_lock(home: Home) -> Iterator[None]:
    """So that an erasure cannot miss a backup that is still being written."""
    with locked(home.run / "backups.lock"):
        yield


@contextmanager
def _enrolling(home: Home, path: Path) -> Iterator[None]:
    """Before it is written, so that the draft of one that is killed can be found."""
    before = _registered(home)
    enrol(home, path)
    try:
        yield
    except BaseException:
        if not path.exists() and _registered(home) != before:
            _write_register(home, before)
        raise


def _write_register(home: Home, paths: list[Path]) -> None:
    write_private(_register(home), "".join(f"{path}\n" for path in paths))


def _registered(home: Home) -> list[Path]:
    lines = _register(home).read_text(encoding="utf-8").splitlines() if _register(home).exists() else []
    return [*map(Path, dict.fromkeys(lines))]


def _register(home: Home) -> Path:
    return backups_folder(home) / "elsewhere.txt"
