"""Scores answering and abstaining on `grounding/test.txt`, which is blind. `training/reader.py` has the format.

Usage: python -m training.grounding
"""

import tempfile
from collections import Counter
from pathlib import Path

from helm.frontman.grounding import Grounding
from helm.frontman.inquiry import Inquiry
from helm.frontman.threads import Reading
from helm.home.paths import prepare_home
from helm.home.settings import Models
from helm.memory.indexing import Indexer
from helm.memory.recall.search import Recall
from helm.memory.words import remember
from helm.seats.encoders import Embedder
from helm.store.events import Authority
from helm.wiring import open_store

FOLDER = Path(__file__).with_suffix("")


def cases(path, embedder, grounding):
    """For each question: whether it has an answer, and what Helm made of it."""
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        with tempfile.TemporaryDirectory() as scratch:
            store, questions, note = open_store(prepare_home(Path(scratch))), [], None
            for mark, _, text in (line.partition(" ") for line in block.splitlines()):
                if mark == "N":
                    note = remember(store, text, Authority.OPERATOR)
                elif mark in "QX":
                    questions.append((text, note.id if mark == "Q" else None))
            Indexer(store, Models()).drain()
            recall = Recall(store, embedder)
            for question, wanted in questions:
                found = Inquiry(recall, grounding, Reading(question), None, "").answer()
                outcome = "abstained" if not found else "right" if found.finding.quote.hit.id == wanted else "wrong"
                yield "answerable" if wanted else "unanswerable", outcome
            store.close()


if __name__ == "__main__":
    embedder = Embedder(Models().embedder)
    for case, count in sorted(Counter(cases(FOLDER / "test.txt", embedder, Grounding(embedder))).items()):
        print(*case, count)
