"""Whether one claim replaces another: exact rules for the plain cases, and a very small network for the rest.

A wrong supersession hides something true, so the bar is high. `training/changes.py` fits the weights.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from helm.memory.terms import content_words, stem, stems_of
from helm.memory.truth.claims import PLACED, Claim, tokens_of

WEIGHTS = Path(__file__).with_name("weights.json")
SURE = 0.7
ENDING = stems_of("longer more anymore stopped quit gave given cancelled sold left ditched closed")


def replaces(new: Claim, old: Claim, follows: bool) -> bool:
    """`follows`: the old one was the speaker's last statement in this conversation."""
    differing, (ours, theirs) = differing_values(new, old), _subjects(new, old)
    says_no_more = not new.adds and not (new.about | ours) - old.about - theirs - new.former
    if follows and (new.corrects or new.changes) and says_no_more and (differing or _denies(new, old)):
        return True
    if (
        _denies(new, old)
        and not new.adds
        and not _apart(new, old)
        and len((new.about | ours) & (old.about | theirs) - new.former) >= 2
    ):
        return True
    if differing & {"home", "work"} and new.changes and not (new.adds or old.event or _apart(new, old)):
        return bool(ours & theirs or new.roles & old.roles or (_own(new) and _own(old) and not ours | theirs))
    if not comparable(new, old):
        return False
    first, second, first_bias, second_bias = _weights()
    logit = np.maximum(np.array(signals(new, old)) @ first + first_bias, 0) @ second + second_bias
    return bool(logit[0] >= np.log(SURE / (1 - SURE)))


def comparable(new: Claim, old: Claim) -> bool:
    """The least that it takes for the subject and the attribute to be the same."""
    differing, (ours, theirs) = differing_values(new, old), _subjects(new, old)
    if new.adds or labelled_apart(new, old):
        return False
    if _denies(new, old):
        return True
    shared = (new.about | ours) & (old.about | theirs)
    if new.ends and not differing:  # what has ended must be what was said
        return bool(shared) and (new.about | ours) - ENDING <= old.about | theirs
    if not new.changes:  # with no word of change it takes one other value, of no other subject or occasion
        return len(differing) == 1 and bool(shared) and not _apart(new, old) and not (new.event and old.event)
    return bool(new.about & old.about or (shared and differing))


def labelled_apart(new: Claim, old: Claim) -> bool:
    """Room 101 and Room 102."""
    ours, theirs = ({name for name in claim.names if name[-1].isdigit()} for claim in (new, old))
    return bool(ours and theirs and ours.isdisjoint(theirs))


def of_others(new: Claim, old: Claim) -> bool:
    """Different values under different names: one firm's 140 seats and another's 87."""
    return labelled_apart(new, old) or (_apart(new, old) and bool(differing_values(new, old) & {"number", "money"}))


def signals(new: Claim, old: Claim) -> list[float]:
    differing = differing_values(new, old)
    ours, theirs = _subjects(new, old)
    shared = (new.about | ours) & (old.about | theirs)
    gained, lost = (new.about | ours) - shared, (old.about | theirs) - shared
    same_values = any(new.values[sort] & old.values[sort] for sort in new.values.keys() & old.values.keys())
    return [
        *(min(len(words), 5) / 3 for words in (shared, gained, lost)),
        *(len(shared) / max(len(shared) + len(words), 1) for words in (gained, lost)),
        *(
            not gained,
            not lost,
            bool(gained) and bool(lost),
            bool(ours & theirs),
            bool(ours - theirs),
            bool(theirs - ours),
        ),
        *(_apart(new, old), bool(new.roles & old.roles), bool(new.roles - old.about), _denies(new, old)),
        *(bool(differing), bool(differing - {"number"}), bool(differing & PLACED.keys()), same_values),
        *(bool(new.values.keys() - old.values.keys()), bool(old.values.keys() - new.values.keys())),
        *(new.changes, new.ends and not old.ends, new.corrects, new.event, old.event),
        # The first telling word is usually the subject.
        *(_first(new) in shared, _first(old) in shared),
    ]


def differing_values(new: Claim, old: Claim) -> set[str]:
    differing = {sort for sort in new.values.keys() & old.values.keys() if not new.values[sort] <= old.values[sort]}
    # Saying a sum or a time again, people leave off the currency or the "pm".
    bare = new.values.keys() == {"number"} and len(old.values) == 1 and old.values.keys() & {"money", "time"}
    return differing | ({"number"} if bare and not any(n in old.text for n in new.values["number"]) else set())


def _denies(new: Claim, old: Claim) -> bool:
    return bool(new.former) and new.former <= tokens_of(old.text) and not new.former <= old.former


def _subjects(new: Claim, old: Claim) -> tuple[set[str], set[str]]:
    placed = {
        name
        for claim in (new, old)
        for sort in differing_values(new, old) & PLACED.keys()
        for name in claim.values[sort]
    }
    return new.names - placed, old.names - placed


def _apart(new: Claim, old: Claim) -> bool:
    """Each names something that the other does not: two people's vans, or two plans' prices."""
    ours, theirs = _subjects(new, old)
    return bool(ours - theirs - old.about and theirs - ours - new.about)


def _own(claim: Claim) -> bool:
    return claim.text.lower().startswith(("i ", "i'", "we ", "we'"))


def _first(claim: Claim) -> str | None:
    return next((root for root in map(stem, content_words(claim.text)) if root in claim.about | claim.names), None)


@cache
def _weights() -> list[NDArray[np.float64]]:
    return [np.array(part) for part in json.loads(WEIGHTS.read_bytes())]
