"""An order's life as events. Each has the order as its first parent.

A move carries no content. Results and questions are posts, so erasing what one of them quotes cannot reopen the order.
"""

from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, Literal

from msgspec import Struct

from helm.store.events import Event, Payload
from helm.store.ledger import Transaction
from helm.store.schema import Feature

Status = Literal["queued", "running", "waiting", "answered", "closed", "failed", "cancelled"]
OPEN: tuple[Status, ...] = ("queued", "running", "waiting")
SETTLED: tuple[Status, ...] = ("answered", "closed", "failed", "cancelled")
MARK = "HELM_ORDER"  # holds the order's id in the environment of all that it starts
CYCLE_DONE = "finished cycle"  # begins the name of the step that ends a cycle of research
EXTERNAL = "external"  # the one kind that the worker does not run


class Caps(Struct, frozen=True):
    """Where a research order stops, and delivers what it has."""

    cycles: int = 20
    minutes: float = 240  # of work, not of waiting
    dollars: float = 10


class Filed(Payload, frozen=True):
    """Its event's id is the order's, and its authority is that of whoever asked."""

    TYPE = "order.filed"
    kind: str
    text: str
    using: str | None = None  # which of the operator's configured commands
    due: datetime | None = None
    cron: str | None = None
    caps: Caps | None = None


class Move(Payload, frozen=True):
    STATUS: ClassVar[Status]


class Claimed(Move, frozen=True):
    TYPE, STATUS = "order.claimed", "running"
    holder: str


class Requeued(Move, frozen=True):
    TYPE, STATUS = "order.requeued", "queued"
    reason: str
    due: datetime | None = None
    setback: bool = False  # counts towards giving up


class Paused(Move, frozen=True):
    TYPE, STATUS = "order.waiting", "waiting"
    step: str  # under which the operator's reply will be journalled


class Answered(Move, frozen=True):
    TYPE, STATUS = "order.answered", "answered"
    outcome: str | None = None


class Failed(Move, frozen=True):
    TYPE, STATUS = "order.failed", "failed"


class Cancelled(Move, frozen=True):
    TYPE, STATUS = "order.cancelled", "cancelled"


class Closed(Move, frozen=True):
    TYPE, STATUS = "order.closed", "closed"
    channel: str


class StepDone(Payload, frozen=True):
    TYPE = "order.step"
    name: str
    value: Any


class Logged(Payload, frozen=True):
    TYPE = "order.log"
    text: str


class ResultRejected(Payload, frozen=True):
    TYPE = "order.rejected"
    text: str
    reason: str


class Posted(Payload, frozen=True):
    """Something that is to reach the operator. Its first parent is what it is about."""

    TYPE = "post"
    kind: str  # result, question, delay, failure, reminder, digest, nudge
    text: str


class Receipt(Payload, frozen=True):
    TYPE = "post.receipt"
    channel: str | None  # None: withdrawn, because it no longer matters


def _filed(tx: Transaction, event: Event[Filed]) -> None:
    due = event.payload.due.timestamp() if event.payload.due else 0
    sql = "INSERT INTO orders (seq, id, kind, project, first_due, due) VALUES (?1, ?2, ?3, ?4, ?5, ?5)"
    tx.execute(sql, event.seq, event.id, event.payload.kind, event.project, due)


def _moved(tx: Transaction, event: Event[Move]) -> None:
    move = event.payload
    due, setback = (move.due, move.setback) if isinstance(move, Requeued) else (None, False)
    values = event.seq, event.parents[0], move.STATUS, due.timestamp() if due else 0, setback
    tx.execute("INSERT INTO order_moves VALUES (?, ?, ?, ?, ?)", *values)


def _stepped(tx: Transaction, event: Event[StepDone]) -> None:
    tx.execute("INSERT INTO order_steps VALUES (?, ?, ?)", event.seq, event.parents[0], event.payload.name)


def _posted(tx: Transaction, event: Event[Posted]) -> None:
    values = event.seq, event.id, event.payload.kind, event.parents[0], event.conversation, event.project
    tx.execute("INSERT INTO posts (seq, id, kind, about, conversation, project) VALUES (?, ?, ?, ?, ?, ?)", *values)


def _received(tx: Transaction, event: Event[Receipt]) -> None:
    tx.execute("INSERT INTO receipts VALUES (?, ?, ?)", event.seq, event.parents[0], event.payload.channel is not None)


MOVES = (Claimed, Requeued, Paused, Answered, Failed, Cancelled, Closed)

ORDERS = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("order_moves", "order_steps", "receipts", "posts", "orders"),
    projectors={Filed: _filed, **dict.fromkeys(MOVES, _moved), StepDone: _stepped, Posted: _posted, Receipt: _received},
)
