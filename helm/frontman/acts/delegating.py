"""Work that outlasts a turn becomes an order, whose result returns to this conversation."""

import re

from helm.frontman.acts.records import Acted, Call, Outcome, quoted
from helm.memory.terms import stems_of
from helm.orders.events import Filed
from helm.orders.queue import file_order
from helm.seats.engines.choices import LOCAL, choice_for
from helm.store.events import SHORT_ID, Authority
from helm.tetraform.seating import seating

# What is said of the handing over, and not of the work.
_ERRAND = stems_of(
    """please ask hand pass give send put let use delegate escalate queue run thinker think big bigger strong stronger
    smart smarter better model ai one background job task good enough research look dig investigate go get back report
    hard properly deep dive take time later helm ok um uh off over"""
)
_FRAME = re.compile(
    r"^(?:(?:please|can you|could you|helm)\W+)*"
    r"(?:research|look into|(?:ask|have|get) the thinker(?: to)?|hand (?:this|it) (?:off|over)(?: to the thinker)?:)[ :,]+"
    r"|,? and (?:report back|get back to me|let me know)\W*$",
    re.IGNORECASE,
)


def has_thinker(call: Call) -> bool:
    return choice_for(call.settings, "thinker") != LOCAL


def hand_off(call: Call) -> Outcome:
    if not (filed := _file(call, "think")):
        return Outcome(f"Tell me what to hand off{call.sir}, as in “ask the Thinker to plan my week”.", route="chat")
    order, text = filed
    alone = "" if has_thinker(call) else " No Thinker is set, so the small local model will do it; check its work."
    said = f"Handed to the Thinker as order {order[:SHORT_ID]}{call.sir}: {quoted(text)}. The answer will come here."
    return Outcome(said + alone, Acted("handoff", made=(order,)), [order], route="handoff")


def research(call: Call) -> Outcome:
    if not (filed := _file(call, "research")):
        return Outcome(f"Tell me what to research{call.sir}, as in “research heat pumps”.", route="chat")
    order, text = filed
    said = f"Research is queued as order {order[:SHORT_ID]}{call.sir}: {quoted(text)}. The result will come here."
    warnings = seating(call.store, call.settings, call.request.project, [order]).warnings
    return Outcome(" ".join([said, *warnings[:1]]), Acted("research", made=(order,)), [order])


def _file(call: Call, kind: str) -> tuple[str, str] | None:
    """In "hand that off", the work is the rest of the message, or else what the operator said last."""
    whole, parents = call.message.payload.text, [call.message.id]
    text = _FRAME.sub("", (whole if call.words in whole else call.words).strip())
    if not stems_of(text) - _ERRAND:
        earlier = next((said for said in call.said_before()[:3] if stems_of(said.payload.text) - _ERRAND), None)
        if earlier is None:
            return None
        text, parents = earlier.payload.text, [*parents, earlier.id]
    request = call.request
    with call.store.write() as tx:
        filed = file_order(
            tx, Filed(kind, text), Authority.OPERATOR, request.project, request.conversation, parents, request.at
        )
    return filed.id, filed.payload.text
