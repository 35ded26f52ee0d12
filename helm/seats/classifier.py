"""Small linear classifiers over a sentence's embedding and its wording. `training/` makes their weights."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from helm.seats.encoders import Embedder, softmax

_TOKEN = re.compile(r"[^\W_]+(?:'[a-z]+)?|[?!:\"`$%]")
_GRAMMAR = frozenset(
    """all always and are but can could did does for from had has have her him his how just let never not now only our
    she should that the them then they this was were what when will with would you your""".split()  # noqa: SIM905
)


def wording(text: str) -> set[str]:
    """An embedding blurs just what tells a question from a statement: small words, their order, and punctuation."""
    written = _TOKEN.findall(text[:600].replace("’", "'"))
    words = ["^", *("0" if word[0].isdigit() else word.lower() for word in written), "$$"]
    named = any(word[0].isupper() and word[1:].islower() and "'" not in word[:2] for word in written[1:])
    shape = [f"#{min(len(written), 32).bit_length()}", " ".join(words[:3]), *(["#named"] if named else [])]
    bones = [word if word in _GRAMMAR or len(word) < 3 or "'" in word else _ending(word) for word in words]
    skeleton = map("|".join, zip(bones, bones[1:], bones[2:], strict=False))
    return {*words[1:-1], *map(" ".join, pairwise(words)), *shape, *skeleton}


def _ending(word: str) -> str:
    return next((f"-{ending}" for ending in ("ed", "ing", "ly") if word.endswith(ending)), "-")


class Classifier:
    def __init__(self, path: Path, embedder: Embedder) -> None:
        """The embedder is the default one, which the weights were fitted to."""
        self._embedder = embedder
        with np.load(path) as saved:
            self.labels: list[str] = saved["labels"].tolist()
            self._known = {feature: n for n, feature in enumerate(saved["features"].tolist())}
            self._dense, self._sparse, self._bias = (saved[k].astype(np.float32) for k in ("dense", "sparse", "bias"))

    def chances(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """For each text, the probability of each label."""
        return self.chances_given(texts, *self._embedder.embed_with_form(texts))

    def chances_given(
        self, texts: Sequence[str], vectors: NDArray[np.float32], forms: NDArray[np.float32]
    ) -> list[dict[str, float]]:
        """The same, for a caller that has already embedded the texts."""
        logits = np.hstack([vectors, forms]) @ self._dense + self._bias
        for row, text in zip(logits, texts, strict=True):
            row += self._sparse[sorted(self._known[f] for f in wording(text) if f in self._known)].sum(axis=0)
        return [dict(zip(self.labels, row, strict=True)) for row in softmax(logits).tolist()]
