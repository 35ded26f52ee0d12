"""Scores the whole router, thresholds and all, on the examples that it was not trained on.

Usage: python -m training.routing [FILE]
"""

import sys
from pathlib import Path

from helm.frontman.routing import COMMANDS, NEWS, QUESTIONS, Router
from helm.home.settings import Models
from helm.seats.encoders import Embedder
from training.classifiers import ROOT, examples


def main(path):
    router = Router(Embedder(Models().embedder))
    cases = [(label, text, router.intent(text)) for label, text in zip(*examples([path]), strict=True)]
    for label, text, intent in cases:
        if intent.kind != label and not {label, intent.kind} <= set(NEWS):
            print(f"{label} -> {intent.kind}: {text}")
    scores = {
        "right label": [intent.kind == label for label, _, intent in cases],
        "statements banked": [not intent.only_asks for label, _, intent in cases if label in NEWS],
        "questions looked up": [intent.look for label, _, intent in cases if label in QUESTIONS],
        "commands obeyed": [intent.kind == label for label, _, intent in cases if label in COMMANDS],
        "others taken for a command": [intent.kind in COMMANDS for label, _, intent in cases if label not in COMMANDS],
    }
    for name, marks in scores.items():
        print(f"{name}: {sum(marks)} of {len(marks)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "training/routes/test.tsv")
