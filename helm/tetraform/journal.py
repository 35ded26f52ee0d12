"""A session is the sum of its changes, each of them a step of its order. So a run is read with no model, and no step
holds more than what is new."""

from typing import TypeVar

from msgspec import Struct, convert
from msgspec.structs import replace

from helm.orders.events import CYCLE_DONE, StepDone
from helm.orders.records import filing
from helm.seats.spending import spent_on
from helm.store.ledger import Reader
from helm.tetraform.session import Branch, Claim, Criterion, Cycle, Outcome, Session

T = TypeVar("T")

NOTED = "noted"  # begins the name of every change but the one that ends a cycle


class Change(Struct, frozen=True, omit_defaults=True):
    # Each of these joins the session's, or takes the place of the one with its number, id or name.
    cycles: tuple[Cycle, ...] = ()
    claims: tuple[Claim, ...] = ()
    branches: tuple[Branch, ...] = ()
    operator_said: tuple[str, ...] = ()
    # Each of these, if it is given, replaces the session's.
    seats: dict[str, str] | None = None
    qualified: bool | None = None
    warnings: tuple[str, ...] | None = None
    objective: str | None = None
    contract: tuple[Criterion, ...] | None = None
    answer: str | None = None
    open_questions: tuple[str, ...] | None = None
    outcome: Outcome | None = None
    shortfalls: tuple[str, ...] | None = None
    cost: float | None = None


def changed(session: Session, change: Change) -> Session:
    given = {name: value for name in change.__struct_fields__ if (value := getattr(change, name)) is not None}
    joined = {
        "cycles": _merged(session.cycles, change.cycles, "number"),
        "claims": _merged(session.claims, change.claims, "id"),
        "branches": _merged(session.branches, change.branches, "name"),
        "operator_said": session.operator_said + change.operator_said,
    }
    return replace(session, **given | joined)


def session_of(store: Reader, order_id: str) -> Session:
    """A run as it stands. Before its first step it has no seats."""
    order = filing(store, order_id)
    clause = """WHERE seq IN (SELECT seq FROM order_steps WHERE order_id = ? AND (name GLOB ? OR name GLOB ?))
                ORDER BY seq"""
    session = Session(order.id, order.payload.text, {}, qualified=False)
    for step in store.events(StepDone, clause, order.id, f"{NOTED} *", f"{CYCLE_DONE} *"):
        session = changed(session, convert(step.payload.value, Change))
    return replace(session, cost=spent_on(store, order.id))


def _merged(old: tuple[T, ...], new: tuple[T, ...], key: str) -> tuple[T, ...]:
    return tuple({getattr(item, key): item for item in (*old, *new)}.values()) if new else old
