"""Erasure: payloads and their salts go, with every row made from them, and the chain still verifies."""

from collections.abc import Collection, Iterable

import apsw

from helm.errors import HelmError
from helm.store.anchor import Tombstone
from helm.store.events import Authority, Erased
from helm.store.ledger import Reader, Store, Transaction, listed


def with_descendants(store: Reader, ids: Iterable[str]) -> list[str]:
    """These events and all that derives from them, oldest first. The operator's own words derive from nothing."""
    sql = """WITH RECURSIVE doomed (id) AS (
                 SELECT value FROM json_each(?)
                 UNION SELECT events.id FROM doomed JOIN parentage ON parent = doomed.id JOIN events ON seq = child
                 WHERE NOT (type = 'message' AND authority = 'operator')
             )
             SELECT id FROM doomed CROSS JOIN events USING (id) JOIN payloads USING (seq) WHERE type != ? ORDER BY seq"""
    return store.column(sql, listed(ids), Erased.TYPE)


def erase(store: Store, ids: Collection[str]) -> list[str]:
    """Returns all that was erased. The tombstones are on disk first, so a crash can only delay an erasure."""
    with store.write() as tx:
        doomed = with_descendants(tx, ids)
        store.anchor.bury([Tombstone(event, keys_of(tx, event)) for event in doomed])
        _remove(tx, doomed)
    empty_the_wal(store.db)
    return doomed


def honour(tx: Transaction, tombstones: Collection[Tombstone]) -> None:
    """Bring a backup, or a store whose erasure was cut short, into line with what has been erased.

    Words that were swept again after a restore have another id in each store, but the same keys.
    """
    twins = (tx.event_under(key) for tombstone in tombstones for key in tombstone.keys)
    _remove(tx, with_descendants(tx, [*(tombstone.event for tombstone in tombstones), *filter(None, twins)]))
    for tombstone in tombstones:
        for key in tombstone.keys:
            tx.spend_key(key, tombstone.event)


def finish_erasures(store: Store) -> None:
    tombstones = store.anchor.tombstones()
    if with_descendants(store, (tombstone.event for tombstone in tombstones)):
        with store.write() as tx:
            honour(tx, tombstones)
        empty_the_wal(store.db)


def empty_the_wal(db: apsw.Connection) -> None:
    """Until then, the old pages are still in both files."""
    try:
        db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
    except apsw.BusyError as error:
        raise HelmError("It is erased, but a long read keeps its old pages on disk until `helm down`.") from error


def keys_of(store: Reader, event: str) -> tuple[bytes, ...]:
    sql = "SELECT source_key FROM events WHERE id = ?1 UNION ALL SELECT key FROM spent_keys WHERE event = ?1"
    return tuple(store.column(sql, event))


def _remove(tx: Transaction, doomed: list[str]) -> None:
    if doomed:
        tx.append(Erased(tuple(doomed)), Authority.OPERATOR)
        sql = "DELETE FROM payloads WHERE seq IN (SELECT seq FROM events WHERE id IN (SELECT value FROM json_each(?)))"
        tx.execute(sql, listed(doomed))
        for scrub in tx.schema.scrubbers:
            scrub(tx)
