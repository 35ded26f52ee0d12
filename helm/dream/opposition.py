"""Whether a later statement stands beside an earlier one, replaces it, or cannot be true with it.

The published entailment model calls any two different things a contradiction. An adapter, which `training/conflicts.py`
fits, has taught it to ask first whether the subject and the attribute are the same, and whether time explains the rest.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from helm.memory.terms import stems_of
from helm.memory.truth.claims import claim_of
from helm.memory.truth.judging import differing_values, of_others
from helm.seats.encoders import Entailment, softmax

WEIGHTS = Path(__file__).with_name("opposition.npz")
OTHER_VALUE = 4  # logits for another sum, day or place, which the model is slow to notice in a long sentence

BREAKS = 0.99  # the published model's contradiction, in both directions

# "We decided never to deploy" reports a decision. What can be broken is "we never deploy".
_FRAME = re.compile(
    r"^(?:(I|we)(?:['’]ve| have)? decided( never| not)? to |(?:I|we)(?:['’]ve| have)? decided (?:that )?|(?:\w+ )?(?:decision|rule): )",
    re.I,
)
_FORBIDS = re.compile(r"(?:\b(?:never|not|no)|n['’]t) ((?:[\w-]+ ?){1,4})", re.IGNORECASE)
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
    logits = entailment.adapted([(_FRAME.sub(r"\1\2 ", earlier), later) for earlier, later in pairs], WEIGHTS)
    for row, (earlier, later) in zip(logits, pairs, strict=True):
        new, old = claim_of(later), claim_of(earlier)
        if of_others(new, old):
            row[1:] = -np.inf
        elif differing_values(new, old):
            row[1:] += OTHER_VALUE
    return [Opposition(*row[1:]) for row in softmax(logits).tolist()]


def breaks(entailment: Entailment, rule: str, later: str) -> bool:
    """Whether it does the very thing that a rule forbids, which the adapter often takes for another occasion."""
    forbidden = _FORBIDS.search(rule)
    if not forbidden or _FORBIDS.search(later) or not stems_of(forbidden[1]) & stems_of(later):
        return False
    return bool(entailment.chances([(rule, later), (later, rule)])[:, 0].min() >= BREAKS)


def has_a_subject(statement: str) -> bool:
    """Weeks later, nobody can tell whom "her name is Coco" was about."""
    return not _POINTS_BACK.match(statement)
