"""Trains a linear classifier from `label<TAB>text` files, and scores it on the blind test file beside them.

Usage: python -m training.classifiers routes | statements | offers
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report

from helm.home.settings import Models
from helm.memory.sentences import is_question
from helm.memory.statements.extractor import NOT_KINDS
from helm.seats.classifier import Classifier, wording
from helm.seats.encoders import Embedder

ROOT = Path(__file__).parent.parent
WEIGHTS = {
    "routes": ROOT / "helm/frontman/routes.npz",
    "offers": ROOT / "helm/memory/decisions/offers.npz",
    "statements": ROOT / "helm/memory/statements/kinds.npz",
}
MEANING, FORM = 3.0, 7.0  # how much less each embedding's weights are penalised than the wording's


def examples(paths):
    pairs = [line.split("\t") for path in paths for line in path.read_text(encoding="utf-8").splitlines() if line]
    return [label for label, _ in pairs], [text for _, text in pairs]


def statements():
    """A share of the extractor's examples, so that the router has met every way of telling that it has."""
    files = [ROOT / f"training/statements/train-{name}.tsv" for name in ("casual", "developer", "life", "planning")]
    stated = [text for kind, text in zip(*examples(files), strict=True) if kind not in (*NOT_KINDS, "open_question")]
    return [text for text in stated[::3] if not is_question(text) and "remind me" not in text.lower()]


def retyped(labels, texts):
    """Each example also as another typist would have it, so that capitals and closing marks say little of its label."""

    def other(text):
        if text[0].isupper():
            return text.lower().rstrip(".?")
        return text[0].upper() + text[1:] + ("" if text[-1] in ".?!" else "?" if is_question(text) else ".")

    return labels * 2, [*texts, *map(other, texts)]


def train(labels, texts, embedder, path, evening=0.0):
    """With `evening` at 1, every label weighs the same however few examples it has."""
    shares = {label: (len(labels) / len(set(labels)) / count) ** evening for label, count in Counter(labels).items()}
    vectors = np.hstack(embedder.embed_with_form(texts))
    mean, scale = vectors.mean(axis=0), np.repeat([MEANING, FORM], embedder.dimensions)
    counts = Counter(feature for text in texts for feature in wording(text))
    features = {feature: n for n, feature in enumerate(sorted(f for f, count in counts.items() if count > 1))}
    cells = [(row, features[f]) for row, text in enumerate(texts) for f in wording(text) if f in features]
    words = sparse.csr_matrix((np.ones(len(cells)), tuple(zip(*cells, strict=True))), (len(texts), len(features)))
    model = LogisticRegression(C=0.4, max_iter=2000, class_weight=shares).fit(
        sparse.hstack([(vectors - mean) * scale, words]).tocsr(), labels
    )
    dense, worded = np.split(model.coef_.T, [vectors.shape[1]])
    np.savez_compressed(
        path,
        labels=model.classes_,
        features=np.array(list(features)),
        dense=(dense * scale[:, None]).astype(np.float16),
        sparse=worded.astype(np.float16),
        bias=model.intercept_ - (mean * scale) @ dense,
    )


def main(name):
    folder, embedder = ROOT / "training" / name, Embedder(Models().embedder)
    labels, texts = examples(sorted(folder.glob("train*.tsv")))
    if name == "routes":  # many small labels, typed in many ways
        told = statements()
        train(*retyped([*labels, *["tell"] * len(told)], [*texts, *told]), embedder, WEIGHTS[name], evening=0.6)
    else:
        train(labels, texts, embedder, WEIGHTS[name])
    labels, texts = examples([folder / "test.tsv"])
    chances = Classifier(WEIGHTS[name], embedder).chances(texts)
    print(classification_report(labels, [max(chance, key=chance.get) for chance in chances], digits=3))


if __name__ == "__main__":
    main(sys.argv[1])
