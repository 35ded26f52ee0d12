"""Returns that a program posts with an inbox token."""

import time
from collections.abc import Sequence

from msgspec import Struct

from helm.continuity.inbox.receiving import LONGEST_PROPOSAL, MOST_PROPOSALS, handoff_named, receive, without_echoes
from helm.errors import BadInput, HelmError, NotAllowed
from helm.home.tokens import Caller
from helm.memory.words import LONGEST_TURN, Source, well_formed
from helm.projects.identity import project_names
from helm.store.events import key_of
from helm.store.ledger import Reader, Store

RATES = ((60, 60, "minute"), (1000, 86_400, "day"))  # returns from one token, in so many seconds


class TooLarge(HelmError):
    pass


class IdReused(HelmError):
    pass


class TooMany(HelmError):
    def __init__(self, sentence: str, wait: int) -> None:
        super().__init__(sentence)
        self.wait = wait  # seconds


class Receipt(Struct, frozen=True):
    """All that a sender learns."""

    id: str
    duplicate: bool


def post_return(
    store: Store,
    caller: Caller,
    text: str,
    own_id: str | None = None,
    proposals: Sequence[str] = (),
    handoff: str | None = None,
) -> Receipt:
    """A retry is known by the sender's own id, or without one by its content. It is never counted against the rate."""
    if not caller.inbox or (project := caller.project) is None:
        raise NotAllowed("Only an inbox token may post a return; `helm inbox token NAME -p PROJECT` makes one.")
    if len(text) > LONGEST_TURN:
        raise TooLarge(f"A return may have at most {LONGEST_TURN:,} characters.")
    if len(proposals) > MOST_PROPOSALS or any(len(proposal) > LONGEST_PROPOSAL for proposal in proposals):
        raise TooLarge(
            f"A return may have at most {MOST_PROPOSALS} proposals, of {LONGEST_PROPOSAL:,} characters each."
        )
    proposals = [words for proposal in proposals if (words := " ".join(without_echoes(proposal).split()))]
    if not (text := without_echoes(text)):
        raise BadInput("The return has no text of its own.")
    # Recall searches the text, and `forget --query` reads it.
    text = "\n".join([text, *(f"Proposal: {proposal}" for proposal in proposals if proposal not in text)])
    own_id = well_formed(own_id) if own_id else None
    exact = key_of("webhook", project, caller.name, own_id, text, proposals, handoff)
    named = key_of("webhook", project, caller.name, own_id) if own_id else exact
    with store.write() as tx:
        if project not in project_names(tx):
            raise NotAllowed("This token's project no longer exists.")
        if earlier := tx.event_under(exact):
            return Receipt(earlier, duplicate=True)
        if tx.event_under(named):
            raise IdReused("That id was already used for a different return; give this one an id of its own.")
        _hold_to_rates(tx, caller.name)
        if handoff is not None and not (handoff := handoff_named(tx, project, well_formed(handoff))):
            raise BadInput("This project has no handoff with that id.")
        source = Source("webhook", message_id=own_id)
        event = receive(tx, project, text, source, caller.name, exact, proposals=proposals, handoff=handoff)
        tx.spend_key(named, event.id)
    return Receipt(event.id, duplicate=False)


def _hold_to_rates(store: Reader, sender: str) -> None:
    sql = "SELECT said FROM return_rows WHERE way = 'webhook' AND sender = ? ORDER BY said DESC LIMIT 1 OFFSET ?"
    for most, seconds, period in RATES:
        if (wait := (store.value(sql, sender, most - 1) or 0) + seconds - time.time()) > 0:
            raise TooMany(f"A token may post at most {most:,} returns a {period}.", int(wait) + 1)
