"""Which act a message calls for, and who may call for one."""

import re
from collections.abc import Callable
from datetime import datetime

from helm.errors import BadInput
from helm.frontman.acts import delegating, forgetting, muting, reminding, reporting, reviewing, undoing
from helm.frontman.acts.records import Acted, Call, Outcome, awaiting
from helm.frontman.replies import Request
from helm.frontman.routing import COMMANDS, Intent
from helm.memory.sentences import is_question
from helm.store.events import Authority
from helm.store.ledger import Store

ACTS: dict[str, Callable[[Call], Outcome]] = {
    "remind": reminding.remind,
    "research": delegating.research,
    "handoff": delegating.hand_off,
    "status": reporting.status,
    "digest": reporting.digest,
    "review": reviewing.begin,
    "forget": forgetting.preview,
    "undo": undoing.undo,
    "mute": muting.mute,
}
_ANSWERS: dict[str | None, Callable[[Call, Acted], Outcome]] = {
    "confirmation": forgetting.erase,
    "time": reminding.take_time,
    "task": reminding.take_task,
    "ruling": reviewing.take_ruling,
}
_DROPPED = {"forget": "Nothing was erased", "remind": "No reminder was set", "review": "The rest can wait"}
_NEVER_MIND = re.compile(r"(?:(?:ok|okay|oh|no)\W+)?forget (?:it|that)\W*", re.IGNORECASE)
_A_SENTENCE = re.compile(r"(?:I|we|my|our)\b", re.IGNORECASE)  # and not a bare task, so it is banked too
_READ_ONLY = ("status", "digest")
_LONGEST_ANSWER = 600  # characters


def answering(store: Store, request: Request, text: str, intent: Intent) -> tuple[Acted, Intent] | None:
    """If the message answers what an act just asked: that act, and the intent "confirm" or "cancel"."""
    if request.off_record or request.authority is not Authority.OPERATOR or len(text) > _LONGEST_ANSWER:
        return None
    if not (asked := awaiting(store, request)):
        return None
    if asked.awaits == "confirmation":
        answers = forgetting.assents(text)
    elif asked.awaits == "ruling":
        answers = reviewing.is_a_ruling(text)
    elif store.any_erased(asked.about):
        return None
    elif asked.awaits == "time":
        answers = reminding.is_a_time(text, request.at or datetime.now().astimezone())
    else:
        answers = intent.kind not in (*COMMANDS, "cancel") and not is_question(text)
    # "Undo" takes back the question, and not whatever was done before it.
    drops = intent.kind == "cancel" or (intent.kind == "undo" and not asked.made) or reviewing.stops(text)
    if answers or drops or _NEVER_MIND.fullmatch(text.strip()):
        tells = answers and asked.awaits == "task" and not intent.only_asks and _A_SENTENCE.match(text)
        return asked, Intent("confirm" if answers else "cancel", False, text, not tells)
    return None


def resume(call: Call, asked: Acted, intent: Intent) -> Outcome:
    if intent.kind == "cancel":
        return Outcome(f"{_DROPPED[asked.action]}{call.sir}.", Acted("cancel"))
    try:
        return _ANSWERS[asked.awaits](call, asked)
    except BadInput as error:
        return Outcome(str(error), route="chat")


def perform(call: Call, kind: str) -> Outcome:
    if call.request.authority is not Authority.OPERATOR:
        return Outcome("Only the operator can ask that of me, so I have done nothing.", route="chat")
    if call.request.off_record and kind not in _READ_ONLY:
        return Outcome(f"That needs the record, and we are off it{call.sir}, so I have done nothing.", route="chat")
    try:
        return ACTS[kind](call)
    except BadInput as error:
        return Outcome(str(error), route="chat")
