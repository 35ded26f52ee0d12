"""A merge moves nothing: one project reads another as its own for as long as the operator's yes stands."""

from msgspec import Struct

from helm.errors import BadInput
from helm.projects.identity import project_names
from helm.projects.lineage import MergeProposed, members
from helm.projects.linking import births, refuse_circle, refuse_leak
from helm.projects.policy import local_only
from helm.projects.referrals import MERGE, record_ruling, refer
from helm.store.events import Authority
from helm.store.ledger import Reader, Store, Transaction, listed


class Joining(Struct, frozen=True):
    """What a merge joins."""

    projects: list[str]  # by name: the one that is merged, and those already merged into it
    into: str
    messages: int
    decisions: int
    folders: list[str]
    becomes_local_only: bool


def joining(store: Reader, source: str, target: str) -> Joining:
    _refuse_unsound(store, source, target)
    names, private, joined = project_names(store), local_only(store), members(store, source)
    among = "project IN (SELECT value FROM json_each(?))"
    return Joining(
        [names[project] for project in joined],
        names[target],
        store.value(f"SELECT count(*) FROM events WHERE {among} AND type = 'message'", listed(joined)),
        store.value(f"SELECT count(*) FROM decisions WHERE {among} AND status = 'in_force'", listed(joined)),
        store.column(f"SELECT folder FROM project_folders WHERE {among} ORDER BY seq", listed(joined)),
        target in private and source not in private,
    )


def merge(store: Store, source: str, target: str) -> Joining:
    with store.write() as tx:
        joined = joining(tx, source, target)
        asked = tx.value("SELECT referral FROM project_merges WHERE source = ? AND target = ?", source, target)
        record_ruling(tx, asked or propose(tx, source, target, "You asked for it."), True)
    return joined


def unmerge(store: Store, source: str, target: str | None = None) -> str:
    """Returns the project that it leaves. Helm does not propose that merge again."""
    with store.write() as tx:
        sql = "SELECT referral, target FROM accepted_merges WHERE source = ?1 AND (?2 IS NULL OR target = ?2)"
        for referral, left in tx.rows(sql, source, target):
            record_ruling(tx, referral, False)
            return str(left)
    raise BadInput("There is no such merge; `helm project lineage` shows those in force.")


def propose(tx: Transaction, source: str, target: str, why: str) -> str:
    names = project_names(tx)
    text = f"Merge the project {names[source]} into {names[target]}"
    referral = refer(tx, MERGE, text, why, source, births(tx, source, target))
    tx.append(MergeProposed(target, referral), Authority.INFERRED, project=source, parents=[referral])
    return referral


def rule_on(store: Store, referral: str, accepted: bool | None) -> None:
    """Rule on a referral of any kind. A merge is checked again, since things may have changed while it waited."""
    with store.write() as tx:
        if accepted:
            for source, target in tx.rows("SELECT source, target FROM project_merges WHERE referral = ?", referral):
                _refuse_unsound(tx, source, target)
        record_ruling(tx, referral, accepted)


def _refuse_unsound(store: Reader, source: str, target: str) -> None:
    if into := store.value("SELECT target FROM accepted_merges WHERE source = ?", source):
        names = project_names(store)
        raise BadInput(f"{names[source]} is already merged into {names[into]}; `helm project unmerge` parts them.")
    refuse_circle(store, source, "merged_into", target)
    refuse_leak(store, source, target)
