"""Whether two sentences hold the same view, opposite views, or neither. Opposites embed as close as paraphrases."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from helm.dream.night import Night
from helm.home.locks import yield_to_turns
from helm.memory.entities.names import names_in
from helm.memory.terms import content_words, stem, stems_of

if TYPE_CHECKING:
    from helm.seats.encoders import Embedder, Entailment

RELATIONS = Path(__file__).with_name("likeness.json")
NEAR = 0.3  # the cosine below which two sentences are not worth reading side by side

# Words that say how strongly a view is held, and nothing of what it is about.
_STANCE = stems_of(
    """always never prefer rather like love hate want stop keep use give tell told said really usually every no not only
    dislike avoid aversion strong strongly enjoy interested fan favourite favorite absolutely refuse"""
)


@dataclass(frozen=True, eq=False)
class Wording:
    text: str
    vector: NDArray[np.float32]

    @cached_property
    def subject(self) -> set[str]:
        return stems_of(self.text) - _STANCE

    @cached_property
    def gist(self) -> str:
        """Without its frame, which makes any two dislikes embed alike."""
        return " ".join(word for word in content_words(self.text) if stem(word) in self.subject)

    @cached_property
    def names(self) -> set[str]:
        return {name.key for name in names_in(self.text) if name.plain}


class Likeness(NamedTuple):
    same: float
    opposite: float


class Comparer:
    def __init__(self, night: Night) -> None:
        self._night = night
        self._weights = json.loads(RELATIONS.read_text(encoding="utf-8"))
        self._known: dict[frozenset[str], Likeness] = {}

    def each(self, one: Wording, others: Sequence[Wording]) -> list[Likeness]:
        from helm.seats.encoders import softmax

        keys = [frozenset((one.text, other.text)) for other in others]
        if unread := {k: o for k, o in zip(keys, others, strict=True) if k not in self._known and _comparable(one, o)}:
            yield_to_turns(self._night.store.home)
            rows = features([(one, other) for other in unread.values()], self._night.embedder, self._night.entailment)
            weights = np.array([self._weights[label] for label in ("same", "opposite", "apart")], np.float32)
            chances = softmax(rows @ weights[:, :-1].T + weights[:, -1]).tolist()
            self._known |= {key: Likeness(*row[:2]) for key, row in zip(unread, chances, strict=True)}
        return [self._known.get(key, Likeness(0, 0)) for key in keys]

    def overall(self, one: Wording, others: Sequence[Wording]) -> Likeness:
        """Against the two nearest of several wordings of one view."""
        nearest = sorted(others, key=lambda other: -float(one.vector @ other.vector))[:2]
        found = self.each(one, [other for other in nearest if _comparable(one, other)])
        return Likeness(*np.mean(found, axis=0).tolist()) if found else Likeness(0, 0)


def features(
    pairs: Sequence[tuple[Wording, Wording]], embedder: "Embedder", entailment: "Entailment"
) -> NDArray[np.float32]:
    """The same in either order."""
    read = entailment.chances([(a.text, b.text) for pair in pairs for a, b in (pair, pair[::-1])])
    odds = np.log(read.clip(1e-4)).reshape(len(pairs), 2, 3)
    odds = (odds[..., :2] - odds[..., 2:]) / 5
    alike = [
        (float(a.vector @ b.vector), len(shared) / max(1, min(len(a.subject), len(b.subject))), bool(shared))
        for a, b in pairs
        for shared in [a.subject & b.subject]
    ]
    gists = list({wording.gist for pair in pairs for wording in pair})
    vectors = dict(zip(gists, embedder.embed(gists), strict=True))
    about = [vectors[a.gist] @ vectors[b.gist] for a, b in pairs]
    return np.column_stack([alike, about, odds.max(axis=1), odds.min(axis=1)]).astype(np.float32)


def _comparable(one: Wording, other: Wording) -> bool:
    """What is said of one person or tool is no evidence about another."""
    others = one.names and other.names and not one.names & other.names
    return float(one.vector @ other.vector) >= NEAR and not others
