"""Of the quotes that answer a question, the one that holds today."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from helm.frontman.grounding import Finding
from helm.memory.truth.claims import claim_of, tokens_of
from helm.store.events import VOICES

SURE = 0.5  # the reader's chance, from which a quote is an answer
CHANGED = 0.2  # what it takes for a later quote that says that it changes something
SECOND_HAND = 0.15  # taken off what an assistant or a document said

_OF_THE_PAST = re.compile(
    r"\b(?:originally|before|previous(?:ly)?|used to|at first|first|initial(?:ly)?|old|former)\b(?! (?:is|am|are))",
    re.I,
)


class Current(NamedTuple):
    finding: Finding
    replaced: list[Finding]


def current(question: str, findings: Sequence[Finding]) -> Current | None:
    sure = [finding for finding in findings if finding.chance >= SURE]
    if not sure:
        return None
    best = max(sure, key=lambda finding: finding.chance - SECOND_HAND * (finding.quote.hit.authority not in VOICES))
    if _OF_THE_PAST.search(question):
        return Current(best, [])
    for later in sorted(findings, key=lambda finding: finding.quote.hit.at):
        if later.quote.hit.at > best.quote.hit.at and _replaces(later, best):
            best = later
    return Current(best, [old for old in sure if old.quote.hit.at < best.quote.hit.at and _differ(old, best)])


def _replaces(later: Finding, earlier: Finding) -> bool:
    if (old := earlier.outdated) and old.superseded_by and old.superseded_by.id == later.quote.hit.id:
        return later.chance >= CHANGED
    ours, theirs = later.quote.hit, earlier.quote.hit
    if (
        later.outdated
        or ours.authority not in VOICES
        or (ours.speaker != theirs.speaker and theirs.authority in VOICES)
    ):
        return False
    changes = claim_of(later.quote.text).changes
    return _differ(later, earlier) and later.chance >= (CHANGED if changes else max(SURE, earlier.chance - 0.1))


def _differ(one: Finding, other: Finding) -> bool:
    ours, theirs = tokens_of(one.answer), tokens_of(other.answer)
    return not (ours <= theirs or theirs <= ours)
