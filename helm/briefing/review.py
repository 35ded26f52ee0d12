"""One short queue of what awaits the operator's word: conflicts, beliefs, doubtful decisions and referrals."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain, zip_longest
from typing import Literal

from msgspec import Struct

from helm.errors import BadInput
from helm.memory.beliefs import acts as belief_acts
from helm.memory.beliefs.records import Belief, beliefs_where, find_belief
from helm.memory.decisions import acts as decision_acts
from helm.memory.decisions.rulings import Decision, Ruled, decisions_where, find_decision
from helm.memory.recall.hits import Hit
from helm.memory.truth.conflicts import Conflict, conflicts, reopen, settle
from helm.memory.words import Source, Words, checked
from helm.projects.lineage import members, owns
from helm.projects.merging import rule_on
from helm.projects.referrals import MERGE, Referred, open_referrals
from helm.prose import counted, one_line
from helm.store.events import Authority, Event
from helm.store.ledger import Reader, Store, listed

LONGEST = 10  # the rest wait, and move up as these are dealt with

Kind = Literal["belief", "conflict", "decision", "referral"]
Ruling = Literal["ratify", "edit", "reject", "earlier", "later", "both"]

RULINGS: dict[Kind, tuple[Ruling, ...]] = {
    "belief": ("ratify", "edit", "reject"),
    "conflict": ("earlier", "later", "both"),
    "decision": ("ratify", "edit", "reject"),
    "referral": ("ratify", "reject"),
}
_DOUBTFUL = f"{owns('?1')} AND status = 'review'"
_RULED_ON = """(SELECT id, 'belief' AS kind FROM belief_rows UNION ALL SELECT id, 'conflict' FROM conflicts
                UNION ALL SELECT id, 'decision' FROM decision_rows WHERE doubtful
                UNION ALL SELECT id, 'referral' FROM referral_rows)"""


class Evidence(Struct, frozen=True):
    role: Literal["for", "against", "earlier", "later", "proposal", "said"]
    text: str
    at: datetime
    source: Source
    message: str


class Question(Struct, frozen=True):
    kind: str  # a referral goes by its own kind, such as "merge"
    id: str
    text: str
    why: str
    rulings: tuple[Ruling, ...]
    evidence: tuple[Evidence, ...]
    event: str  # from which whatever quotes it derives


def queue(store: Store, project: str | None = None) -> list[Question]:
    """What goes against a decision in force comes first. Then each kind takes its turn, so none crowds out another."""
    with store.snapshot():
        disputes = conflicts(store, project, LONGEST, own=True)
        latest = f"id IN (SELECT id FROM decisions WHERE {_DOUBTFUL} ORDER BY said DESC, seq DESC LIMIT {LONGEST})"
        turns = zip_longest(
            [of_belief(belief) for belief in _unsigned(store, project)],
            [of_conflict(conflict) for conflict in disputes if not conflict.against_decision],
            [_of_decision(store, made) for made in reversed(decisions_where(store, latest, project, scope=project))],
            [_of_referral(referral) for referral in open_referrals(store, project, LONGEST)],
        )
    urgent = [of_conflict(conflict) for conflict in disputes if conflict.against_decision]
    return [*urgent, *filter(None, chain.from_iterable(turns))][:LONGEST]


def rule(
    store: Store,
    beginning: str,
    ruling: Ruling,
    text: str | None = None,
    project: str | None = None,
    said_in: Sequence[str] = (),
) -> str:
    """Returns a sentence that says what was done. `text` is the operator's wording for an edit, and `said_in` its message."""
    kind, found = _find(store, beginning, project)
    if ruling not in RULINGS[kind]:
        raise BadInput(f"A {kind} takes one of these rulings: {', '.join(RULINGS[kind])}.")
    if (ruling == "edit") != (text is not None):
        raise BadInput("An edit needs the new wording, and no other ruling takes any.")
    if ruling == "earlier" or ruling == "later" or ruling == "both":  # `in` does not narrow the type
        settle(store, found, ruling)
        return "Kept both." if ruling == "both" else f"Kept the {ruling} statement; the other is superseded."
    if kind == "referral":
        rule_on(store, found, ruling == "ratify")
        [referral] = store.events_named(Referred, [found])
        return f"{'Ratified' if ruling == 'ratify' else 'Rejected'}: {one_line(referral.payload.text)}"
    if kind == "belief":
        before = find_belief(store, found).changed
        belief = (
            belief_acts.reject(store, found) if ruling == "reject" else belief_acts.ratify(store, found, text, said_in)
        )
        if belief.changed == before:  # or an undo would take back some earlier ruling
            raise BadInput(f"That belief is already {belief.status}, in those words.")
        return "Rejected. It will not be proposed again." if ruling == "reject" else f"Ratified: {belief.text}"
    if ruling == "reject":
        decision_acts.rule(store, found, "revoked")
        return "Dismissed: that was no decision."
    wording = None if text is None else checked(text).strip()
    decision = decision_acts.rule(store, found, "accepted")  # an edit too, so that what it replaces stays replaced
    if wording and wording != decision.text:
        decision = decision_acts.decide(store, wording, replaces=found, said_in=said_in)
    return f"In force: {one_line(decision.text)}"


def undo(store: Store, beginning: str, project: str | None = None) -> str:
    """Take back a ruling, which puts the question back in the queue."""
    kind, found = _find(store, beginning, project)
    if kind == "belief":
        belief_acts.undo(store, found)
    elif kind == "conflict":
        reopen(store, found)
    elif kind == "referral":
        rule_on(store, found, None)
    else:
        _reopen_decision(store, found)
    return "Undone."


def of_conflict(conflict: Conflict) -> Question:
    earlier, later = conflict.statements
    return Question(
        "conflict",
        conflict.id,
        f"“{one_line(earlier.text, 80)}” against “{one_line(later.text, 80)}”",
        "This goes against a decision in force." if conflict.against_decision else "These cannot both be true.",
        RULINGS["conflict"],
        (
            Evidence("earlier", earlier.text, earlier.at, earlier.source, earlier.message),
            Evidence("later", later.text, later.at, later.source, later.message),
        ),
        conflict.event,
    )


def of_belief(belief: Belief) -> Question:
    days = len({hit.at.astimezone().date() for hit in belief.evidence})
    seen = f"Seen {counted(len(belief.evidence), 'time')} on {counted(days, 'day')}"
    why = f"{seen}, with {len(belief.against)} against." if belief.against else f"{seen}."
    if belief.weakening:
        why = f"Ratified, but weakening. {belief.why or why}"
    evidence = *_quoted("for", belief.evidence), *_quoted("against", belief.against)
    return Question("belief", belief.id, belief.text, why, RULINGS["belief"], evidence, belief.event)


def _quoted(role: Literal["for", "against"], hits: Sequence[Hit]) -> list[Evidence]:
    return [Evidence(role, hit.text, hit.at, hit.source, hit.id) for hit in hits]


def _unsigned(store: Reader, project: str | None) -> list[Belief]:
    condition = f"{owns('?1')} AND state = ?2"
    states = "proposed", "weakening"
    return [belief for state in states for belief in beliefs_where(store, condition, project, state, scope=project)]


def _of_referral(referral: Event[Referred]) -> Question:
    asked = referral.payload
    return Question(asked.kind, referral.id, asked.text, asked.why, RULINGS["referral"], (), referral.id)


def _of_decision(store: Reader, decision: Decision) -> Question:
    evidence = tuple(
        Evidence(
            "said" if said.id == decision.message else "proposal",
            one_line(said.payload.text, 400),
            said.said_at,
            said.payload.source,
            said.id,
        )
        for said in store.events_named(Words, filter(None, (decision.proposal, decision.message)))
    )
    why = "This may have been a decision. It is not in force until you say so."
    return Question("decision", decision.id, decision.text, why, RULINGS["decision"], evidence, decision.event)


def _reopen_decision(store: Store, found: str) -> None:
    with store.write() as tx:
        if tx.rows(f"SELECT 1 FROM decisions WHERE {_DOUBTFUL} AND id = ?2", None, found):
            raise BadInput("That decision has not been ruled on, so there is nothing to undo.")
        decision = find_decision(tx, found)
        by_hand = (
            "id IN (SELECT id FROM decision_rows WHERE reading IS NULL AND id IN (SELECT value FROM json_each(?)))"
        )
        for edit in decisions_where(tx, by_hand, listed(decision.superseded_by)):
            tx.append(Ruled(edit.id, "revoked"), Authority.OPERATOR, project=edit.project, parents=[edit.message])
        tx.append(Ruled(found, None), Authority.OPERATOR, project=decision.project, parents=[decision.message])


def _find(store: Reader, beginning: str, project: str | None) -> tuple[Kind, str]:
    """To a scoped caller, another project's question is no different from none, even if it was granted."""
    found = store.find_id(beginning, _RULED_ON, "question")
    kind: Kind = store.value(f"SELECT kind FROM {_RULED_ON} WHERE id = ?", found)
    if project is not None and not {*_projects_of(store, kind, found)} <= {*members(store, project)}:
        raise BadInput(f"There is no question with the id {beginning!r}.")
    return kind, found


def _projects_of(store: Reader, kind: Kind, found: str) -> list[str | None]:
    if kind == "referral":
        return [store.value("SELECT project FROM referrals WHERE id = ? AND kind != ?", found, MERGE)]
    if kind != "conflict":
        return [(find_belief(store, found) if kind == "belief" else find_decision(store, found)).project]
    [sides] = store.rows("SELECT earlier, later FROM conflicts WHERE id = ?", found)
    sql = "SELECT DISTINCT project FROM statements WHERE id IN (SELECT value FROM json_each(?))"
    return store.column(sql, listed(sides)) or [None]
