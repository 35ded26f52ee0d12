"""An order as the operator, or an outside agent, sees it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise

from msgspec import Struct

from helm.errors import BadInput
from helm.orders.events import CYCLE_DONE, Answered, Closed, Filed, Posted, Requeued, ResultRejected, Status
from helm.store.events import Event, P
from helm.store.ledger import Reader, listed

MOST_LISTED = 200


class Rejected(Struct, frozen=True):
    text: str
    reason: str
    at: datetime


class Closure(Struct, frozen=True):
    channel: str
    at: datetime


class Order(Struct, frozen=True):
    id: str
    kind: str
    status: Status
    text: str
    at: datetime
    project: str | None
    conversation: str | None
    due: datetime | None
    cron: str | None
    steps: int
    question: str | None  # while it is waiting
    result: str | None
    outcome: str | None
    error: str | None  # why it failed, or why it is to be tried again
    rejected_results: list[Rejected]
    closure: Closure | None
    cycles: int = 0  # only research has cycles
    warnings: tuple[str, ...] = ()  # given when it is filed


def filing(store: Reader, beginning: str, project: str | None = None) -> Event[Filed]:
    """To a scoped caller, another project's order is no different from none."""
    found = store.events(Filed, "WHERE id = ?", store.find_id(beginning, "orders", "order"))
    if not found or project not in (None, found[0].project):
        raise BadInput(f"There is no order with the id {beginning!r}.")
    return found[0]


def status_of(store: Reader, order: str) -> tuple[Status, int]:
    """With the place of its latest move, which for a running order is the fence of its claim."""
    rows = store.rows("SELECT status, move FROM orders WHERE id = ?", order)
    return rows[0] if rows else ("cancelled", 0)  # erased


def events_of(store: Reader, order: str, payload: type[P]) -> list[Event[P]]:
    clause = "WHERE seq IN (SELECT child FROM parentage WHERE parent = ?) AND type = ? ORDER BY seq"
    return [event for event in store.events(payload, clause, order, payload.TYPE) if event.parents[0] == order]


def seconds_worked(store: Reader, order: str) -> float:
    """From each claim to its last step, so that neither waiting nor the time after a crash counts."""
    sql = """SELECT recorded_at, claim FROM events JOIN (
                 SELECT seq, true AS claim FROM order_moves WHERE order_id = ?1 AND status = 'running'
                 UNION ALL SELECT seq, false FROM order_steps WHERE order_id = ?1
             ) USING (seq) WHERE authority != 'operator' ORDER BY seq"""
    moments = [(datetime.fromisoformat(at), claim) for at, claim in store.rows(sql, order)]
    return sum((end - start).total_seconds() for (start, _), (end, claim) in pairwise(moments) if not claim)


def find_order(store: Reader, beginning: str, project: str | None = None) -> Order:
    filed = filing(store, beginning, project)
    status, move, due = store.rows("SELECT status, move, due FROM orders WHERE id = ?", filed.id)[0]
    posts = {event.payload.kind: event.payload.text for event in events_of(store, filed.id, Posted)}
    retrying = [e.payload.reason for e in events_of(store, filed.id, Requeued) if e.seq == move and e.payload.due]
    return Order(
        id=filed.id,
        kind=filed.payload.kind,
        status=status,
        text=filed.payload.text,
        at=filed.said_at,
        project=filed.project,
        conversation=filed.conversation,
        due=datetime.fromtimestamp(due, UTC).astimezone() if due else None,
        cron=filed.payload.cron,
        steps=store.value("SELECT count(*) FROM order_steps WHERE order_id = ?", filed.id),
        question=posts.get("question") if status == "waiting" else None,
        result=posts.get("result"),
        outcome=next((event.payload.outcome for event in events_of(store, filed.id, Answered)), None),
        error=posts.get("failure") or next(iter(retrying), None),
        rejected_results=[
            Rejected(e.payload.text, e.payload.reason, e.said_at) for e in events_of(store, filed.id, ResultRejected)
        ],
        closure=next((Closure(e.payload.channel, e.said_at) for e in events_of(store, filed.id, Closed)), None),
        cycles=store.value(
            "SELECT count(*) FROM order_steps WHERE order_id = ? AND name GLOB ?", filed.id, f"{CYCLE_DONE} *"
        ),
    )


def list_orders(
    store: Reader, statuses: Sequence[Status], project: str | None = None, most: int = MOST_LISTED
) -> list[Order]:
    """The latest, oldest first."""
    sql = """SELECT id FROM orders WHERE status IN (SELECT value FROM json_each(?1)) AND (?2 IS NULL OR project = ?2)
             ORDER BY seq DESC LIMIT ?3"""
    return [find_order(store, order) for order in reversed(store.column(sql, listed(statuses), project, most))]
