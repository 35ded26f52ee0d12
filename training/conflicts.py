"""Fits the weights that tell a change from a conflict from two things that both hold.

Usage: python -m training.conflicts. A `train-*.tsv` holds lives: one speaker's sentences in order, each tagged with the
line that it changes or contradicts. Every other pair in a life is compatible, and the nearest are the ones to learn from.
`scripts/benchmarks/dream.py` scores the result.
"""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from transformers import AutoTokenizer

from helm.dream.contradictions import EXAMINED
from helm.dream.neighbours import NEAR
from helm.dream.opposition import WEIGHTS
from helm.home.settings import Models
from helm.seats.encoder_files import ENTAILMENT
from helm.seats.encoders import Embedder
from training.adapters import fit_adapter
from training.changes import pairs_in
from training.classifiers import examples

FOLDER = Path(__file__).with_suffix("")
LABELS = ["both", "change", "conflict"]
RESTATES = 0.6


class Pair(NamedTuple):
    label: str
    earlier: str
    later: str

    @property
    def size(self):
        return len(self.earlier) + len(self.later)


def lives():
    for path in sorted(FOLDER.glob("train-*.tsv")):
        for life in path.read_text(encoding="utf-8").split("##")[1:]:
            yield [line.split("\t")[1:] for line in life.splitlines()[1:] if line.count("\t") == 2]


def pairs_of(life, embedder):
    vectors = embedder.embed([text for _, text in life])
    cosines = vectors @ vectors.T
    for later, (tag, text) in enumerate(life):
        near = {n for n in np.argsort(-cosines[later, :later])[:2] if cosines[later, n] >= NEAR}
        if tag != "-":
            label, line = tag.split()
            opposed = int(line) - 1
            yield Pair(label, life[opposed][1], text)
            near = {n for n in near if cosines[n, opposed] < RESTATES}  # what restates it is opposed too
        yield from (Pair("both", life[n][1], text) for n in sorted(near))


def written_pairs():
    for label, earlier, later in pairs_in("train"):
        yield Pair("change" if label == "replaces" else "both", earlier, later)


def strangers(embedder):
    """A real store is mostly statements that are on one topic and say nothing of each other."""
    labels, texts = examples(sorted((FOLDER.parent / "statements").glob("train*.tsv")))
    texts = [text for label, text in zip(labels, texts, strict=True) if label in EXAMINED][::5]
    vectors = embedder.embed(texts)
    for text, cosines in zip(texts, vectors @ vectors.T, strict=True):
        if cosines[nearest := np.where(cosines < 0.6, cosines, 0).argmax()] >= NEAR:
            yield Pair("both", texts[nearest], text)


def main():
    embedder, tokenizer = Embedder(Models().embedder), AutoTokenizer.from_pretrained(ENTAILMENT)
    pairs = [*(pair for life in lives() for pair in pairs_of(life, embedder)), *written_pairs(), *strangers(embedder)]
    print(Counter(pair.label for pair in pairs), flush=True)

    def batch_of(batch):
        return tokenizer([p.earlier for p in batch], [p.later for p in batch], padding=True, return_tensors="pt")

    def loss_of(batch, tokens, scores):
        mask = tokens["attention_mask"][..., None]
        return cross_entropy((scores * mask).sum(1) / mask.sum(1), torch.tensor([LABELS.index(p.label) for p in batch]))

    fit_adapter(batch_of, loss_of, pairs, len(LABELS), WEIGHTS)


if __name__ == "__main__":
    main()
