"""Fits the adapter with which the reader answers from someone's notes, and refuses near misses.

Usage: python -m training.reader [ROUND...]. Round 1 learns `grounding/train-*.txt`, and round 2 goes on to the harder
`implied-*.txt`. In both, a block is one operator's record, and a line starts with:
N a note; U a later note that changes the answer to that note's first question; Q a question that it answers; Y or Z one
that it answers with yes or no; F a follow-up that it answers; X a question, or G a follow-up, that no note answers.
After a tab come the words that answer. `pairs.tsv` has questions over two notes: updates, joins, and what only looks so.
"""

import random
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoTokenizer

from helm.frontman.grounding import WEIGHTS
from helm.frontman.threads import following
from helm.home.settings import Models
from helm.seats.encoder_files import ENTAILMENT
from helm.seats.encoders import Embedder
from training.adapters import fit_adapter

FOLDER = Path(__file__).with_name("grounding")
OTHER_NOTES = 2  # of the nearest, which do not answer a question


class Example(NamedTuple):
    question: str
    note: str
    answer: str | None  # None if the note has none
    yes: bool | None = None

    @property
    def size(self):
        return len(self.question) + len(self.note)


def examples_in(block, embedder, chance):
    notes, asked, first, last = [], [], None, None  # each question goes with the notes that are on its matter
    for line in block.splitlines():
        mark, (text, _, answer) = line[0], line[2:].partition("\t")
        if mark == "N":
            notes.append(text)
            own, first = [text], None
        elif mark == "U" and first:
            notes.append(text)
            own.append(text)
            asked.append((Example(first, text, answer), None))
        elif mark in "QYZ":
            asked.append((Example(text, own[0], answer, {"Y": True, "Z": False}.get(mark)), own))
            if mark == "Q":
                first, last = first or text, (text, answer)
        elif mark in "FGX":
            text = text if mark == "X" else f"{following(*last)} {text}"
            asked.append((Example(text, own[0], answer if mark == "F" else None), own if mark == "F" else own[:1]))
    cosines = embedder.embed([example.question for example, _ in asked]) @ embedder.embed(notes).T
    for (example, own), row in zip(asked, cosines, strict=True):
        if example.answer is None or example.answer in example.note:
            yield example
        others = [notes[n] for n in np.argsort(-row) if own and notes[n] not in own]
        # A question with no answer already has its own note as a near miss.
        for other in others[: OTHER_NOTES if example.answer and example.yes is None else chance.random() < 0.5]:
            yield Example(example.question, other, None)


def examples_over_two():
    for line in (FOLDER / "pairs.tsv").read_text(encoding="utf-8").splitlines():
        _, earlier, later, question, answer = [*line.split("\t"), ""][:5]
        if answer in f"{earlier} {later}":
            yield Example(question, f"{earlier} {later}", answer or None)


def loss_of(batch, tokens, scores):
    in_note = torch.tensor([[side == 0 for side in tokens.sequence_ids(n)] for n in range(len(batch))])
    ends = scores[..., :2].masked_fill(~in_note[..., None], -1e4).log_softmax(1)
    answerable = torch.tensor([float(example.answer is not None) for example in batch])
    loss = binary_cross_entropy_with_logits(scores[:, 0, 2], answerable, reduction="sum", pos_weight=torch.tensor(1.5))
    for n, example in enumerate(batch):
        if example.answer:
            start = example.note.rfind(example.answer)
            first, last = (tokens.char_to_token(n, at) for at in (start, start + len(example.answer) - 1))
            if first and last:
                loss -= (ends[n, first, 0] + ends[n, last, 1]) / 3
        if example.yes is not None:
            loss += binary_cross_entropy_with_logits(scores[n, 0, 3], torch.tensor(float(example.yes)))
    return loss / len(batch)


def main(rounds):
    embedder, chance = Embedder(Models().embedder), random.Random(0)
    tokenizer = AutoTokenizer.from_pretrained(ENTAILMENT)

    def examples(pattern):
        blocks = [b for path in sorted(FOLDER.glob(pattern)) for b in path.read_text("utf-8").strip().split("\n\n")]
        return [example for block in blocks for example in examples_in(block, embedder, chance)]

    def batch_of(batch):
        return tokenizer([e.note for e in batch], [e.question for e in batch], padding=True, return_tensors="pt")

    plain, over_two = examples("train-*.txt"), list(examples_over_two())
    if "1" in rounds:
        fit_adapter(batch_of, loss_of, plain + over_two, 4, WEIGHTS)
    if "2" in rounds:
        implied = examples("implied-*.txt")
        harder = [*implied, *(e for e in implied if e.answer), *over_two, *chance.sample(plain, len(plain) // 5)]
        fit_adapter(batch_of, loss_of, harder, 4, WEIGHTS, epochs=1, rate=1e-3, further=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["1", "2"])
