"""Tying what a message says to the promises that stood when it was said."""

import re

from msgspec.structs import replace

from helm.memory.promises.hearing import Said, hear
from helm.memory.promises.matching import Candidate, Moment, choose, has_closed, open_at, reports_after
from helm.memory.promises.matters import Direction, Matter, State, terms
from helm.memory.promises.records import Closed, Mentioned, Reported, said
from helm.memory.promises.talk import Talk
from helm.memory.promises.wording import PRONOUNS
from helm.memory.statements.heard import Banking, Conclusion, Heard
from helm.memory.words import Words
from helm.store.events import Authority, Event, id_of

MOST = 20  # of one message, which is one transaction


class PromiseNoticer:
    def notice(self, heard: Heard) -> Conclusion | None:
        if heard.message.authority not in (Authority.OPERATOR, Authority.PERSON):
            return None
        sayings = list(hear(heard))[:MOST]

        def conclude(banking: Banking) -> None:
            promising: set[str] = set()
            for saying in sayings:
                if not (saying.matter.gist and has_closed(banking.tx, saying.sentence.id)):
                    _conclude(banking, heard.message, saying, promising)

        return conclude if sayings else None


def _conclude(banking: Banking, message: Event[Words], saying: Said, promising: set[str]) -> None:
    sentence, talk = saying.sentence, Talk(banking.tx, message, saying.sentence.span.start)
    if not (placed := _from_the_operators_side(saying, message, talk)):
        return
    matter, sources = placed
    moment, span = Moment(said(message), message.seq, message.project), (sentence.span.start, sentence.span.stop)
    if isinstance(saying.act, State):
        report = banking.conclude(Reported(sentence.id, message.id, span, matter, saying.act), *sources)
        _close(banking, report, talk, saying.lead_in)
        return
    candidates = open_at(banking.tx, matter, moment, also_later=saying.act == "promises")
    if saying.act == "promises" and terms(matter.thing):  # a second errand for someone is not the first one again
        candidates = [each for each in candidates if terms(each.matter.thing) or each.matter.deed == matter.deed]
    same = choose(matter, candidates, _before(talk, saying.lead_in))
    if not same and (saying.weak or saying.act == "moves" or (matter.is_bare and not matter.due)):
        return
    # A sentence's second promise needs an id of its own.
    statement = id_of(sentence.id, len(promising)) if sentence.id in promising else sentence.id
    promising.add(statement)
    promise = same.promise if same else statement
    banking.conclude(Mentioned(promise, statement, message.id, span, matter, saying.act == "moves"), *sources)
    for report in reports_after(banking.tx, matter, moment):
        for reporter in banking.tx.events_named(Words, [report.payload.message]):
            if _close(banking, report, Talk(banking.tx, reporter, report.payload.span[0]), ""):
                return


def _close(banking: Banking, event: Event[Reported], talk: Talk, lead_in: str) -> Candidate | None:
    report = event.payload
    moment = Moment(said(event), banking.tx.seq_of(report.message) or 0, event.project)
    candidates = open_at(banking.tx, report.matter, moment)
    if closed := candidates and choose(report.matter, candidates, _before(talk, lead_in)):
        banking.conclude(Closed(closed.mentions, report.state, report.statement, report.message, said(event)), event.id)
    return closed or None


def _before(talk: Talk, lead_in: str) -> list[str]:
    return [lead_in, *(text for text, _ in talk.lines())]


def _from_the_operators_side(saying: Said, message: Event[Words], talk: Talk) -> tuple[Matter, list[str]] | None:
    """With its pronoun resolved, and the message that this took a name from. None if it is not the operator's affair."""
    matter, who = saying.matter, (saying.matter.who or "").lower()
    if message.authority is Authority.PERSON:
        speaker, to_you = message.payload.speaker, re.search(r"\byour?\b", saying.sentence.text, re.IGNORECASE)
        replies = any(other.authority is Authority.OPERATOR for other in talk.earlier)
        if not (speaker and who in ("", "you", "your") and (to_you or replies) and talk.is_with_operator()):
            return None
        turned = {Direction.OWES: Direction.OWED, Direction.OWED: Direction.OWES, None: None}[matter.direction]
        return replace(matter, who=speaker, direction=turned), []
    if who in ("you", "your"):
        if not (named := talk.listener()):  # said to an assistant
            return None
    elif who in PRONOUNS:
        before = re.split(rf"{re.escape(matter.what or '$')}|(?i:\b{who}\b)", saying.sentence.text, maxsplit=1)[0]
        named = talk.person(saying.lead_in + before)
    elif who or not (named := talk.listener()):
        return matter, []
    return (replace(matter, who=named[0]), [named[1]]) if named else (replace(matter, who=None), [])
