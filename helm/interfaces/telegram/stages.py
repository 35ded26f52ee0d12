"""Marks in the ledger of what has been dealt with, so that nothing is dealt with twice."""

from helm.orders.phone.records import Reached
from helm.store.events import Authority, key_of
from helm.store.ledger import Reader, Store


def reached(store: Reader, subject: str, stage: str) -> int | None:
    """Its place in the ledger."""
    return store.seq_of(store.event_under(key_of("telegram", subject, stage)))


def reach(store: Store, subject: str, stage: str) -> int:
    with store.write() as tx:
        key = key_of("telegram", subject, stage)
        return reached(tx, subject, stage) or tx.append(Reached(), Authority.HARNESS, key=key).seq
