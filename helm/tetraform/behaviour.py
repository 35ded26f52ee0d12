"""What each model did in each role, counted from the journals of runs. It describes, and fits no curve."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import fmean

from msgspec import Struct

from helm.orders.events import CYCLE_DONE, StepDone
from helm.orders.records import events_of
from helm.store.events import Event
from helm.store.ledger import Reader
from helm.tetraform.journal import session_of
from helm.tetraform.seating import ROLES
from helm.tetraform.session import Session, Verdict
from helm.tetraform.trace import calls_of, research_orders

Sitter = tuple[str, str]  # a role, and the model in it
Steps = dict[str, Event[StepDone]]  # by name


class CycleRecord(Struct, frozen=True):
    order: str
    number: int
    branch: str
    status: str
    friction: int | None
    reviewed: bool
    challenged: bool
    verdict: Verdict | None
    upheld: bool
    seats: dict[str, str]


class SeatRecord(Struct, frozen=True):
    role: str
    model: str
    runs: int
    cycles: int
    statuses: dict[str, int]
    challenges: int
    upheld: int
    replies: int
    valid: int
    mean_friction: float | None
    unknown_friction: int


class Behaviour(Struct, frozen=True):
    seats: list[SeatRecord]
    cycles: list[CycleRecord]


def behaviour_in(store: Reader, project: str | None = None) -> Behaviour:
    cycles: list[CycleRecord] = []
    replies: dict[Sitter, list[tuple[str, bool]]] = defaultdict(list)
    for order in research_orders(store, project):
        session = session_of(store, order)
        steps = {step.payload.name: step for step in events_of(store, order, StepDone)}
        cycles += _cycles(session, steps)
        for sitter, valid in _replies(store, session, steps):
            replies[sitter].append((order, valid))
    sitters = {*replies, *(sitter for cycle in cycles for sitter in cycle.seats.items())}
    ordered = sorted(sitters, key=lambda sitter: (ROLES.index(sitter[0]), sitter[1]))
    return Behaviour([_record(*sitter, cycles, replies[sitter]) for sitter in ordered], cycles)


def _cycles(session: Session, steps: Steps) -> Iterator[CycleRecord]:
    """The finished ones. Seats can change during a run, so each has those that its meter read."""
    for cycle in session.cycles:
        if f"{CYCLE_DONE} {cycle.number}" in steps:
            challenge = cycle.challenge
            yield CycleRecord(
                order=session.order,
                number=cycle.number,
                branch=cycle.branch,
                status=cycle.status if cycle.work else "no reply",
                friction=cycle.friction,
                reviewed=cycle.reviewed,
                challenged=challenge is not None,
                verdict=challenge.verdict if challenge else None,
                upheld=bool(challenge and challenge.upheld),
                seats=steps[f"cycle {cycle.number} meter"].payload.value["seating"]["seats"],
            )


def _replies(store: Reader, session: Session, steps: Steps) -> Iterator[tuple[Sitter, bool]]:
    """Each reply, and whether it was valid. A step's calls were sent its parents, and only the last can have been used."""
    attempts: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    local = next((model for model in session.seats.values() if model.startswith("local:")), "local")
    for call, end in calls_of(store, session.order):
        made = call.payload
        if made.seat in ROLES and end and end.payload.failure in (None, "empty"):
            attempts[made.seat, made.sent].append(local if made.engine == "local" else made.engine)
    by_parents: dict[tuple[str, ...], list[StepDone]] = defaultdict(list)
    for event in steps.values():
        by_parents[event.parents].append(event.payload)
    for (role, sent), models in attempts.items():
        # The Challenger and Friction are asked side by side, and their steps end in their names.
        own = (s for s in by_parents[sent] if role not in ("challenger", "friction") or s.name.endswith(role))
        if step := next(own, None):  # otherwise it is still under way, or was forgotten
            yield from (((role, model), False) for model in models[:-1])
            yield (role, models[-1]), _usable(step, steps)


def _usable(step: StepDone, steps: Steps) -> bool:
    """A round of the Researcher's that used no tool was its report, which is asked for again only if it did not parse."""
    asked_again, _, round_ = step.name.partition(" round ")
    return step.value is not None and not (round_ and not step.value.get("uses") and asked_again in steps)


def _record(role: str, model: str, cycles: list[CycleRecord], replies: list[tuple[str, bool]]) -> SeatRecord:
    own = [cycle for cycle in cycles if cycle.seats.get(role) == model]
    signals = [cycle.friction for cycle in own if cycle.friction is not None]
    return SeatRecord(
        role=role,
        model=model,
        runs=len({cycle.order for cycle in own} | {order for order, _ in replies}),
        cycles=len(own),
        statuses=dict(Counter(cycle.status for cycle in own)),
        challenges=sum(cycle.challenged for cycle in own),
        upheld=sum(cycle.upheld for cycle in own),
        replies=len(replies),
        valid=sum(valid for _, valid in replies),
        mean_friction=fmean(signals) if signals else None,
        unknown_friction=len(own) - len(signals),
    )
