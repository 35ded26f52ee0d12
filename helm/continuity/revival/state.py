"""A project's state, derived from its events."""

from collections.abc import Iterable

from msgspec.structs import astuple

from helm.continuity.capsule.lines import Capsule, Section
from helm.continuity.revival.bindings import AMONG, bindings, last_verified
from helm.continuity.revival.records import State
from helm.continuity.revival.results import accepted_results, working_result
from helm.memory.truth.conflicts import conflicts
from helm.projects.lineage import members
from helm.store.ledger import Reader, listed

MOST_DECISIONS = 500  # the latest; the others are in earlier checkpoints
RECEIPTS = 5
FAILURES = 3

_DECISIONS = (
    f"SELECT seq FROM decisions WHERE {AMONG} AND status = 'in_force' ORDER BY said DESC LIMIT {MOST_DECISIONS}"
)
_ORDERS = f"SELECT seq FROM orders WHERE {AMONG} AND status IN ('queued', 'running', 'waiting')"
# A failure stops counting once a later order has been answered.
_BLOCKED = f"""SELECT seq FROM orders WHERE {AMONG} AND status = 'waiting' UNION ALL SELECT * FROM (
                   SELECT seq FROM orders WHERE {AMONG} AND status = 'failed' AND seq > (
                       SELECT coalesce(max(seq), 0) FROM orders WHERE {AMONG} AND status IN ('answered', 'closed')
                   ) ORDER BY seq DESC LIMIT {FAILURES}
               )"""
_RECEIPTS = f"""SELECT receipts.seq FROM receipts JOIN posts ON posts.id = post
                WHERE {AMONG} AND delivered AND kind = 'result' ORDER BY 1 DESC LIMIT {RECEIPTS}"""


def state_of(store: Reader, project: str, capsule: Capsule) -> State:
    scope = listed(members(store, project))

    def selected(sql: str) -> tuple[str, ...]:
        return tuple(store.column(f"SELECT id FROM events WHERE seq IN ({sql}) ORDER BY seq", scope))

    def cited(*sections: Section) -> tuple[str, ...]:
        return _once(line.evidence[0] for line in capsule.lines if line.section in sections)

    working, bound = working_result(store, project, capsule), [each.id for each in bindings(store, project)]
    return State(
        decisions=selected(_DECISIONS),
        plan=cited(Section.OBJECTIVE),
        working=(working.event,) if working else (),
        accepted=tuple(result.event for result in accepted_results(store, project)[:1]),
        orders=selected(_ORDERS),
        blocked=selected(_BLOCKED),
        conflicts=tuple(conflict.event for conflict in conflicts(store, project, own=True)),
        bindings=(*bound, *(last.id for each in bound if (last := last_verified(store, each)))),
        receipts=selected(_RECEIPTS),
        next=cited(Section.NEXT, Section.OPEN),
    )


def references(state: State) -> tuple[str, ...]:
    return _once(event for field in astuple(state) for event in field)


def _once(events: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(events))
