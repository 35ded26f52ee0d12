"""Bindings, acceptances and checkpoints as events."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from helm.store.events import Event, Payload
from helm.store.ledger import Transaction
from helm.store.schema import Feature

Kind = Literal["repository", "folder", "url", "chat"]


class Bound(Payload, frozen=True):
    """Its event's id is the binding's."""

    TYPE = "binding.bound"
    kind: Kind
    target: str
    role: str


class Unbound(Payload, frozen=True):
    """Its parent is the binding."""

    TYPE = "binding.ended"


class Verified(Payload, frozen=True):
    """How a bound repository was found. Its parent is the binding."""

    TYPE = "binding.verified"
    head: str | None  # None before its first commit
    branch: str | None  # None if HEAD is detached
    dirty: bool
    text: str  # the commit's subject


class Accepted(Payload, frozen=True):
    """Its parent is the accepted record, or the binding of the repository that has the commit."""

    TYPE = "result.accepted"
    text: str
    commit: str | None = None


class State(Struct, frozen=True, omit_defaults=True):
    """A project's state as ids of events. It holds no words, so it cannot disagree with them."""

    decisions: tuple[str, ...] = ()
    plan: tuple[str, ...] = ()
    working: tuple[str, ...] = ()
    accepted: tuple[str, ...] = ()
    orders: tuple[str, ...] = ()
    blocked: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    bindings: tuple[str, ...] = ()
    receipts: tuple[str, ...] = ()
    next: tuple[str, ...] = ()


class Checkpointed(Payload, frozen=True):
    """Its parents are all that its state refers to."""

    TYPE = "project.checkpointed"
    boundary: str
    head: str  # the project's latest event
    state: State
    digest: str


def _bound(tx: Transaction, event: Event[Bound]) -> None:
    tx.execute("INSERT INTO binding_rows VALUES (?, ?, ?)", event.seq, event.id, event.project)


def _unbound(tx: Transaction, event: Event[Unbound]) -> None:
    tx.execute("INSERT INTO unbindings VALUES (?, ?)", event.seq, event.parents[0])


def _verified(tx: Transaction, event: Event[Verified]) -> None:
    tx.execute("INSERT INTO verifications VALUES (?, ?)", event.seq, event.parents[0])


def _accepted(tx: Transaction, event: Event[Accepted]) -> None:
    tx.execute("INSERT INTO acceptances VALUES (?, ?)", event.seq, event.project)


def _checkpointed(tx: Transaction, event: Event[Checkpointed]) -> None:
    tx.execute("INSERT INTO checkpoints VALUES (?, ?)", event.seq, event.project)


REVIVAL = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("binding_rows", "unbindings", "verifications", "acceptances", "checkpoints"),
    projectors={
        Bound: _bound,
        Unbound: _unbound,
        Verified: _verified,
        Accepted: _accepted,
        Checkpointed: _checkpointed,
    },
)
