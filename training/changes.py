"""Fits the weights that judge whether one statement replaces another, or scores them through the real pipeline.

Usage: python -m training.changes train | dev | test. Only `dev` shows its misses, so that `test` stays blind.
"""

import json
import random
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from sklearn.neural_network import MLPClassifier

from helm.home.paths import prepare_home
from helm.home.settings import Models
from helm.memory.indexing import Indexer
from helm.memory.terms import stems_of
from helm.memory.truth.changes import LASTING, changes
from helm.memory.truth.claims import claim_of
from helm.memory.truth.judging import WEIGHTS, comparable, signals
from helm.sweep.importing import import_paths
from helm.wiring import open_store
from training.classifiers import examples

FOLDER = Path(__file__).with_suffix("")


def supersedes(earlier, later):
    with tempfile.TemporaryDirectory() as scratch:
        store, path = open_store(prepare_home(Path(scratch) / "home")), Path(scratch) / "talk.json"
        path.write_text(json.dumps([{"role": "user", "content": text} for text in (earlier, later)]))
        import_paths(store, [path])
        Indexer(store, Models()).drain()
        return bool(changes(store))


def pairs_in(part):
    return [line.split("\t") for line in (FOLDER / f"{part}.tsv").read_text().splitlines()]


def unrelated_pairs():
    """A real store is mostly statements that share a word and nothing else."""
    labels, texts = examples(sorted((FOLDER.parent / "statements").glob("train*.tsv")))
    by_topic, chance = defaultdict(list), random.Random(0)
    for text in (text for label, text in zip(labels, texts, strict=True) if label in LASTING):
        for topic in sorted(stems_of(text)):
            by_topic[topic].append(text)
    return [("both", *chance.sample(group, 2)) for group in by_topic.values() for _ in range(min(3, len(group) - 1))]


def train():
    written = pairs_in("train")
    pairs = [pair for pair in written + unrelated_pairs() if comparable(claim_of(pair[2]), claim_of(pair[1]))]
    rows = [signals(claim_of(later), claim_of(earlier)) for _, earlier, later in pairs]
    model = MLPClassifier((16,), alpha=2, solver="lbfgs", max_iter=3000, random_state=0)
    model.fit(rows, [label == "replaces" for label, _, _ in pairs])
    WEIGHTS.write_text(json.dumps([part.round(3).tolist() for part in (*model.coefs_, *model.intercepts_)]) + "\n")


def score(part):
    pairs = pairs_in(part)
    results = [(label == "replaces", supersedes(earlier, later)) for label, earlier, later in pairs]
    for pair, (wanted, found) in zip(pairs, results, strict=True):
        if part == "dev" and wanted != found:
            print(*pair, sep=" | ")
    real, traps = ([found for wanted, found in results if wanted is side] for side in (True, False))
    print(f"{sum(real)} of {len(real)} changes found; {sum(traps)} of {len(traps)} traps wrongly superseded")


if __name__ == "__main__":
    train() if sys.argv[1] == "train" else score(sys.argv[1])
