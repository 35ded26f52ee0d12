"""The nightly backup, and which of the earlier ones stay. No backup that was made any other way is ever deleted."""

import re
import shutil
from collections.abc import Collection
from contextlib import closing
from datetime import date
from pathlib import Path

import apsw

from helm.errors import HelmError
from helm.home.paths import Home
from helm.store.backup import back_up, backups_at_home, backups_folder, backups_lock
from helm.store.connection import connect
from helm.store.custody import KeyUnavailable
from helm.store.ledger import Store, Transaction

LABEL = "nightly"
KEPT = {"%Y-%m-%d": 7, "%G-%V": 4, "%Y-%m": 6}  # the last backup of each of so many days, weeks and months
SPARE = 200 << 20  # bytes that a backup must leave free for the store itself

_NAME = re.compile(rf"helm-(\d{{8}})-\d{{6}}-\d{{3}}-{LABEL}\.db")


def nightly_backups(home: Home) -> list[Path]:
    """Oldest first."""
    return [path for path in backups_at_home(home) if _NAME.fullmatch(path.name)]


def back_up_nightly(store: Store) -> Path | None:
    """None if the last one holds everything. Older ones go only once a new one has verified."""
    home = store.home
    with backups_lock(home):
        for draft in backups_folder(home).glob(f".helm-*-{LABEL}.db.draft*"):  # of a dream that was killed
            draft.unlink()
        if any(_holds_everything(path, store) for path in nightly_backups(home)[-1:]):
            return None
    needed = store.db.pragma("page_count") * store.db.pragma("page_size") + SPARE
    if shutil.disk_usage(backups_folder(home) if backups_folder(home).exists() else home.root).free < needed:
        raise HelmError(f"A backup needs {needed >> 20:,} MB free in {backups_folder(home)}; make room.")
    made = back_up(store, label=LABEL)
    with backups_lock(home):
        for path in outlived(nightly_backups(home)):
            if path.name != made.name:  # it sorts early if the clock was put back
                path.unlink()
    return made


def outlived(backups: Collection[Path]) -> list[Path]:
    """Only periods that have a backup count, so a long absence deletes nothing."""
    kept: set[Path] = set()
    for period, count in KEPT.items():
        latest = {f"{date.fromisoformat(path.name.split('-')[1]):{period}}": path for path in sorted(backups)}
        kept.update([*latest.values()][-count:])
    return [path for path in backups if path not in kept]


def _holds_everything(backup: Path, store: Store) -> bool:
    files = {file.name: file.read_bytes() for file in (store.home.settings, store.home.seed)}
    try:
        with closing(connect(backup, store.home, read_only=True)) as db:
            copy = Transaction(db, store.schema)
            return copy.tip == store.head() and dict(copy.rows("SELECT * FROM home_files")) == files
    except (apsw.Error, KeyUnavailable):
        return False
