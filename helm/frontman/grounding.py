"""Whether the record answers a question, and with which words. Absent beats wrong.

Recall always returns something. The likeliest quotes go to a reader, which points at the answer or refuses a near miss.
`training/reader.py` fits its adapter.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from helm.frontman.quotes import Quote, quotes_from, standings_in
from helm.frontman.subjects import Subjects
from helm.memory.recall.hits import Hit
from helm.memory.recall.standing import Standing
from helm.memory.sentences import Span, sentences
from helm.memory.terms import stems_of
from helm.seats.encoders import Embedder, Pointer
from helm.store.ledger import Reader

WEIGHTS = Path(__file__).with_name("reader.npz")
MOST_QUOTES = 16  # that are embedded
MOST_READ = 7
MOST_CHARACTERS = 1400  # that are read, which is what a turn's time depends on


class Finding(NamedTuple):
    quote: Quote
    span: Span  # of the answer, in the quote
    chance: float
    yes: float
    likeness: float  # the cosine between the question and the quote

    @property
    def answer(self) -> str:
        return self.span.of(self.quote.text).strip(" .,;:!")

    @property
    def sentence(self) -> str:
        """The sentences that hold the answer."""
        held = [s for s in sentences(self.quote.text) if s.start < self.span.stop and self.span.start < s.stop]
        return Span(held[0].start, held[-1].stop).of(self.quote.text) if held else self.quote.text

    @property
    def standings(self) -> list[Standing]:
        ruling, hit = self.quote.ruling, self.quote.hit
        return [s for s in hit.statements if s.id == ruling.id] if ruling else standings_in(hit, self.sentence)

    @property
    def outdated(self) -> Standing | None:
        return next((standing for standing in self.standings if standing.outdated), None)


class Grounding:
    def __init__(self, store: Reader, embedder: Embedder) -> None:
        self._store = store
        self._embedder = embedder
        self._pointer = Pointer(WEIGHTS)

    def read(self, subjects: Subjects, hits: Sequence[Hit], before: str = "") -> list[Finding]:
        """What the reader made of the likeliest quotes, surest first. `before` is what a follow-up follows."""
        quotes, likeness = self._likeliest(f"{before} {subjects.question}".strip(), quotes_from(self._store, hits))
        chosen, pairs, room = [], [], MOST_CHARACTERS
        for quote, alike in zip(quotes, likeness, strict=True):
            if room > 0 and len(pairs) < MOST_READ and (fitted := subjects.fitted_to(quote)):
                question, preface = fitted
                speaker = f"{quote.hit.speaker}: " if quote.hit.speaker else ""
                pairs.append((f"{before} {question}".strip(), f"{speaker}{preface}{quote.lead} {quote.text}".lstrip()))
                chosen.append((quote, alike))
                room -= len(pairs[-1][1])
        found = []
        for (quote, alike), (_, text), pointed in zip(chosen, pairs, self._pointer.point(pairs), strict=True):
            offset = len(text) - len(quote.text)
            if pointed.stop > offset:  # else the answer is in the lead, which is a quote of its own
                span = _whole_words(quote.text, max(pointed.start - offset, 0), pointed.stop - offset)
                found.append(Finding(quote, span, pointed.chance, pointed.yes, alike))
        return sorted(found, key=lambda finding: -finding.chance)

    def _likeliest(self, question: str, quotes: list[Quote]) -> tuple[list[Quote], list[float]]:
        asked = stems_of(question)
        shared = np.array([len(asked & stems_of(q.text)) + len(asked & stems_of(q.setting)) for q in quotes]) / 2
        recalled = 1 / (2 + np.arange(len(quotes)))
        chosen = np.argsort(-(shared + recalled))[:MOST_QUOTES]
        vectors = self._embedder.embed([question, *(f"{quotes[n].lead} {quotes[n].text}" for n in chosen)])
        cosines = vectors[1:] @ vectors[0]
        order = np.argsort(-(cosines + 0.1 * shared[chosen] + 0.2 * recalled[chosen]))
        return [quotes[n] for n in chosen[order]], cosines[order].tolist()


def _whole_words(text: str, start: int, stop: int) -> Span:
    """The reader's tokens can end inside a name or a number."""
    while start and not text[start - 1].isspace() and not text[start].isspace() and text[start - 1] not in '(“"—':
        start -= 1
    while stop < len(text) and not text[stop].isspace() and text[stop] not in ')”"—':
        stop += 1
    return Span(start, stop)
