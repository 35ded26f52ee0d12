"""Whether the record answers a question, and with which words. Absent beats wrong.

Recall always returns something. The likeliest quotes go to a reader, which points at the answer or refuses a near miss.
`training/reader.py` fits its adapter.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from helm.frontman.quotes import Quote, standings_in
from helm.frontman.subjects import Subjects
from helm.memory.recall.standing import Standing
from helm.memory.sentences import Span, sentences
from helm.memory.terms import stems_of
from helm.seats.encoders import Embedder, Pointer
from helm.store.events import VOICES

WEIGHTS = Path(__file__).with_name("reader.npz")
SURE = 0.7  # the reader's chance, from which a quote is an answer
MOST_QUOTES = 12  # that are embedded
PLAIN = 0.98  # and from which the reader need look no further
MOST_READ = 6
AT_ONCE = 2  # one on each core
MOST_CHARACTERS = 800  # that are read, which is what a turn's time depends on
FAR = 0.3  # how much less alike than the likeliest a quote may be, and still be read


class Finding(NamedTuple):
    quote: Quote
    span: Span  # of the answer, in the quote
    chance: float
    sureness: float  # that these are the very words
    yes: float
    likeness: float  # the cosine between the question and the quote
    through: Quote | None = None  # another quote, without which this one would not answer

    @property
    def answer(self) -> str:
        return self.span.of(self.quote.text).strip(" \n.,;:!")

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


class _Shown(NamedTuple):
    question: str
    before: str
    quote: Quote
    likeness: float = 0

    @property
    def text(self) -> str:
        return f"{self.before.rstrip()} {self.quote.text}".lstrip()


class Grounding:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._pointer = Pointer(WEIGHTS)
        self._pointer.point([("warm " * 20, "warm " * 60)] * AT_ONCE)

    def read(self, subjects: Subjects, likeliest: Sequence[tuple[Quote, float]], before: str) -> list[Finding]:
        """What the reader made of the likeliest quotes, surest first. `before` is what a follow-up follows."""
        shown, room = list[_Shown](), MOST_CHARACTERS
        for quote, alike in likeliest:
            if len(shown) == MOST_READ or (shown and alike < shown[0].likeness - FAR):
                break
            if fitted := subjects.fitted_to(quote):
                question, preface = fitted
                speaker = f"{quote.hit.speaker}: " if quote.hit.speaker else ""
                one = _Shown(f"{before} {question}".strip(), f"{speaker}{preface}{quote.lead}", quote, alike)
                if len(shown) < AT_ONCE or len(one.text) <= room:
                    shown.append(one)
                    room -= len(one.text)
        found, rest = self._point(shown[:AT_ONCE]), shown[AT_ONCE:]
        plain = next(
            (finding for finding in found if finding.chance >= PLAIN and finding.quote.hit.authority in VOICES), None
        )
        if plain and not any(named.candidates[1:] for named in subjects.named):  # only a later word could matter now
            rest = [one for one in rest if one.quote.hit.at > plain.quote.hit.at][:AT_ONCE]
        return sorted([*found, *self._point(rest)], key=lambda finding: -finding.chance)

    def read_after(self, question: str, first: Quote, quotes: Sequence[Quote]) -> list[Finding]:
        """Those quotes that hold the answer once they are read after the first: it was updated, or it names someone."""
        found = self._point([_Shown(question, f"{first.lead} {first.text}", quote) for quote in quotes])
        return [
            finding._replace(through=first) for finding in found if finding.chance >= SURE and finding.sureness >= 0.5
        ]

    def likeliest(self, text: str, quotes: Sequence[Quote]) -> list[tuple[Quote, float]]:
        """With their cosines. The quotes come in the order of recall, which counts for a little."""
        if not quotes:
            return []
        asked = stems_of(text)
        shared = np.array([len(asked & stems_of(q.text)) + len(asked & stems_of(q.setting)) for q in quotes]) / 2
        recalled = 1 / (2 + np.arange(len(quotes)))
        chosen = np.argsort(-(shared + recalled))[:MOST_QUOTES]
        vectors = self._embedder.embed([text, *(f"{quotes[n].lead} {quotes[n].text}" for n in chosen)])
        cosines = vectors[1:] @ vectors[0]
        order = np.argsort(-(cosines + 0.1 * shared[chosen] + 0.2 * recalled[chosen]))
        return [(quotes[chosen[n]], float(cosines[n])) for n in order]

    def _point(self, shown: Sequence[_Shown]) -> list[Finding]:
        """Leaves out those whose answer lies before the quote."""
        found = []
        for one, pointed in zip(shown, self._pointer.point([(one.question, one.text) for one in shown]), strict=True):
            start, stop = (at - len(one.text) + len(one.quote.text) for at in (pointed.start, pointed.stop))
            if start >= -1 and stop > 0:  # a token begins with its space
                span = _whole_words(one.quote.text, max(start, 0), stop)
                found.append(Finding(one.quote, span, pointed.chance, pointed.sureness, pointed.yes, one.likeness))
        return found


def _whole_words(text: str, start: int, stop: int) -> Span:
    """The reader's tokens can end inside a name or a number."""
    while start and not text[start - 1].isspace() and not text[start].isspace() and text[start - 1] not in '(“"—':
        start -= 1
    while stop < len(text) and not text[stop].isspace() and text[stop] not in ')”"—':
        stop += 1
    return Span(start, stop)
