"""Whether a later statement stands beside an earlier one, replaces it, or cannot be true with it.

The published entailment model calls any two different things a contradiction. An adapter, which `training/conflicts.py`
fits, has taught it to ask first whether the subject and the attribute are the same, and whether time explains the rest.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from helm.memory.truth.claims import claim_of
from helm.memory.truth.judging import differing_values, labelled_apart
from helm.seats.encoders import Entailment, softmax

WEIGHTS = Path(__file__).with_name("opposition.npz")
OTHER_VALUE = 4  # logits for another sum, day or place, which the model is slow to notice in a long sentence

_POINTS_BACK = re.compile(r"(?:(?:and|but|so|oh|well|yeah)\W+)*(?:he|she|it|they|his|her|their|that)\b", re.IGNORECASE)


class Opposition(NamedTuple):
    """Chances, which leave over the chance that both hold."""

    change: float
    conflict: float

    @property
    def either(self) -> float:
        return self.change + self.conflict


def oppositions(entailment: Entailment, pairs: Sequence[tuple[str, str]]) -> list[Opposition]:
    """Each pair is the earlier statement, then the later."""
    logits = entailment.adapted(pairs, WEIGHTS)
    for row, (earlier, later) in zip(logits, pairs, strict=True):
        new, old = claim_of(later), claim_of(earlier)
        if labelled_apart(new, old):
            row[1:] = -np.inf
        elif differing_values(new, old):
            row[1:] += OTHER_VALUE
    return [Opposition(*row[1:]) for row in softmax(logits).tolist()]


def has_a_subject(statement: str) -> bool:
    """Weeks later, nobody can tell whom "her name is Coco" was about."""
    return not _POINTS_BACK.match(statement)
