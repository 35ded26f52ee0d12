"""What waits to reach the operator. Accepted is not delivered: a post is served until a channel confirms it.

So a crash between showing and confirming repeats a send. The receipt, and the closure that goes with it, never repeat.
"""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from helm.orders.events import Closed, Posted, Receipt
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader, Store, Transaction

MOST_AT_ONCE = 20


class Delivery(Struct, frozen=True):
    id: str
    kind: str
    about: str  # the id of the order, reminder, digest or nudge
    text: str
    at: datetime


def post(
    tx: Transaction, about: Event[Payload], posted: Posted, by: Authority, sources: Sequence[str] = ()
) -> Event[Posted]:
    """`sources` are the events whose words the text may hold."""
    parents = [about.id, *sources]
    return tx.append(posted, by, project=about.project, conversation=about.conversation, parents=parents)


def waiting(store: Reader, conversation: str | None = None, project: str | None = None) -> list[Delivery]:
    """What a conversation may deliver: its own posts, those of none, and those that were waiting before it opened."""
    opened = store.value("SELECT min(seq) FROM events WHERE conversation = ?", conversation) or store.head().seq + 1
    clause = f"""WHERE seq IN (
                     SELECT seq FROM posts WHERE pending AND (?3 IS NULL OR project = ?3)
                     AND (?1 IS NULL OR conversation IS NULL OR conversation = ?1 OR seq < ?2 OR kind = 'reminder')
                     ORDER BY seq LIMIT {MOST_AT_ONCE}
                 ) ORDER BY seq"""
    found = store.events(Posted, clause, conversation, opened, project)
    return [Delivery(e.id, e.payload.kind, e.parents[0], e.payload.text, e.said_at) for e in found]


def confirm(store: Store, posts: Sequence[str], channel: str, project: str | None = None) -> list[str]:
    """Record that these reached the operator. Returns those for which this was the first word of it."""
    with store.write() as tx:
        return [post_id for post_id in posts if _receive(tx, post_id, channel, project)]


def pending_about(store: Reader, subject: str) -> list[str]:
    return store.column("SELECT id FROM posts WHERE about = ? AND +pending", subject)


def withdraw(tx: Transaction, subject: str) -> None:
    for post_id in pending_about(tx, subject):
        _receive(tx, post_id, None, None)


def _receive(tx: Transaction, post_id: str, channel: str | None, scope: str | None) -> bool:
    sql = "SELECT kind, about, project FROM posts WHERE id = ?1 AND pending AND (?2 IS NULL OR project = ?2)"
    for kind, about, project in tx.rows(sql, post_id, scope):
        tx.append(Receipt(channel), Authority.HARNESS, project=project, parents=[post_id])
        if channel and kind == "result" and tx.value("SELECT status FROM orders WHERE id = ?", about) == "answered":
            tx.append(Closed(channel), Authority.HARNESS, project=project, parents=[about])
        return True
    return False
