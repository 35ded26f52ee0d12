"""The operator's own acts on beliefs."""

from collections.abc import Sequence

from helm.errors import BadInput
from helm.memory.beliefs.records import Belief, Changed, changes_of, find_belief
from helm.memory.words import checked
from helm.store.events import SHORT_ID, Authority
from helm.store.ledger import Store, Transaction

LONGEST = 240  # characters; the chat model reads what is ratified


def ratify(store: Store, belief_id: str, text: str | None = None, said_in: Sequence[str] = ()) -> Belief:
    """Sign a belief, in the operator's own words if they give any. It also restores one that weakened or retired."""
    if text is not None and len(text := " ".join(checked(text).split())) > LONGEST:
        raise BadInput(f"A belief is one sentence of at most {LONGEST} characters; shorten it.")
    with store.write() as tx:
        belief = find_belief(tx, belief_id)
        edit = None if text == belief.text else text
        if belief.status == "ratified" and belief.signed and not (edit or belief.weakening):
            return belief
        return _act(tx, belief, Changed(belief.id, "ratified", edit), said_in)


def reject(store: Store, belief_id: str) -> Belief:
    """Refuse a belief, and with it anything that says the same in other words."""
    with store.write() as tx:
        belief = find_belief(tx, belief_id)
        return belief if belief.status == "rejected" else _act(tx, belief, Changed(belief.id, "rejected"))


def undo(store: Store, belief_id: str) -> Belief:
    """Take back the latest change, whether the operator or a dream made it."""
    with store.write() as tx:
        belief = find_belief(tx, belief_id)
        if not (changes := changes_of(tx, belief.id)):
            raise BadInput(f"Belief {belief.id[:SHORT_ID]} is as it was proposed, so there is nothing to undo.")
        return _act(tx, belief, Changed(belief.id, "undone", undoes=changes[-1].id))


def _act(tx: Transaction, belief: Belief, change: Changed, said_in: Sequence[str] = ()) -> Belief:
    """Only an edit holds words. So a rejection has no parent, and still blocks once the proposal is erased."""
    tx.append(
        change, Authority.OPERATOR, project=belief.project, parents=[belief.event, *said_in] if change.text else []
    )
    return find_belief(tx, belief.id)
