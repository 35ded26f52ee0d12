"""The operator's acts between two projects: edges, which record history, and grants, which let one read the other."""

from helm.errors import BadInput
from helm.projects.identity import project_names
from helm.projects.lineage import EDGES, EdgeKind, Granted, Linked, naming_history
from helm.projects.policy import local_only
from helm.store.events import Authority
from helm.store.ledger import Reader, Store, listed

# No circle may be made of the edges of one family. A fork may still be merged back into what it came from.
_FAMILIES = (("renamed_from", "forked_from", "derived_from"), ("merged_into", "absorbed_by"))


def edge_named(word: str) -> EdgeKind:
    spelled = word.strip().lower().replace("-", "_").replace(" ", "_").replace("favour", "favor")
    for edge in EDGES:
        if edge == spelled:
            return edge
    raise BadInput(f"An edge is one of: {', '.join(EDGES)}.")


def link(store: Store, source: str, edge: EdgeKind, target: str, stands: bool = True) -> None:
    """Any edge but `merged_into`, which only a merge makes."""
    with store.write() as tx:
        sql = "SELECT 1 FROM project_edges WHERE source = ? AND edge = ? AND target = ?"
        if bool(tx.rows(sql, source, edge, target)) == stands:
            raise BadInput("That edge is already there." if stands else "There is no such edge.")
        if stands:
            refuse_circle(tx, source, edge, target)
        tx.append(Linked(edge, target, stands), Authority.OPERATOR, project=source, parents=births(tx, target))


def refuse_circle(store: Reader, source: str, edge: EdgeKind, target: str) -> None:
    if source == target:
        raise BadInput("Those are two names of one project.")
    family = next((family for family in _FAMILIES if edge in family), (edge,))
    sql = """WITH RECURSIVE reached (project) AS (
                 SELECT ?1 UNION SELECT target FROM reached JOIN project_edges ON source = project
                 WHERE edge IN (SELECT value FROM json_each(?2))
             ) SELECT 1 FROM reached WHERE project = ?3"""
    if store.rows(sql, target, listed(family), source):
        names = project_names(store)
        raise BadInput(f"That would make a circle: {names[target]} already leads back to {names[source]}.")


def grant(store: Store, source: str, reader: str, stands: bool = True) -> None:
    with store.write() as tx:
        if source == reader:
            raise BadInput("Those are two names of one project.")
        if bool(tx.rows("SELECT 1 FROM standing_grants WHERE source = ? AND reader = ?", source, reader)) == stands:
            raise BadInput("That is already granted." if stands else "There is no such grant.")
        if stands:
            refuse_leak(tx, source, reader)
        tx.append(Granted(reader, stands), Authority.OPERATOR, project=source, parents=births(tx, reader))


def refuse_leak(store: Reader, source: str, reader: str) -> None:
    """`project_reads` would give it no effect; this says why."""
    if source in (private := local_only(store)) and reader not in private:
        names = project_names(store)
        raise BadInput(
            f"{names[source]} is local-only, so {names[reader]} must be too: see `helm project set --local-only`."
        )


def births(store: Reader, *projects: str) -> list[str]:
    """As parents, these make an event go when either project is forgotten."""
    return [naming.event for project in projects for naming in naming_history(store, project)[:1]]
