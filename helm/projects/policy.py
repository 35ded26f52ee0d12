"""What the operator allows in a project. Only their own command sets it, and everything starts out refused."""

from typing import Literal

from msgspec.structs import replace

from helm.projects.identity import ensure_project
from helm.projects.reach import work_out_reach
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader, Store, Transaction, listed
from helm.store.schema import Feature

Tier = Literal["write", "command", "tools"]


class Policy(Payload, frozen=True):
    """Each is the whole policy, and the latest stands."""

    TYPE = "project.policy"
    local_only: bool = False
    workspace: str | None = None  # never a transcript's working directory, which the operator did not connect
    commands: tuple[str, ...] = ()  # the allow-list
    grants: tuple[Tier, ...] = ()  # what needs no approval


def policy_of(store: Reader, project: str | None) -> Policy:
    found = store.events(Policy, "WHERE seq = (SELECT max(seq) FROM policies WHERE project = ?)", project)
    return found[0].payload if found else Policy()


def change_policy(store: Store, name: str, **changes: object) -> Policy:
    with store.write() as tx:
        project = ensure_project(tx, name)
        policy = replace(policy_of(tx, project), **changes)
        return tx.append(policy, Authority.OPERATOR, project=project).payload if changes else policy


def local_only(store: Reader) -> list[str]:
    return store.column("SELECT project FROM local_projects")


def must_stay_local(store: Reader, project: str | None, events: list[str]) -> bool:
    """Whether any of these belongs to a local-only project, or derives from something that does."""
    if not (private := local_only(store)):
        return False
    seen, frontier = set[str](), set(events)
    while frontier and project not in private:
        rows = store.rows(
            "SELECT project, parents FROM events WHERE id IN (SELECT value FROM json_each(?))", listed(frontier)
        )
        if any(its in private for its, _ in rows):
            return True
        seen |= frontier
        frontier = {parent for _, parents in rows for parent in parents.split()} - seen
    return project in private


def _set(tx: Transaction, event: Event[Policy]) -> None:
    tx.execute("INSERT INTO policies VALUES (?, ?, ?)", event.seq, event.project, event.payload.local_only)
    work_out_reach(tx)


POLICIES = Feature(tables=("policies",), projectors={Policy: _set})
