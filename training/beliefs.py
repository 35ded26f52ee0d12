"""Trains the models of belief formation, and scores the first two on views that they were not trained on.

Usage: python -m training.beliefs
"""

import json
import random
from itertools import combinations, product
from tempfile import NamedTemporaryFile

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report
from sklearn.model_selection import GroupKFold, cross_val_predict

from helm.dream import leanings, reserving
from helm.dream.likeness import NEAR, RELATIONS, Wording, features
from helm.home.settings import Models
from helm.seats.classifier import Classifier
from helm.seats.encoders import Embedder, Entailment
from training.classifiers import ROOT, examples, train

FOLDER = ROOT / "training/beliefs"
BORROWED = 1200  # sentences of the statement classifier's that are no evidence of anything lasting


def views():
    for line in (FOLDER / "views.txt").read_text(encoding="utf-8").splitlines()[1:]:
        kind, _, rest = line.partition("\t")
        same, _, opposite = rest.partition(" <> ")
        yield kind, same.split(" | "), opposite.split(" | ") if opposite else []


def train_kinds(embedder):
    own = [(kind, text, n) for n, (kind, same, _) in enumerate(views()) for text in same]
    own += [
        ("preference", text, n)
        for n, (kind, _, others) in enumerate(views())
        for text in others
        if kind in ("preference", "correction")
    ]
    own += [("habit", text, n) for n, (kind, _, others) in enumerate(views()) for text in others if kind == "habit"]
    own += [("none", text, n) for n, text in enumerate((FOLDER / "passing.txt").read_text("utf-8").splitlines())]
    banked = list(zip(*examples(sorted((ROOT / "training/statements").glob("train*.tsv"))), strict=True))
    rest = [text for kind, text in banked if kind not in ("preference", "constraint", "decision", "failed_approach")]
    borrowed = [("none", text) for text in random.Random(0).sample(rest, BORROWED)]
    borrowed += [("preference", text) for kind, text in banked if kind == "preference"]

    def fit(rows, path):
        train(*zip(*[row[:2] for row in rows + rows], *borrowed, strict=True), embedder, path)

    held = [row for row in own if row[2] % 4 == 0]
    with NamedTemporaryFile(suffix=".npz") as trial:
        fit([row for row in own if row[2] % 4], trial.name)
        chances = Classifier(trial.name, embedder).chances([row[1] for row in held])
    print(classification_report([row[0] != "none" for row in held], [c["none"] < 0.5 for c in chances]))
    fit(own, leanings.WEIGHTS)


def train_relations(embedder):
    known = list(views())
    texts = [text for _, same, opposite in known for text in same + opposite]
    said = {text: Wording(text, vector) for text, vector in zip(texts, embedder.embed(texts), strict=True)}
    pairs = [(a, b, "same", n) for n, (_, same, _) in enumerate(known) for a, b in combinations(same, 2)]
    pairs += [(a, b, "opposite", n) for n, (_, same, others) in enumerate(known) for a, b in product(same, others)]
    for (n, one), (_, other) in combinations(enumerate(known), 2):
        pairs += [(a, b, "apart", n) for a, b in product(one[1], other[1])]
    pairs = [pair for pair in pairs if said[pair[0]].vector @ said[pair[1]].vector >= NEAR]
    rows = features([(said[a], said[b]) for a, b, _, _ in pairs], embedder, Entailment())
    labels, groups = [pair[2] for pair in pairs], [pair[3] for pair in pairs]
    model = LogisticRegression(C=10, max_iter=2000)
    print(classification_report(labels, cross_val_predict(model, rows, labels, groups=groups, cv=GroupKFold(5))))
    model.fit(rows, labels)
    weights = np.column_stack([model.coef_, model.intercept_]).astype(float).round(3).tolist()
    RELATIONS.write_text(json.dumps(dict(zip(model.classes_.tolist(), weights, strict=True))) + "\n")


if __name__ == "__main__":
    default = Embedder(Models().embedder)
    train_kinds(default)
    train_relations(default)
    train(*examples([FOLDER / "risks.tsv"] * 3), default, reserving.WEIGHTS)
