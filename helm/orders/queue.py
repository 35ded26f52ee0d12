"""Every way in which an order can move. Each checks where it stands, in the transaction that moves it.

queued ⇄ running → answered → closed          a claim is a lease, and the place of its event is its fence
  ↑        ├─→ failed
  └─ waiting                                  any order that is not yet closed or failed can be cancelled
"""

import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from helm.errors import BadInput, HelmError
from helm.memory.words import checked
from helm.orders.clock import FAR_AHEAD, next_time
from helm.orders.events import (
    EXTERNAL,
    OPEN,
    Answered,
    Cancelled,
    Claimed,
    Failed,
    Filed,
    Move,
    Paused,
    Posted,
    Requeued,
    ResultRejected,
    StepDone,
)
from helm.orders.outbox import post, withdraw
from helm.orders.records import events_of, filing, status_of
from helm.projects.policy import local_only
from helm.store.events import Authority, Event
from helm.store.ledger import Store, Transaction, listed

MOST_SETBACKS = 6  # in a row, with no step finished between them
MOST_OPEN = 10_000
LEASE = 900  # seconds, for an outside agent


class Refused(HelmError):
    """The order has moved on."""


class Claim(NamedTuple):
    order: Event[Filed]
    fence: int


def file_order(
    tx: Transaction,
    filed: Filed,
    by: Authority,
    project: str | None = None,
    conversation: str | None = None,
    parents: Sequence[str] = (),
    at: datetime | None = None,
) -> Event[Filed]:
    if tx.value("SELECT count(*) FROM orders WHERE status = 'queued'") >= MOST_OPEN:
        raise BadInput(f"{MOST_OPEN:,} orders are already queued; let some finish or cancel them.")
    due = filed.due or (next_time(filed.cron, datetime.now(UTC)) if filed.cron else None)
    filed = replace(filed, text=checked(filed.text), due=due)
    return tx.append(filed, by, said_at=at, project=project, conversation=conversation, parents=parents)


def claim_next(store: Store, holder: str, external: bool, project: str | None = None) -> Claim | None:
    sql = """SELECT id FROM orders WHERE status = 'queued' AND due <= ?1 AND (kind = ?2) = ?3
             AND (?4 IS NULL OR project = ?4) AND coalesce(project, '') NOT IN (SELECT value FROM json_each(?5))
             ORDER BY due, seq LIMIT 1"""
    # An outside agent gets a local-only project's work only if the operator has tied it to that project.
    private = listed(local_only(store) if external and project is None else ())
    if not store.rows(sql, time.time(), EXTERNAL, external, project, private):
        return None
    with store.write() as tx:
        for order in (filing(tx, found) for found in tx.column(sql, time.time(), EXTERNAL, external, project, private)):
            fence = _move(tx, order, Claimed(holder)).seq
            if external:
                tx.execute("INSERT INTO leases VALUES (?, ?)", fence, time.time() + LEASE)
            return Claim(order, fence)
    return None


def renew(store: Store, claim: Claim) -> None:
    with store.write() as tx:
        insist(tx, claim)
        tx.execute("UPDATE leases SET expires = ? WHERE seq = ?", time.time() + LEASE, claim.fence)


def expire_leases(store: Store) -> None:
    sql = "SELECT id, move FROM orders JOIN leases ON leases.seq = move WHERE status = 'running' AND expires < ?"
    for order, fence in store.rows(sql, time.time()):
        set_back(store, Claim(filing(store, order), fence), "The agent that claimed it let its lease run out.", wait=0)


def holds(store: Store | Transaction, claim: Claim) -> bool:
    return status_of(store, claim.order.id) == ("running", claim.fence)


def insist(tx: Transaction, claim: Claim) -> None:
    if not holds(tx, claim):
        raise Refused(f"That claim on order {claim.order.id} has ended.")


def journal(
    tx: Transaction, order: Event[Filed], step: StepDone, by: Authority, sources: Sequence[str] = ()
) -> Event[StepDone]:
    return tx.append(step, by, project=order.project, parents=[order.id, *sources])


def accept_result(
    store: Store,
    order: Event[Filed],
    text: str,
    by: Authority,
    fence: int | None = None,
    outcome: str | None = None,
    sources: Sequence[str] = (),
) -> None:
    """Accept a result for delivery. With no fence, it answers an external order that nobody has claimed."""
    with store.write() as tx:
        reason = _objection(tx, filing(tx, order.id), fence)
        if reason:
            tx.append(ResultRejected(text, reason), by, project=order.project, parents=[order.id, *sources])
        else:
            _move(tx, order, Answered(outcome))
            post(tx, order, Posted("result", text), by, sources)
            _file_next(tx, order)
    if reason:  # raised after the commit, so that the rejection is kept
        raise Refused(f"{reason} This result was recorded, not applied.")


def ask_operator(store: Store, claim: Claim, step: str, question: str, sources: Sequence[str] = ()) -> None:
    with store.write() as tx:
        insist(tx, claim)
        _move(tx, claim.order, Paused(step))
        post(tx, claim.order, Posted("question", question), Authority.ASSISTANT, sources)


def reply(store: Store, order: Event[Filed], text: str, shown: int | None = None) -> None:
    """The operator's answer to the question that an order is waiting on. No other authority may give one.

    `shown` is the move that put the question which they saw, so that the answer cannot land on a later one.
    """
    with store.write() as tx:
        status, move = status_of(tx, order.id)
        if status != "waiting":
            raise Refused(f"The order is {status}, and is not waiting on you.")
        if shown not in (None, move):
            raise Refused("That question is no longer the one waiting, so your reply was not sent.")
        step = events_of(tx, order.id, Paused)[-1].payload.step
        journal(tx, order, StepDone(step, checked(text)), Authority.OPERATOR)
        withdraw(tx, order.id)
        _move(tx, order, Requeued("The operator replied."))


def release(store: Store, claim: Claim, reason: str) -> None:
    """Put an order back through no fault of its own."""
    with store.write() as tx:
        if holds(tx, claim):
            _move(tx, claim.order, Requeued(reason))


def postpone(store: Store, claim: Claim, reason: str, until: datetime) -> None:
    """The operator is told the first time."""
    with store.write() as tx:
        if holds(tx, claim):
            _move(tx, claim.order, Requeued(reason, until))
            if not tx.rows("SELECT 1 FROM posts WHERE about = ? AND kind = 'delay'", claim.order.id):
                post(tx, claim.order, Posted("delay", reason), Authority.HARNESS)


def mend_after_erasure(store: Store) -> None:
    """An order whose question or result went with something that was forgotten must not wait for ever."""
    sql = """SELECT id, status FROM orders WHERE status IN ('waiting', 'answered')
             AND NOT EXISTS (SELECT 1 FROM posts WHERE about = orders.id AND posts.seq > move)"""
    with store.write() as tx:
        for order, status in tx.rows(sql):
            if status == "waiting":
                _move(tx, filing(tx, order), Requeued("Its question drew on something that was forgotten."))
            else:
                gone = Posted("result", "Its result drew on something that was forgotten, and was erased with it.")
                post(tx, filing(tx, order), gone, Authority.HARNESS)


def set_back(store: Store, claim: Claim, reason: str, wait: float | None) -> None:
    """Try again, waiting twice as long each time, or give up and tell the operator. With no wait, give up now."""
    order = claim.order
    with store.write() as tx:
        if not holds(tx, claim):
            return
        sql = """SELECT count(*) FROM order_moves WHERE order_id = ?1 AND setback
                 AND seq > (SELECT coalesce(max(seq), 0) FROM order_steps WHERE order_id = ?1)"""
        earlier = tx.value(sql, order.id)
        if wait is None or earlier + 1 >= MOST_SETBACKS:
            _move(tx, order, Failed())
            post(tx, order, Posted("failure", reason), Authority.HARNESS)
            _file_next(tx, order)
        else:
            due = datetime.now(UTC) + timedelta(seconds=wait * 2**earlier) if wait else None
            _move(tx, order, Requeued(reason, due, setback=True))


def cancel(store: Store, order: Event[Filed]) -> None:
    """The worker then ends its processes. Any order of a recurring series stands for its open one, and ends the series."""
    with store.write() as tx:
        while following := events_of(tx, order.id, Filed):
            order = following[0]
        if (status := status_of(tx, order.id)[0]) not in (*OPEN, "answered"):
            raise Refused(f"The order is already {status}.")
        withdraw(tx, order.id)
        _move(tx, order, Cancelled(), Authority.OPERATOR)


def _objection(tx: Transaction, order: Event[Filed], fence: int | None) -> str | None:
    status, move = status_of(tx, order.id)
    if status not in OPEN:
        return f"The order is already {status}."
    if fence is not None:
        return None if (status, move) == ("running", fence) else "That claim has ended."
    if order.payload.kind != EXTERNAL:
        return f"Helm runs {order.payload.kind} orders itself."
    return None if status == "queued" else "The order is claimed, and only its fence can answer it."


def _move(tx: Transaction, order: Event[Filed], move: Move, by: Authority = Authority.HARNESS) -> Event[Move]:
    tx.execute("DELETE FROM leases WHERE seq = ?", status_of(tx, order.id)[1])
    return tx.append(move, by, project=order.project, parents=[order.id])


def _file_next(tx: Transaction, order: Event[Filed]) -> None:
    """Counted from now, so time asleep gives one catch-up and no pile."""
    if cron := order.payload.cron:
        now = datetime.now(UTC)
        moved = tx.value("SELECT due FROM order_moves WHERE order_id = ? AND due ORDER BY seq DESC LIMIT 1", order.id)
        was_due = datetime.fromtimestamp(moved, UTC) if moved else order.payload.due or now
        following = replace(order.payload, due=next_time(cron, was_due if now < was_due < now + FAR_AHEAD else now))
        tx.append(
            following, order.authority, project=order.project, conversation=order.conversation, parents=[order.id]
        )
