"""Encrypting a home. The key is kept first, and then each file gives way to its checked copy in one rename.

Every file says for itself whether it is encrypted, so a home that was left halfway opens, and there is no progress to
record: a second run does whatever remains.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw
from msgspec import Struct

from helm.errors import BadInput, HelmError
from helm.home.locks import locked
from helm.home.paths import Home
from helm.store.backup import backups_lock, is_unmounted, own_backups, remove_drafts
from helm.store.connection import connect, copy_into, header_at, opening_lock
from helm.store.custody import Custody, custody_of, entrust, fetch, key_in, key_to_open
from helm.store.drafts import draft_of, remove_companions
from helm.store.key import PLAIN, Key, key_named_in

PATIENCE = 5000  # milliseconds for another program to close a file

_HEAD = "SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1"


class Encrypted(Struct, frozen=True):
    key_id: str
    key_file: str | None
    encrypted: list[str]  # by this run
    beyond_reach: list[str]  # backups that may still be in the clear


def encrypt(home: Home, key_file: Path | None = None) -> Encrypted:
    """The store must exist, and this process must have closed it."""
    done, beyond_reach = [], []
    with backups_lock(home):
        remove_drafts(home)
        with locked(opening_lock(home)):
            if header_at(home.store) == PLAIN:
                with _held_alone(home, home.store) as db:
                    custody = _settle_key(home, key_file)
                    _replace(home, home.store, db, fetch(custody))
                done.append(str(home.store))
            else:
                key_to_open(home, home.store, header_at(home.store))
                custody = _settle_key(home, key_file)
        key = fetch(custody)
        for path in own_backups(home):
            try:
                if not path.exists():
                    beyond_reach += [str(path)] if is_unmounted(path) else []
                elif not key_named_in(header_at(path)):
                    with _held_alone(home, path) as db:
                        _replace(home, path, db, key)
                    done.append(str(path))
            except (apsw.Error, OSError, HelmError):
                beyond_reach.append(str(path))
    return Encrypted(custody.key_id, custody.file, done, beyond_reach)


def use_key(home: Home, key: Key, key_file: Path | None) -> Custody:
    """Take a recovery copy, on a new computer or after the keyring was lost."""
    with locked(opening_lock(home)):
        if home.store.exists() and key_named_in(header_at(home.store)) not in (None, key.id):
            raise BadInput(f"That is not the key of {home.store}, so nothing was changed.")
        return entrust(home, key, key_file)


def still_plain(home: Home) -> list[Path]:
    return [path for path in (home.store, *own_backups(home)) if path.is_file() and header_at(path) == PLAIN]


def _settle_key(home: Home, key_file: Path | None) -> Custody:
    if custody := custody_of(home):
        return entrust(home, fetch(custody), key_file) if key_file else custody
    return entrust(home, key_in(key_file) if key_file and key_file.exists() else Key(), key_file)


@contextmanager
def _held_alone(home: Home, path: Path) -> Iterator[apsw.Connection]:
    """SQLite grants this only once no other connection has the file open, and then keeps them all out."""
    with closing(connect(path, home)) as db:
        db.set_busy_timeout(PATIENCE)
        db.pragma("locking_mode", "EXCLUSIVE")
        try:
            db.execute("BEGIN EXCLUSIVE; COMMIT")
        except apsw.BusyError as error:
            advice = "close it (it may be an agent's `helm mcp`) and run `helm encrypt` again"
            raise HelmError(f"Another program has {path} open; {advice}.") from error
        db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)  # no plain page may outlive the rename
        yield db
    remove_companions(path)


def _replace(home: Home, path: Path, db: apsw.Connection, key: Key) -> None:
    with draft_of(path.resolve()) as draft:
        copy_into(db, draft, key)
        with closing(connect(draft, home)) as copy:
            sound = copy.pragma("quick_check") == "ok" and copy.execute(_HEAD).get == db.execute(_HEAD).get
            if not sound or key_named_in(header_at(draft)) != key.id:
                raise HelmError(f"The encrypted copy of {path} did not check, so it was left as it was.")
            copy.pragma("journal_mode", db.pragma("journal_mode"))
