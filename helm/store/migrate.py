"""Bringing a store to this Helm's format."""

import apsw

from helm.errors import HelmError
from helm.home.locks import locked
from helm.store.ledger import Store, StoreDamaged, Transaction
from helm.store.rebuild import replay


def migrate(store: Store) -> None:
    """All due migrations are one transaction, ending in a replay so that new projections cover old events."""
    if _version(store) == store.schema.version:
        return
    with locked(store.home.run / "migration.lock"):
        version = _version(store)
        if version == store.schema.version:
            return
        if version:
            from helm.store.backup import back_up

            back_up(store, label=f"format-{version}")
        store.db.pragma("journal_mode", "WAL")
        with store.exclusively():
            for script in store.schema.scripts_after(version):
                store.rows(script)
            replay(Transaction(store.db, store.schema))
            store.db.pragma("user_version", store.schema.version)


def _version(store: Store) -> int:
    try:
        version = int(store.db.pragma("user_version"))
    except (apsw.NotADBError, apsw.CorruptError) as error:
        raise StoreDamaged(f"{store.home.store} is damaged ({error}); run `helm restore`.") from error
    if version > store.schema.version:
        store.db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        store.close()
        raise HelmError(
            f"{store.home.store} was written by a newer Helm (format {version}; this one reads up to "
            f"{store.schema.version}), so it was left untouched. Upgrade Helm."
        )
    return version
