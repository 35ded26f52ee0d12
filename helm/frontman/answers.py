"""Putting a finding into a sentence or two: the answer, who said it and when, and what has become of it since."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from helm.frontman.grounding import Finding
from helm.frontman.inquiry import OF_THE_PAST, Found
from helm.frontman.quotes import grounds_of
from helm.frontman.replies import Route
from helm.memory.decisions.rulings import Decision
from helm.memory.recall.hits import Hit
from helm.memory.sentences import sentences
from helm.memory.truth.claims import PLACED, claim_of, tokens_of
from helm.memory.truth.judging import differing_values
from helm.prose import day, one_line
from helm.store.events import Authority

LONGEST_LEAD = 60  # characters of an answer that is given ahead of its quote
LONGEST_QUOTE = 420

_OTHERS = {Authority.ASSISTANT: "an assistant", Authority.PERSON: "someone", Authority.EXTERNAL: "a document"}
_YES_OR_NO = re.compile(
    r"\W*(?:(?:and|so|but) )?(?:is|are|was|were|do|does|did|has|have|had|can|will|am|should)\b(?! you\b)", re.I
)
_WANTS_MORE = re.compile(
    r"\b(?:why|how(?! (?:much|many|old|long|often))|reasons?|deci\w+|reject\w*|instead|and)\b", re.I
)
_LEANS = re.compile(r"\W*(?:(?:and|but|so)\b|(?:\w+ ){0,3}(?:he|she|it|they|his|her|their|that|this|him|them)\b)", re.I)


class Answer(NamedTuple):
    text: str
    route: Route
    evidence: tuple[Hit, ...] = ()
    decided: bool | None = None
    sources: tuple[str, ...] = ()  # other events whose words it holds


def asks_yes_or_no(question: str) -> bool:
    return bool(_YES_OR_NO.match(question)) and " or " not in question


def answer_from(question: str, found: Found, sir: str) -> Answer:
    finding = found.finding
    text = _worded(question, *found, sir)
    if finding.through and not found.replaced:
        text += f" That goes with: “{one_line(finding.through.text, 140)}”"
    evidence = tuple(quote.hit for quote in (finding.quote, finding.through) if quote)
    return Answer(text, "answer", evidence)


def answer_in_two(halves: Sequence[Found], sir: str) -> Answer:
    one, *other = {(found.finding.quote.hit.id, found.finding.sentence): found.finding for found in halves}.values()
    parts = [said(f.quote.hit, one_line(_excerpt("", f, True), 220), sir if f is one else "") for f in (one, *other)]
    rest = "" if halves[1:] else " I have no record of the other."
    return Answer(" ".join(parts) + rest, "answer", tuple(finding.quote.hit for finding in (one, *other)))


def _worded(question: str, finding: Finding, replaced: Sequence[Finding], sir: str) -> str:
    """A value that has been replaced is left out, even where the new statement repeats it."""
    hit, answer = finding.quote.hit, finding.answer
    if hit.research:  # never led by the bare answer, which would read as a fact of the operator's
        caution = " It has since been retracted; `helm results` gives the grounds."
        return said(hit, hit.text, sir) + (caution if hit.research.confidence == "retracted" else "")
    later = finding.outdated and finding.outdated.superseded_by
    if later and _is_what_changed(finding, later.text) and not OF_THE_PAST.search(question):
        return f"That has changed{sir}. As of {day(later.at)}, the record says: “{one_line(later.text, 300)}”"
    if finding.quote.ruling:
        return ruled(finding.quote.ruling, hit, sir) + _since(finding)
    quote = _excerpt(question, finding, brief=bool(replaced))
    if asks_yes_or_no(question) or len(answer) > LONGEST_LEAD or len(answer) > 0.7 * len(quote) or "\n" in quote:
        return said(hit, quote, sir) + _since(finding)
    lead = f"{answer[:1].upper() + answer[1:] if answer.split()[0].isalpha() else answer}{sir}"
    if _repeats_an_old_value(finding, replaced, quote, question) and not _WANTS_MORE.search(question):
        return f"{lead}, as {_who(hit)} said {'by' if hit.undated else 'on'} {day(hit.at)}.{_since(finding)}"
    return f"{lead}. {said(hit, quote, '')}{_since(finding)}"


def _is_what_changed(finding: Finding, later: str) -> bool:
    """A statement can hold two facts, of which a later one replaced only the figure."""
    changed = differing_values(claim_of(later), claim_of(finding.sentence)) - PLACED.keys()
    return not tokens_of(finding.answer) <= tokens_of(later) and (not changed or bool(claim_of(finding.answer).values))


def _repeats_an_old_value(finding: Finding, replaced: Sequence[Finding], quote: str, question: str) -> bool:
    claim, given = claim_of(quote), claim_of(finding.answer).values
    former = claim.former.union(*(tokens_of(old.answer) for old in replaced))
    former = former.union(*(values for sort, values in claim.values.items() if sort in given and claim.changes))
    return bool(former & tokens_of(quote) - tokens_of(finding.answer) - tokens_of(question))


def said(hit: Hit, quote: str, sir: str, verb: str = "said") -> str:
    quote = quote if len(quote) <= LONGEST_QUOTE else one_line(quote, LONGEST_QUOTE)
    return f"{'By' if hit.undated else 'On'} {day(hit.at)}{sir}, {_who(hit)} {verb}: “{quote}”"


def ruled(decision: Decision, hit: Hit, sir: str) -> str:
    chosen = decision.text.removeprefix("Declined: ")
    declined = chosen != decision.text
    text = f"On {day(decision.at)}{sir}, you {'declined' if declined else 'decided'}: “{one_line(chosen, 200)}”"
    text += "" if chosen.endswith((".", "!")) else "."
    if (grounds := grounds_of(decision, hit)) and grounds not in chosen:
        text += f" You said: “{one_line(grounds, 200)}”"
    if passed := [one_line(other, 60).rstrip(".") for other in decision.rejected[:3] if other not in chosen]:
        text += f" You passed over: {'; '.join(passed)}."
    return text


def _who(hit: Hit) -> str:
    if hit.research:
        return hit.who
    return hit.who if hit.speaker or hit.authority is Authority.OPERATOR else _OTHERS.get(hit.authority, "a source")


def _excerpt(question: str, finding: Finding, brief: bool) -> str:
    """The sentence that answers. It keeps the one before if it leans on it, and a reason or a method keeps them all."""
    text, own = finding.quote.text, finding.sentence
    if (_WANTS_MORE.search(question, 4) or question.lower().startswith(("why", "how d"))) and not brief:
        return text
    start = text.find(own)
    before = sentences(text[:start])
    leans = before and (_LEANS.match(own) or len(own) < 30 or text[before[-1].stop - 1] == ":")
    return text[before[-1].start if leans else start : start + len(own)]


def _since(finding: Finding) -> str:
    for standing in finding.standings:
        if later := standing.superseded_by:
            return f" On {day(later.at)} that gave way to: “{one_line(later.text)}”"
        if standing.outdated:
            return " You have since revoked that as a decision."
        if other := standing.disputed_by:
            return f" That is disputed: on {day(other.at)} it was “{one_line(other.text)}”"
        if standing.stale:
            return f" That may be out of date: {standing.stale}."
    return ""
