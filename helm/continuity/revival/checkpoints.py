"""Checkpoints: a project's state at a boundary. One is derived from the ledger and is never a second truth."""

import hashlib
from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec import Struct

from helm.continuity.capsule.building import build_capsule
from helm.continuity.revival.bindings import note_verified
from helm.continuity.revival.freshness import checked_bindings
from helm.continuity.revival.records import Checkpointed, State
from helm.continuity.revival.state import references, state_of
from helm.store.events import Authority, Event
from helm.store.ledger import Reader, Store


class Checkpoint(Struct, frozen=True):
    id: str
    project: str
    at: datetime
    boundary: str
    head: str
    state: State
    digest: str


class Latest(NamedTuple):
    checkpoint: Checkpoint | None  # the latest that can be trusted
    untrusted: list[str]  # later ones, whose digests do not match


def take_checkpoint(store: Store, project: str | None, boundary: str) -> Checkpoint | None:
    """None if nothing material has changed since the last. Call it outside a transaction: it verifies repositories."""
    if project is None:
        return None
    if moved := [each for each in checked_bindings(store, project) if each.freshness == "moved"]:
        with store.write() as tx:
            for each in moved:
                if each.found:
                    note_verified(tx, each.binding, each.found)
    with store.snapshot():  # not under the write lock, which a turn may be waiting for
        state = state_of(store, project, build_capsule(store, project))
        sql = "SELECT id FROM events WHERE project = ? AND type != ? ORDER BY seq DESC LIMIT 1"
        head = store.value(sql, project, Checkpointed.TYPE)
    with store.write() as tx:
        last, parents = latest_checkpoint(tx, project).checkpoint, references(state)
        if state == (last.state if last else State()) or tx.any_erased(parents):
            return None
        taken = Checkpointed(boundary, head, state, digest(project, boundary, head, state))
        return _checkpoint(tx.append(taken, Authority.INFERRED, project=project, parents=parents))


def latest_checkpoint(store: Reader, project: str) -> Latest:
    untrusted: list[str] = []
    for seq in store.column("SELECT seq FROM checkpoints WHERE project = ? ORDER BY seq DESC", project):
        for found in map(_checkpoint, store.events(Checkpointed, "WHERE seq = ?", seq)):
            if found.digest == digest(project, found.boundary, found.head, found.state):
                return Latest(found, untrusted)
            untrusted.append(found.id)
    return Latest(None, untrusted)


def digest(project: str, boundary: str, head: str, state: State) -> str:
    return hashlib.sha256(msgspec.json.encode([project, boundary, head, state])).hexdigest()


def _checkpoint(event: Event[Checkpointed]) -> Checkpoint:
    made = event.payload
    return Checkpoint(event.id, str(event.project), event.said_at, made.boundary, made.head, made.state, made.digest)
