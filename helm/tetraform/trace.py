"""All that a run did, in the ledger's order. docs/programme.md documents the format."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from helm.orders.events import MOVES, Filed, Logged, Posted, ResultRejected, StepDone
from helm.orders.records import events_of, filing
from helm.seats.spending import CallEnded, CallMade
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader


class Entry(Struct, frozen=True):
    seq: int
    id: str
    at: datetime
    type: str
    authority: Authority
    parents: tuple[str, ...]
    data: dict[str, Any]
    spent: float  # US dollars so far; a call that has not ended counts at what was reserved for it


def research_orders(store: Reader, project: str | None = None) -> list[str]:
    sql = "SELECT id FROM orders WHERE kind = 'research' AND (?1 IS NULL OR project = ?1) ORDER BY seq"
    return store.column(sql, project)


def calls_of(store: Reader, order: str) -> list[tuple[Event[CallMade], Event[CallEnded] | None]]:
    made = store.events(CallMade, "WHERE seq IN (SELECT seq FROM calls WHERE order_id = ?) ORDER BY seq", order)
    clause = "WHERE seq IN (SELECT call_ends.seq FROM calls JOIN call_ends ON call = calls.id WHERE order_id = ?)"
    ends = {end.parents[0]: end for end in store.events(CallEnded, clause, order)}
    return [(call, ends.get(call.id)) for call in made]


def trace_of(store: Reader, order: str) -> list[Entry]:
    filed: Event[Filed] = filing(store, order)
    events: list[Event[Payload]] = [filed]
    for kind in (*MOVES, StepDone, Logged, Posted, ResultRejected):
        events += events_of(store, filed.id, kind)
    charges: dict[str, float] = {}
    for call, end in calls_of(store, filed.id):
        events += [call, end] if end else [call]
        charges |= {end.id: end.payload.cost} if end else {call.id: call.payload.reserved}
    entries, spent = [], 0.0
    for event in sorted(events, key=lambda event: event.seq):
        spent += charges.get(event.id, 0)
        data = {field: getattr(event.payload, field) for field in event.payload.__struct_fields__}
        entries.append(
            Entry(event.seq, event.id, event.said_at, event.type, event.authority, event.parents, data, spent)
        )
    return entries
