"""How projects are related, and so what each may read. The table `project_reads` is the one definition of that."""

from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct

from helm.projects.identity import ProjectNamed, project_names
from helm.projects.reach import work_out_reach
from helm.projects.vocabulary import Reworded, project_term
from helm.store.events import Event, Payload
from helm.store.ledger import Reader, Transaction
from helm.store.schema import Feature

EdgeKind = Literal[
    "renamed_from",
    "supersedes",
    "forked_from",
    "merged_into",
    "absorbed_by",
    "derived_from",
    "implemented_by",
    "proposed_as",
    "rejected_in_favor_of",
]
EDGES: tuple[EdgeKind, ...] = get_args(EdgeKind)


class Linked(Payload, frozen=True):
    """From the event's project."""

    TYPE = "project.linked"
    edge: EdgeKind
    target: str
    stands: bool = True


class MergeProposed(Payload, frozen=True):
    """Of the event's project into another. It holds for as long as its referral is accepted."""

    TYPE = "project.merge"
    target: str
    referral: str


class Granted(Payload, frozen=True):
    """The event's project may be read from another."""

    TYPE = "project.granted"
    reader: str
    stands: bool = True


class Naming(Struct, frozen=True):
    name: str
    kind: Literal["named", "renamed", "alias"]
    at: datetime
    event: str


class Edge(Struct, frozen=True):
    source: str
    source_name: str
    edge: EdgeKind
    target: str
    target_name: str
    at: datetime
    event: str

    @property
    def text(self) -> str:
        return f"{self.source_name} {self.edge.replace('_', ' ')} {self.target_name}"


class Grant(Struct, frozen=True):
    source: str
    source_name: str
    reader: str
    reader_name: str
    at: datetime
    in_force: bool  # not while it would carry local-only text out

    @property
    def text(self) -> str:
        return f"{self.source_name} may be read by {self.reader_name}"


def members(store: Reader, project: str) -> list[str]:
    """Itself, and every project whose merge into it is in force."""
    return _with(store, project, "project_members")


def readable(store: Reader, project: str) -> list[str]:
    """Its members, and the projects that were granted to it. A grant is not passed on."""
    return _with(store, project, "project_reads")


def may_read(scope: str, column: str = "project") -> str:
    """`readable` as an SQL condition on a column. `scope` is a parameter such as `?1`; NULL reads everything."""
    return _among("project_reads", scope, column)


def owns(scope: str, column: str = "project") -> str:
    """The same for `members`: what a scope may change, and not only read."""
    return _among("project_members", scope, column)


def naming_history(store: Reader, project: str) -> list[Naming]:
    """Oldest first."""
    clause = "WHERE seq IN (SELECT seq FROM project_names WHERE project = ?) ORDER BY seq"
    return [
        Naming(
            event.payload.name, "alias" if event.payload.alias else "renamed" if n else "named", event.said_at, event.id
        )
        for n, event in enumerate(store.events(ProjectNamed, clause, project))
    ]


def edges(store: Reader, project: str) -> list[Edge]:
    """Those that stand, from it and to it, oldest first."""
    names = project_names(store)
    sql = """SELECT source, edge, target, said_at, id FROM project_edges CROSS JOIN events USING (seq)
             WHERE ?1 IN (source, target) ORDER BY seq"""
    return [
        Edge(source, names[source], edge, target, names[target], datetime.fromisoformat(at), event)
        for source, edge, target, at, event in store.rows(sql, project)
        if source in names and target in names  # one may have been erased
    ]


def grants(store: Reader) -> list[Grant]:
    """All that were not revoked, oldest first."""
    names = project_names(store)
    sql = "SELECT source, reader, said_at FROM standing_grants CROSS JOIN events USING (seq) ORDER BY seq"
    return [
        Grant(
            source, names[source], reader, names[reader], datetime.fromisoformat(at), source in readable(store, reader)
        )
        for source, reader, at in store.rows(sql)
        if source in names and reader in names
    ]


def _with(store: Reader, project: str, view: str) -> list[str]:
    return list(dict.fromkeys([project, *store.column(f"SELECT source FROM {view} WHERE reader = ?", project)]))


def _among(view: str, scope: str, column: str) -> str:
    return f"({scope} IS NULL OR {column} = {scope} OR {column} IN (SELECT source FROM {view} WHERE reader = {scope}))"


def _linked(tx: Transaction, event: Event[Linked]) -> None:
    link = event.payload
    values = event.seq, event.project, link.edge, link.target, link.stands
    tx.execute("INSERT INTO project_links VALUES (?, ?, ?, ?, ?)", *values)


def _proposed(tx: Transaction, event: Event[MergeProposed]) -> None:
    merge = event.payload
    tx.execute("INSERT INTO project_merges VALUES (?, ?, ?, ?)", event.seq, event.project, merge.target, merge.referral)
    work_out_reach(tx)


def _granted(tx: Transaction, event: Event[Granted]) -> None:
    grant = event.payload
    tx.execute("INSERT INTO project_grants VALUES (?, ?, ?, ?)", event.seq, event.project, grant.reader, grant.stands)
    work_out_reach(tx)


LINEAGE = Feature(
    tables=("project_links", "project_merges", "project_grants", "project_terms", "project_reads"),
    projectors={Linked: _linked, MergeProposed: _proposed, Granted: _granted, Reworded: project_term},
    scrub=work_out_reach,
)
