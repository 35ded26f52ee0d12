"""Whether something was decided. Only the operator's own words make it so; the rest was at most proposed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from helm.frontman.answers import Answer, ruled, said
from helm.frontman.grounding import SURE, Finding
from helm.frontman.inquiry import Inquiry
from helm.memory.decisions.rulings import Decision, decisions_where
from helm.memory.echoes import part
from helm.memory.recall.hits import Hit
from helm.memory.terms import stems_of
from helm.store.events import Authority
from helm.store.ledger import Reader, listed

PLAINLY = 0.9  # the reader's yes, for words that were not banked as a decision
ALIKE = 0.55  # the cosine from which a quote that shares only a name with the question may still answer it
ON_THE_MATTER = 0.45  # the cosine from which a quote that answers nothing is still worth showing

_REOPENS = re.compile(
    r"\b(?:should(?:n['’]t)? (?:I|we)|(?:I|we) (?:should|could|might)|maybe|perhaps|what if|why (?:not|don['’]t)|(?:how|what) about"
    r"|thinking (?:of|about)|tempted|wonder\w*|reconsider\w*|revisit\w*|worth)\b",
    re.IGNORECASE,
)
_JOKES = re.compile(r"\b(?:(?:ha){2,}|lol|jk|kidding|joking|if|one more)\b", re.IGNORECASE)
_DECIDING = stems_of("decide decision settle agree sign go choose chose pick final actually")
_EMPTY = stems_of("use using go going move moving switch try just keep make get new back instead let")

READ_OF_A_PROMPT = 4000  # characters
MOST_RULINGS = 3
LONGEST_NAME = 4  # words of a rejected thing that one of its names can stand for
_STEERS = re.compile(
    r"\b(?:(?:switch|swap|migrat|replac|convert|ditch|adopt|introduc|rewrit|revert)\w*|instead|rather than|get rid of"
    r"|(?:move|port|change|go)\b.{0,60}?\b(?:to|off|with)|(?:stop|start) \w+ing|let['’]?s (?:use|try|go|drop)"
    r"|why (?:did|do|are|is)|(?:did|have) (?:we|I)|(?:can|could|shall) we|remind me)\b",
    re.IGNORECASE,
)
_TAKES_UP = re.compile(r"\b(?:use|add|install|set up|bring in|pull in|try)\b", re.IGNORECASE)
_FORBIDS = re.compile(r"\b(?:never|no|not|don['’]t|won['’]t|declined)\b", re.IGNORECASE)
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+")
_PASTED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")
_FILLER = _EMPTY | _DECIDING | stems_of("never no not won one only always stay stick rather add now need want")


class _Matter(NamedTuple):
    decision: Decision
    stems: set[str]  # without those of its reason
    names: set[str]
    rejected: list[set[str]]
    forbids: bool


class Docket:
    """Decisions in force, to hold a coding prompt against. Merely working on what was decided reopens nothing."""

    def __init__(self, rulings: Sequence[Decision]) -> None:
        self._matters = [_matter(decision) for decision in reversed(rulings)]

    def touched_by(self, prompt: str) -> list[Decision]:
        """The closest first, and among equals the latest."""
        typed = _PASTED.sub("\n", part(prompt).rest)[:READ_OF_A_PROMPT]
        closeness: dict[int, int] = {}
        for sentence in _SENTENCE_END.split(typed):
            stems, takes_up = stems_of(sentence) - _FILLER, bool(_TAKES_UP.search(sentence))
            steers = may_reopen(sentence) or bool(_STEERS.search(sentence))
            for n, matter in enumerate(self._matters if stems else ()):
                if (shared := stems & matter.stems) and _touches(matter, stems, steers, takes_up):
                    closeness[n] = max(closeness.get(n, 0), len(shared))
        closest = sorted(closeness, key=lambda n: (-closeness[n], n))
        return [self._matters[n].decision for n in closest[:MOST_RULINGS]]


def _matter(decision: Decision) -> _Matter:
    text = decision.text.replace(decision.reason or "", "")
    rejected = [stems for other in decision.rejected if (stems := stems_of(other) - _FILLER)]
    stems = (stems_of(f"{text} {decision.matter or ''}") - _FILLER).union(*rejected)
    names = stems_of(" ".join(_NAME.findall(text))) & stems
    return _Matter(decision, stems, names, rejected, not rejected and bool(_FORBIDS.search(text)))


def _touches(matter: _Matter, stems: set[str], steers: bool, takes_up: bool) -> bool:
    shared = stems & matter.stems
    for other in matter.rejected:
        named = other <= stems or (len(other) <= LONGEST_NAME and other & matter.names & stems)
        if named and (steers or takes_up or shared - other):
            return True
    if matter.forbids and len(shared) >= max(2, len(matter.stems) / 2):
        return True
    if not steers:
        return False
    return len(shared) >= max(2, min(len(stems), len(matter.stems)) / 3) or bool(
        shared & matter.names and len(stems) <= 4
    )


def whether(inquiry: Inquiry, sir: str) -> Answer:
    asked = stems_of(inquiry.question) - inquiry.subjects.names - _DECIDING
    asked -= stems_of(" ".join(word for word in inquiry.question.split() if word[0].isupper()))
    findings = [f for f in inquiry.findings if not asked or asked & stems_of(f.quote.setting) or _paraphrases(f)]
    own = [f for f in findings if f.quote.hit.authority is Authority.OPERATOR and f.chance >= SURE]
    # Musing on a matter, before or after, does not unsettle it.
    if finding := max(
        own, key=lambda f: (bool(_statuses(f) & {"in_force"}), f.chance > 0.9, f.quote.hit.at), default=None
    ):
        statuses, hit, yes = _statuses(finding), finding.quote.hit, finding.yes >= 0.5
        told = ruled(finding.quote.ruling, hit, "") if finding.quote.ruling else said(hit, finding.quote.text, "")
        if yes and finding.outdated:
            return Answer(f"Not any longer{sir}. {told} That no longer stands.", "answer", (hit,), False)
        if yes and ("in_force" in statuses or _plainly(finding)):
            return Answer(f"Yes{sir}. {told}", "answer", (hit,), True)
        if yes:
            return Answer(f"I cannot call it settled{sir}. {told}", "answer", (hit,), False)
        return Answer(
            f"No{sir}{'' if statuses & {'in_force'} else ', nothing was settled on that'}. {told}",
            "answer",
            (hit,),
            False,
        )
    near = [f for f in findings if f.chance >= SURE or f.likeness >= ON_THE_MATTER]
    for finding in sorted(near, key=lambda f: -f.likeness):
        hit = finding.quote.hit
        for standing in (s for s in hit.statements if s.kind == "proposal" and s.text in finding.sentence):
            return Answer(f"No{sir}, that was only a proposal. {said(hit, standing.text, '')}", "answer", (hit,), False)
    return Answer(f"I have no record of deciding that{sir}.", "abstain", decided=False)


def may_reopen(text: str) -> bool:
    return bool(_REOPENS.search(text))


def reopened(store: Reader, text: str, hits: Sequence[Hit], sir: str) -> Answer | None:
    """The ruling in force that chose or passed over what the text now floats."""
    standing = listed(s.id for hit in hits for s in hit.statements if s.status == "in_force")
    floated = stems_of(_REOPENS.sub(" ", text)) - _EMPTY
    rulings = decisions_where(store, "id IN (SELECT value FROM json_each(?))", standing)
    best = max(rulings, key=lambda decision: _bearing(decision, floated), default=None)
    if best is None or _bearing(best, floated) < max(2, len(floated) / 2):
        return None
    evidence = tuple(hit for hit in hits if hit.id == best.message)
    return Answer(f"You have ruled on that{sir}. {ruled(best, evidence[0], '')}", "answer", evidence)


def _bearing(decision: Decision, floated: set[str]) -> int:
    """Naming what was rejected counts double."""
    rejected = stems_of(" ".join(decision.rejected))
    return len(floated & (stems_of(f"{decision.text} {decision.matter or ''}") | rejected)) + bool(floated & rejected)


def _paraphrases(finding: Finding) -> bool:
    return finding.likeness >= ALIKE and finding.chance >= 0.97


def _plainly(finding: Finding) -> bool:
    """Words that were not banked as a decision count only if they are sure, in earnest and without a condition."""
    return finding.yes >= PLAINLY and not finding.quote.ruling and not _JOKES.search(finding.quote.text)


def _statuses(finding: Finding) -> set[str]:
    hit, quote = finding.quote.hit, finding.quote
    return {
        s.status
        for s in (finding.standings if quote.ruling else hit.statements)
        if quote.ruling or s.text in quote.text
    }
