"""Following one question through the record: to what answers it, to any later change, or across two facts."""

import re
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from helm.frontman.grounding import SURE, Finding, Grounding
from helm.frontman.quotes import Quote, quotes_from
from helm.frontman.subjects import Subjects
from helm.frontman.threads import Reading
from helm.memory.entities.names import names_in
from helm.memory.recall.hits import Hit, Query
from helm.memory.recall.search import Recall
from helm.memory.terms import stems_of
from helm.memory.truth.claims import claim_of, tokens_of
from helm.store.events import VOICES

SECOND_HAND = 0.15  # taken off the chance of what an assistant or a document said
FOLLOWED = 2  # quotes that are read after the first
AS_PLAINLY = 0.9
JOINED = 0.99  # how sure the reader must be of an answer that takes two facts

OF_THE_PAST = re.compile(
    r"\b(?:original(?:ly)?|previous(?:ly)?|used to|at first|initial(?:ly)?|former(?:ly)?|(?:my|our|the) old|before\W*$)",
    re.IGNORECASE,
)
_OF_A_REASON = re.compile(r"\b(?:why|reason\w*)\b", re.IGNORECASE)  # which no later word changes


class Found(NamedTuple):
    finding: Finding
    replaced: list[Finding]  # earlier answers to the same question


class Inquiry:
    def __init__(
        self, recall: Recall, grounding: Grounding, reading: Reading, project: str | None, besides: str
    ) -> None:
        """`besides` is a message that is no evidence: the question's own."""
        self._recall, self._grounding, self._project, self._besides = recall, grounding, project, besides
        self._before, self._asked = reading.before, f"{reading.before} {reading.question}".strip()
        self.question = reading.question
        self.subjects = Subjects(recall.store, reading.question, project)

    @cached_property
    def hits(self) -> list[Hit]:
        return self._search(self._asked)

    @cached_property
    def findings(self) -> list[Finding]:
        return self._grounding.read(self.subjects, self._likeliest, self._before)

    @property
    def nearness(self) -> float:
        return max((likeness for _, likeness in self._likeliest), default=0)

    def answer(self) -> Found | None:
        sure = [finding for finding in self.findings if finding.chance >= SURE]
        if not sure:
            return Found(joined, []) if (joined := self._joined()) else None
        best = max(sure, key=lambda finding: finding.chance - SECOND_HAND * (finding.quote.hit.authority not in VOICES))
        if OF_THE_PAST.search(self.question) or _OF_A_REASON.search(self.question):
            return Found(best, [])
        best = max(
            (finding for finding in sure if _restates(finding, best)), key=lambda f: f.quote.hit.at, default=best
        )
        updates = [later for later in self._updates_of(best) if _differ(later, best)]
        best = max([best, *updates], key=lambda finding: finding.quote.hit.at)
        return Found(best, [old for old in sure if old.quote.hit.at < best.quote.hit.at and _differ(old, best)])

    @cached_property
    def _likeliest(self) -> list[tuple[Quote, float]]:
        return self._grounding.likeliest(self._asked, quotes_from(self._recall.store, self.hits))

    def _updates_of(self, old: Finding) -> list[Finding]:
        """A change often names only the old value, or only part of the thing, so it is looked for by those too."""
        hit, matter = old.quote.hit, f"{self._asked} {old.sentence}"
        successors = {standing.superseded_by.id for standing in old.standings if standing.superseded_by}
        telling = stems_of(matter) - self.subjects.names
        answering = [finding.quote for finding in self.findings if finding.chance >= SURE]
        later = [
            quote
            for quote in quotes_from(self._recall.store, self._search(matter, since=hit.at))
            if quote.hit.authority in VOICES and (quote.hit.speaker == hit.speaker or hit.authority not in VOICES)
            if quote.hit.id in successors or (claim_of(quote.text).changes and stems_of(quote.text) & telling)
            if not self.subjects.excludes(quote)
        ]
        likeliest = [quote for quote, _ in self._grounding.likeliest(matter, later)]
        unread = {
            (q.hit.id, q.text): q for q in (*answering, *likeliest) if q.hit.at > hit.at and q.hit.authority in VOICES
        }
        ranked = sorted(unread.values(), key=lambda quote: quote.hit.id not in successors)[:FOLLOWED]
        known = [finding for finding in self.findings if finding.quote.hit.id in successors and finding.chance >= SURE]
        return known or self._grounding.read_after(self._asked, old.quote, ranked)

    def _joined(self) -> Finding | None:
        """The question describes someone, one quote names them, and another speaks of them by that name."""
        if self._before or not self.findings:
            return None
        first = max(self.findings, key=lambda finding: finding.likeness).quote
        asked = stems_of(self.question)
        names = [name.span.of(first.text) for name in names_in(first.text) if name.plain]
        if not (names := [name for name in names if not stems_of(name) & asked][:3]):
            return None
        naming = [
            quote
            for quote in quotes_from(self._recall.store, self._search(" ".join([self.question, *names])))
            if quote.hit.id != first.hit.id and stems_of(quote.text) & stems_of(" ".join(names))
        ]
        likeliest = [quote for quote, _ in self._grounding.likeliest(self.question, naming)[:FOLLOWED]]
        found = [f for f in self._grounding.read_after(self.question, first, likeliest) if f.chance >= JOINED]
        return max(found, key=lambda finding: finding.chance, default=None)

    def _search(self, text: str, since: datetime | None = None) -> list[Hit]:
        hits = self._recall.search(Query(text, project=self._project, evidence_only=True, since=since))
        return [hit for hit in hits if hit.id != self._besides]


def _restates(later: Finding, best: Finding) -> bool:
    """The same speaker gives a value of the same sort, which answers as plainly. No word need say that it changed."""
    ours, theirs = later.quote.hit, best.quote.hit
    same_sort = claim_of(later.answer).values.keys() & claim_of(best.answer).values.keys()
    return (
        later.chance >= AS_PLAINLY
        and bool(same_sort)
        and (ours.authority, ours.speaker) == (theirs.authority, theirs.speaker)
    )


def _differ(one: Finding, other: Finding) -> bool:
    ours, theirs = tokens_of(one.answer), tokens_of(other.answer)
    return not (ours <= theirs or theirs <= ours)
