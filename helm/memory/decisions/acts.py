"""The operator's own acts on decisions. No reading of any extractor undoes one."""

from collections.abc import Sequence
from typing import Literal

from helm.memory.decisions.reasons import reason_in, rejected_in
from helm.memory.decisions.rulings import Decided, Decision, Replaced, Ruled, find_decision
from helm.memory.sentences import sentences
from helm.memory.statements.readings import statement_id
from helm.memory.words import Message, Source, checked, own_words
from helm.projects.identity import ensure_project
from helm.store.events import Authority
from helm.store.ledger import Store

BY_COMMAND = Source("decide")


def decide(
    store: Store,
    text: str,
    reason: str | None = None,
    rejected: Sequence[str] = (),
    project: str | None = None,
    replaces: str | None = None,
    said_in: Sequence[str] = (),
) -> Decision:
    """Record a ruling, in the project of that name or else in that of the decision it replaces.

    `said_in` is the operator's message that already holds its words. A second copy would outlive that one's erasure.
    """
    text, reason = own_words(text).strip(), reason and own_words(reason)
    rejected = [other and own_words(other) for other in rejected]
    whole = [text, *([f"Reason: {reason}"] if reason else []), *(f"Rejected: {other}" for other in rejected)]
    with store.write() as tx:
        old = find_decision(tx, replaces) if replaces else None
        where = ensure_project(tx, project) if project is not None else old.project if old else None
        words = Message(checked("\n".join(whole)), BY_COMMAND)
        [message] = tx.events_named(Message, said_in) or [tx.append(words, Authority.OPERATOR, project=where)]
        made = Decided(
            id=statement_id(message.id, *sentences(message.payload.text)[0]),
            message=message.id,
            text=text,
            reason=reason or reason_in(text),
            rejected=tuple(rejected) or rejected_in(text),
        )
        event = tx.append(made, Authority.OPERATOR, project=where, parents=[message.id])
        if old:
            tx.append(Replaced(old.id, made.id), Authority.OPERATOR, project=where, parents=[event.id, old.event])
        return find_decision(tx, made.id)


def rule(store: Store, decision_id: str, verdict: Literal["accepted", "revoked"]) -> Decision:
    """Accepting puts a doubtful, revoked or superseded decision in force."""
    with store.write() as tx:
        decision = find_decision(tx, decision_id)
        tx.append(Ruled(decision.id, verdict), Authority.OPERATOR, project=decision.project, parents=[decision.message])
        return find_decision(tx, decision.id)
