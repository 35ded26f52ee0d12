"""Whether the record answers a question, and with which words. Absent beats wrong.

Recall always returns something. A quote becomes an answer only if it covers the subject and the attribute that were
asked about, as judged by a small model over the signals below. `training/grounding.py` fits its weights.
"""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from helm.frontman.quotes import Quote, has_the_shape, quotes_in, without_shape
from helm.memory.recall.hits import Hit
from helm.memory.terms import content_words, stem, stems_of, words_of
from helm.memory.words import Words
from helm.seats.encoders import Embedder, Reranker
from helm.store.ledger import Reader

WEIGHTS = Path(__file__).with_name("grounding.json")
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


class Grounding:
    def __init__(self, store: Reader, embedder: Embedder, reranker: Reranker) -> None:
        self._store = store
        self._embedder = embedder
        self._reranker = reranker
        self._word_vector = lru_cache(4096)(lambda word: embedder.embed([word])[0])

    def best(self, question: str, hits: Sequence[Hit]) -> Quote | None:
        """The quote that answers the question, if one does."""
        quotes, signals = self.weigh(question, hits)
        if not quotes:
            return None
        weights = _weights()
        chances = 1 / (1 + np.exp(-(signals @ weights["signals"] + weights["bias"])))
        chances[signals[:, -1] > 0] = 0
        if chances.max() < weights["threshold"]:
            return None
        return quotes[int(chances.argmax())]

    def weigh(self, question: str, hits: Sequence[Hit]) -> tuple[list[Quote], NDArray[np.float64]]:
        """The likeliest quotes among the hits, and a row of signals for each."""
        asked = stems_of(question)
        found = self._store.events_named(Words, (hit.id for hit in hits))
        messages = {event.id: event.payload.text for event in found}
        quotes = [quote for hit in hits if hit.id in messages for quote in quotes_in(hit, messages[hit.id])]
        if not quotes:
            return [], np.zeros((0, 0))
        shaped = np.array([has_the_shape(question, quote.text) for quote in quotes])
        shared = np.array([len(asked & stems_of(q.text)) + len(asked & stems_of(q.setting)) for q in quotes]) / 2
        chosen = np.argsort(-(shared + 2 * shaped), kind="stable")[:MOST_QUOTES]
        texts = [f"{quotes[n].lead} {quotes[n].text}".lstrip() for n in chosen]
        vectors = self._embedder.embed([question, *texts])
        cosines = vectors[1:] @ vectors[0] - 0.2 * ~shaped[chosen]
        kept = np.argsort(-(cosines + 0.1 * shared[chosen]))[:RERANKED]
        quotes = [quotes[n] for n in chosen[kept]]
        logits = self._reranker.score(question, [texts[n] for n in kept])
        rows = [
            (logit / 5, (logit - logits.max()) / 5, cosine, cosine - cosines.max(), *self._coverage(question, quote))
            for quote, logit, cosine in zip(quotes, logits, cosines[kept], strict=True)
        ]
        return quotes, np.array(rows, np.float64)

    def _coverage(self, question: str, quote: Quote) -> tuple[float, ...]:
        """What of the question the quote, with the passage around it, leaves unaccounted for."""
        asked = content_words(without_shape(question, quote.text))[:MOST_WORDS]
        near, present = stems_of(quote.text), stems_of(f"{quote.hit.speaker or ''} {quote.setting}")
        missing = [word for word in asked if not _among(stem(word), present)]
        roots = set(map(stem, asked))
        spare = [word for word in content_words(quote.text) if stem(word) not in roots][:32]
        likeness = [1.0]
        if missing and spare:
            likeness = (self._vectors(missing) @ self._vectors(spare).T).max(axis=1).tolist()
        written = words_of(question)[1:]
        names = {word.lower() for word in written if not word.islower()} if any(map(str.islower, written)) else set()
        owners = {word.lower() for word in re.findall(r"\b(?:my|our) (\w+)(?:['’]s\b|\W*$)", question, re.I)}
        theirs = {_RIVAL[word] for word in present & _RIVAL.keys()}
        rivals = {_RIVAL[stem(word)] for word in missing if stem(word) in _RIVAL} - theirs
        return (
            sum(_among(stem(word), near) for word in asked) / max(len(asked), 1),
            len(missing) / max(len(asked), 1),
            not missing,
            min(likeness),
            min(2.0, sum(1 - alike for alike in likeness)),
            bool(names.intersection(asked).difference(missing)),
            max((1 - alike for word, alike in zip(missing, likeness, strict=False) if word in owners), default=0),
            not has_the_shape(question, quote.text),
            bool(rivals or names.intersection(missing)),  # about someone or something else, whatever the rest say
        )

    def drop_cache(self) -> None:
        self._word_vector.cache_clear()

    def _vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        return np.array([self._word_vector(word) for word in words])


def _among(root: str, roots: set[str]) -> bool:
    """A stemmer leaves "recover" and "recovery" apart."""
    alike = (other for other in roots if other.startswith(root) or root.startswith(other))
    return any(
        other == root or (min(len(other), len(root)) >= 5 and other.endswith("i") != root.endswith("i"))
        for other in alike
    )


@lru_cache
def _weights() -> dict[str, NDArray[np.float64]]:
    return {name: np.array(value) for name, value in json.loads(WEIGHTS.read_bytes()).items()}
