"""Regenerating every projection from the ledger."""

from helm.store.events import ENVELOPE, Envelope
from helm.store.ledger import Store, StoreDamaged, Transaction
from helm.store.verify import chain_faults

PAGE = 2000


def rebuild(store: Store) -> int:
    """One transaction, so readers see the old projections until the new ones are whole. Returns the event count."""
    with store.write() as tx:
        if fault := next(chain_faults(tx), None):
            raise StoreDamaged(fault)
        replay(tx)
    return tx.tip.seq


def replay(tx: Transaction) -> None:
    for table in ("parentage", "erasures", *reversed(tx.schema.tables)):
        tx.execute(f"DELETE FROM {table}")
    sql = f"SELECT {ENVELOPE}, body FROM events LEFT JOIN payloads USING (seq) WHERE seq > ? AND seq <= ? ORDER BY seq"
    for start in range(0, tx.tip.seq, PAGE):
        for *columns, body in tx.rows(sql, start, start + PAGE):
            tx.replay(Envelope(*columns), body)
