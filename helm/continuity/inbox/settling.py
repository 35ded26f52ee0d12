"""The operator's acts on a return. Nothing else turns one into a decision."""

from helm.continuity.inbox.records import Return, Settled, find_return
from helm.errors import BadInput
from helm.memory.decisions.acts import BY_COMMAND
from helm.memory.decisions.reasons import reason_in, rejected_in
from helm.memory.decisions.rulings import Decided, Decision, find_decision
from helm.memory.sentences import sentences
from helm.memory.statements.readings import statement_id
from helm.memory.words import Artifact, Message, own_words
from helm.store.events import SHORT_ID, Authority
from helm.store.ledger import Store

ONE_LINE = 160  # characters: a return no longer than this is shown whole, so it can be accepted whole


def accept(store: Store, return_id: str, text: str | None = None, pick: int | None = None) -> Decision:
    """Make a decision of the operator's own wording, or else of what the return proposes.

    Their own wording is theirs, and outlives the return. Words taken from the return are erased with it.
    """
    if text is not None and pick is not None:
        raise BadInput("Give either your own wording or --pick, not both.")
    with store.write() as tx:
        came = find_return(tx, return_id)
        words = (
            Artifact(_proposal(came, pick), BY_COMMAND)
            if text is None
            else Message(own_words(text).strip(), BY_COMMAND)
        )
        for earlier in (find_decision(tx, decision) for decision in came.decisions):
            if (earlier.text, earlier.status) == (words.text, "in_force"):
                return earlier
        said = tx.append(words, Authority.OPERATOR, project=came.project, parents=[came.id])
        text = said.payload.text
        made = Decided(statement_id(said.id, *sentences(text)[0]), said.id, text, reason_in(text), rejected_in(text))
        event = tx.append(made, Authority.OPERATOR, project=came.project, parents=[said.id])
        tx.append(Settled(came.id, made.id), Authority.OPERATOR, project=came.project, parents=[came.id, event.id])
        return find_decision(tx, made.id)


def dismiss(store: Store, return_id: str) -> Return:
    """It leaves the inbox, and stays on record."""
    with store.write() as tx:
        came = find_return(tx, return_id)
        if came.decisions:
            raise BadInput(
                f"That return was accepted; `helm decisions revoke {came.decisions[-1][:SHORT_ID]}` undoes it."
            )
        if came.status != "dismissed":
            tx.append(Settled(came.id), Authority.OPERATOR, project=came.project, parents=[came.id])
        return find_return(tx, came.id)


def _proposal(came: Return, pick: int | None) -> str:
    offered = came.proposals or ((came.text,) if len(came.text) <= ONE_LINE and "\n" not in came.text else ())
    if not offered:
        raise BadInput("That return marks no proposal; give the decision in your own words after the id.")
    if pick is None and len(offered) == 1:
        return offered[0]
    if pick is None or not 1 <= pick <= len(offered):
        raise BadInput(f"Choose a proposal with --pick, from 1 to {len(offered)}, or give your own wording.")
    return offered[pick - 1]
