"""Putting a backup in the store's place. Nothing that was erased comes back, and the store it replaces is kept."""

from contextlib import closing, suppress
from pathlib import Path

import apsw

from helm.errors import BadInput
from helm.home.paths import DEFAULTS, SHIPPED, write_private
from helm.store.anchor import Tombstone
from helm.store.backup import backup_name, backups_at_home, backups_folder, backups_lock, enrol, opened
from helm.store.connection import connect, copy_into
from helm.store.custody import KeyUnavailable, key_of_home
from helm.store.drafts import draft_of
from helm.store.erase import honour
from helm.store.ledger import Store, Transaction
from helm.store.verify import faults

REPLACED = "before-restore"


def latest_backup(store: Store) -> Path:
    if not (found := [path for path in backups_at_home(store.home) if REPLACED not in path.name]):
        raise BadInput(f"There is no backup in {backups_folder(store.home)}; give the path of one.")
    return found[-1]


def restore(store: Store, backup: Path) -> Path | None:
    """Helm must be down, and `store` not yet opened. Returns where the replaced store was put."""
    if not backup.is_file() or backup.resolve() == store.home.store:
        raise BadInput(f"There is no backup at {backup}.")
    with backups_lock(store.home), draft_of(store.home.store) as draft:
        try:
            with closing(connect(backup, store.home, read_only=True)) as source:
                copy_into(source, draft, key_of_home(store.home))
            with opened(draft, store) as copy:
                files = _make_fit(store, copy, backup)
                head = copy.tip
        except (apsw.NotADBError, apsw.CorruptError, apsw.SQLError, UnicodeDecodeError) as error:
            raise BadInput(f"{backup} is damaged, or is not a backup of Helm's. Nothing was changed.") from error
        with closing(connect(draft, store.home)) as db:
            db.pragma("journal_mode", "WAL")
        enrol(store.home, backup.resolve())
        kept = _set_aside(store)
    store.anchor.reset(head)
    store.alarm.unlink(missing_ok=True)
    for name, default in DEFAULTS.items():  # on a new computer; files that the operator has edited here stay
        if name in files and (store.home.root / name).read_bytes() == (SHIPPED / default).read_bytes():
            write_private(store.home.root / name, files[name].decode(errors="replace"))
    return kept


def _make_fit(store: Store, copy: Transaction, backup: Path) -> dict[str, bytes]:
    if copy.db.pragma("user_version") > store.schema.version:
        raise BadInput(f"{backup} was written by a newer Helm. Nothing was changed; upgrade Helm.")
    if problems := faults(copy):
        raise BadInput(f"{backup} does not verify, so nothing was changed. {problems[0]}")
    known = store.anchor.tombstones()
    buried = {tombstone.event for tombstone in known}
    erased = copy.rows("SELECT id, source_key FROM erasures JOIN events ON id = event")
    store.anchor.bury(Tombstone(event, (key,)) for event, key in erased if event not in buried)
    honour(copy, known)
    files = dict(copy.rows("SELECT * FROM home_files")) if copy.db.table_exists(None, "home_files") else {}
    copy.execute("DROP TABLE IF EXISTS home_files")
    return files


def _set_aside(store: Store) -> Path | None:
    """With its WAL, in case it is too damaged to checkpoint."""
    live = store.home.store
    if not live.exists():
        return None
    with suppress(apsw.Error, KeyUnavailable), closing(connect(live, store.home)) as db:
        db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
    backups_folder(store.home).mkdir(mode=0o700, exist_ok=True)
    kept = backups_folder(store.home) / backup_name(REPLACED)
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{live}{suffix}").rename(f"{kept}{suffix}")
    return kept
