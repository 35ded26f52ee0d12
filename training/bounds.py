"""Trains what tells talk from errands and questions about the operator's life, and scores it on bounds/test.tsv.

Usage: python -m training.bounds. The examples are model-written and model-labelled.
"""

from collections import Counter

from helm.frontman.bounds import WEIGHTS, Bounds
from helm.home.settings import Models
from helm.seats.encoders import Embedder
from training.classifiers import ROOT, examples, retyped, train

BORROWED = {"general": "talk", "record": "life", "action": "deed"}  # from the router's examples


def main():
    embedder = Embedder(Models().embedder)
    labels, texts = retyped(*examples([ROOT / "training/bounds/train.tsv"]))
    for n, (label, text) in enumerate(zip(*examples(sorted(ROOT.glob("training/routes/train*.tsv"))), strict=True)):
        if label in BORROWED and (label != "record" or n % 4 == 0):
            labels.append(BORROWED[label])
            texts.append(text)
    train(labels, texts, embedder, WEIGHTS, evening=0.6)
    bounds, tally = Bounds(embedder), Counter()
    for label, text in zip(*examples([ROOT / "training/bounds/test.tsv"]), strict=True):
        tally[label, found := bounds.beyond_chat(text) or "talk"] += 1
        if found != label:
            print(f"{label} -> {found}: {text}")
    print(dict(tally))


if __name__ == "__main__":
    main()
