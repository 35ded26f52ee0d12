"""Fits the weights that decide between answering and abstaining, and scores them on the blind test file.

Usage: python -m training.grounding

In the files, a block is one operator's record: N is a note, Q is answered by the note above it, X by none.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from helm.frontman.grounding import WEIGHTS, Grounding
from helm.home.paths import prepare_home
from helm.home.settings import Models
from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.memory.recall.vectors import adopt, embed_event
from helm.memory.words import remember
from helm.seats.encoders import Embedder, Reranker
from helm.store.events import Authority
from helm.wiring import open_store

FOLDER = Path(__file__).with_suffix("")
THRESHOLD = 0.5


def cases(path, embedder, reranker):
    """For each question: whether it has an answer, its quotes' signals, and which of those quotes are right."""
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        with tempfile.TemporaryDirectory() as scratch:
            store, questions, note = open_store(prepare_home(Path(scratch))), [], None
            adopt(store, embedder)
            for mark, _, text in (line.partition(" ") for line in block.splitlines()):
                if mark == "N":
                    note = remember(store, text, Authority.OPERATOR)
                    embed_event(store, embedder, note.seq)
                elif mark in "QX":
                    questions.append((text, note.id if mark == "Q" else None))
            recall, grounding = Recall(store, embedder), Grounding(store, embedder, reranker)
            for question, wanted in questions:
                quotes, signals = grounding.weigh(question, recall.search(Query(question, evidence_only=True)))
                yield wanted is not None, signals, np.array([quote.hit.id == wanted for quote in quotes])
            store.close()


def report(name, model, scored):
    best = [
        (known, (p := model.predict_proba(signals)[:, 1] * (signals[:, -1] == 0)).max(), right[p.argmax()])
        for known, signals, right in scored
    ]
    known, chance, right = map(np.array, zip(*best, strict=True))
    answered = chance >= THRESHOLD
    print(
        f"{name}: of {known.sum()} answerable, {(answered & right).sum()} right and "
        f"{(known & answered & ~right).sum()} misquoted; of {(~known).sum()} unanswerable, "
        f"{(answered & ~known).sum()} answered all the same"
    )


def main():
    embedder, reranker = Embedder(Models().embedder), Reranker()
    train, test = (list(cases(FOLDER / f"{part}.txt", embedder, reranker)) for part in ("train", "test"))
    signals, right = (np.concatenate([case[column] for case in train]) for column in (1, 2))
    model = LogisticRegression(C=10, max_iter=2000).fit(signals, right)
    weights = {"signals": model.coef_[0].round(3).tolist(), "bias": round(model.intercept_[0], 3)}
    WEIGHTS.write_text(json.dumps({**weights, "threshold": THRESHOLD}) + "\n")
    report("train", model, train)
    report("test", model, test)


if __name__ == "__main__":
    main()
