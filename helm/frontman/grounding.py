"""Whether the record answers a question, and with which words. Absent beats wrong.

Recall always returns something. A quote becomes an answer only if it covers the subject and the attribute that were
asked about, as judged by a small model over the signals below. `training/grounding.py` fits its weights.
"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from helm.memory.hits import Hit
from helm.memory.sentences import Span, is_question, sentences
from helm.memory.terms import content_words, stem, words_of
from helm.seats.encoders import Embedder, Reranker

WEIGHTS = Path(__file__).with_name("grounding.json")
LONGEST_QUOTE = 320  # characters
MOST_QUOTES = 24  # that are embedded
RERANKED = 8
MOST_WORDS = 16  # of a question

# Words of one set name things that are alike to an embedder, and never each other: a sister is not a brother.
_RIVALS = [
    "mother/mum/mom father/dad sister brother wife husband son daughter aunt uncle niece nephew cousin "
    "grandmother/grandma/gran grandfather/grandpa/grandad grandson granddaughter girlfriend boyfriend",
    "monday tuesday wednesday thursday friday saturday sunday",
    "january february march april june july august september october november december",
]
_RIVAL = {
    stem(word): (n, m)
    for n, row in enumerate(_RIVALS)
    for m, same in enumerate(row.split())
    for word in same.split("/")
}
_WANTS_NUMBER = re.compile(r"\b(?:how (?:much|many|old|long|big)|number|price|cost|rate|port|version|code)\b", re.I)
_WANTS_TIME = re.compile(r"^when\b|\b(?:what|which) (?:time|day|date|year|month)\b", re.I)
_HAS_NUMBER = re.compile(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty)\b", re.I
)
_HAS_TIME = re.compile(
    r"\d|days?\b|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|week|month|year|morn|to[mn])", re.I
)


class Quote(NamedTuple):
    hit: Hit
    text: str


class Grounds(NamedTuple):
    quote: Quote
    confidence: float


class Grounding:
    def __init__(self, embedder: Embedder, reranker: Reranker) -> None:
        self._embedder = embedder
        self._reranker = reranker
        self._word_vector = lru_cache(4096)(lambda word: embedder.embed([word])[0])

    def best(self, question: str, hits: Sequence[Hit]) -> Grounds | None:
        """The quote that answers the question, if one does."""
        quotes, signals = self.weigh(question, hits)
        if not quotes:
            return None
        weights = _weights()
        chances = 1 / (1 + np.exp(-(signals @ weights["signals"] + weights["bias"])))
        if chances.max() < weights["threshold"]:
            return None
        return Grounds(quotes[int(chances.argmax())], float(chances.max()))

    def weigh(self, question: str, hits: Sequence[Hit]) -> tuple[list[Quote], NDArray[np.float64]]:
        """The likeliest quotes among the hits, and a row of signals for each."""
        asked = {stem(word) for word in content_words(question)}
        quotes = [Quote(hit, text) for hit in hits if not hit.asks for text in _quotable(hit.text)]
        if not quotes:
            return [], np.zeros((0, 0))
        shared = np.array([len(asked & _stems(quote.text)) for quote in quotes])
        chosen = np.argsort(-shared, kind="stable")[:MOST_QUOTES]
        vectors = self._embedder.embed([question, *(quotes[n].text for n in chosen)])
        cosines = vectors[1:] @ vectors[0]
        kept = np.argsort(-(cosines + 0.1 * shared[chosen]))[:RERANKED]
        quotes = [quotes[n] for n in chosen[kept]]
        logits = self._reranker.score(question, [quote.text for quote in quotes])
        rows = [
            (logit / 5, (logit - logits.max()) / 5, cosine, cosine - cosines.max(), *self._coverage(question, quote))
            for quote, logit, cosine in zip(quotes, logits, cosines[kept], strict=True)
        ]
        return quotes, np.array(rows, np.float64)

    def _coverage(self, question: str, quote: Quote) -> tuple[float, ...]:
        """What of the question the quote, with the passage around it, leaves unaccounted for."""
        asked = content_words(question)[:MOST_WORDS]
        near, present = _stems(quote.text), _stems(f"{quote.hit.speaker or ''} {quote.hit.text}")
        missing = [word for word in asked if stem(word) not in present]
        spare = [word for word in content_words(quote.text) if stem(word) not in set(map(stem, asked))][:32]
        likeness = [1.0]
        if missing and spare:
            likeness = (self._vectors(missing) @ self._vectors(spare).T).max(axis=1).tolist()
        names = {word.lower() for word in words_of(question)[1:] if not word.islower()}
        owners = {word.lower() for word in re.findall(r"\b(?:my|our) (\w+)(?:['’]s\b|\W*$)", question, re.I)}
        theirs = {_RIVAL[word] for word in present & _RIVAL.keys()}
        rivals = {_RIVAL[stem(word)] for word in missing if stem(word) in _RIVAL} - theirs
        lacks_number = _WANTS_NUMBER.search(question) and not _HAS_NUMBER.search(quote.text)
        lacks_time = _WANTS_TIME.search(question) and not _HAS_TIME.search(quote.text)
        return (
            sum(stem(word) in near for word in asked) / max(len(asked), 1),
            len(missing) / max(len(asked), 1),
            not missing,
            min(likeness),
            min(2.0, sum(1 - alike for alike in likeness)),
            bool(names.intersection(missing)),
            bool(names.intersection(asked).difference(missing)),
            max((1 - alike for word, alike in zip(missing, likeness, strict=False) if word in owners), default=0),
            bool(rivals),
            bool(lacks_number or lacks_time),
        )

    def _vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        return np.array([self._word_vector(word) for word in words])

    def forget(self) -> None:
        self._word_vector.cache_clear()


def _stems(text: str) -> set[str]:
    return {stem(word) for word in content_words(text)}


def _quotable(text: str) -> Iterator[str]:
    """Runs of whole sentences, none of them a question. A short passage is quoted whole."""
    run: Span | None = None
    for sentence in sentences(text):
        asks = is_question(sentence.of(text))
        if run and (asks or sentence.stop - run.start > LONGEST_QUOTE):
            yield run.of(text)
            run = None
        if not asks:
            run = Span(run.start if run else sentence.start, sentence.stop)
    if run:
        yield run.of(text)


@lru_cache
def _weights() -> dict[str, NDArray[np.float64]]:
    return {name: np.array(value) for name, value in json.loads(WEIGHTS.read_bytes()).items()}
