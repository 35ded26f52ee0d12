"""An import starts no work and allows nothing new. What would have done either is kept on record, and has no effect."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from helm.continuity.exchange.lines import Record
from helm.continuity.revival.records import Unbound
from helm.orders.events import MOVES, OPEN, Cancelled, Receipt
from helm.orders.reminders import ReminderTurned
from helm.projects.identity import project_names
from helm.projects.lineage import Granted
from helm.projects.policy import Policy, local_only, policy_of
from helm.store.events import Authority, Envelope, Payload, key_of, new_id
from helm.store.ledger import Transaction, listed

# What the operator allowed or connected on another computer, and what describes only that computer or its ledger.
LEFT_THERE = frozenset({
    Policy.TYPE, "agenda.allowed", "belief.gate", "source.watched", "source.excluded", "project.folder",
    "return.folder", "audition", "digest", "nudge", "dream.failed", "erased",
    "certus.result", "chat.acted", "chat.rotated", "phone.reached", "phone.offered",
    "calendar_added", "calendar_removed", "calendar_checked", "calendar_event", "calendar_event_dropped",
})  # fmt: skip

_LOCAL_BINDINGS = """SELECT id FROM live_bindings JOIN payloads USING (seq)
                     WHERE seq > ? AND body ->> 'kind' IN ('repository', 'folder')"""
_REOPENING = {ReminderTurned.TYPE, *(move.TYPE for move in MOVES if move.STATUS in OPEN)}


class Shelved(Payload, frozen=True):
    """An imported event that no projector sees. It keeps its id and its parents, so `forget` goes through it."""

    TYPE = "import.shelved"
    type: str
    value: dict[str, Any]


class StoodDown(Struct, frozen=True):
    orders: list[str]  # cancelled here
    reminders: list[str]  # cancelled here
    posts: list[str]  # withdrawn here
    bindings: list[str]  # ended here


def must_shelve(tx: Transaction, record: Record, start: int) -> bool:
    """`start` is where the ledger ended before this import."""
    if record.type in _REOPENING:
        return not record.parents or (tx.seq_of(record.parents[0]) or 0) <= start
    if record.type == Granted.TYPE:  # a revocation carries over
        return bool((record.payload or {}).get("stands", True))
    return record.type in LEFT_THERE


def keep_local(tx: Transaction, projects: Sequence[str]) -> None:
    """The one part of a policy that carries over. No import lifts it."""
    for project in sorted(set(projects).intersection(project_names(tx)).difference(local_only(tx))):
        tx.append(replace(policy_of(tx, project), local_only=True), Authority.OPERATOR, project=project)


def stand_down(tx: Transaction, start: int) -> StoodDown:
    """In the import's own transaction, so that no process ever sees any of it waiting."""
    sql = "SELECT id FROM orders WHERE seq > ? AND status IN (SELECT value FROM json_each(?))"
    return StoodDown(
        _end(tx, Cancelled(), tx.column(sql, start, listed(OPEN))),
        _end(tx, ReminderTurned("cancelled"), tx.column("SELECT id FROM live_reminders WHERE seq > ?", start)),
        _end(tx, Receipt(None), tx.column("SELECT id FROM posts WHERE seq > ? AND pending", start)),
        _end(tx, Unbound(), tx.column(_LOCAL_BINDINGS, start)),
    )


def stood_down(event: Envelope) -> bool:
    """Such an event is never exported: it would cancel the work in the Helm that is doing it."""
    return event.source_key == _key(event.id)


def _end(tx: Transaction, ending: Payload, subjects: Sequence[str]) -> list[str]:
    for subject in subjects:
        event, project = new_id(), tx.value("SELECT project FROM events WHERE id = ?", subject)
        tx.append(ending, Authority.HARNESS, project=project, parents=[subject], key=_key(event), event_id=event)
    return list(subjects)


def _key(event: str) -> bytes:
    return key_of("stood down", event)
