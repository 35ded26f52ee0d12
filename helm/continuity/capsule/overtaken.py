"""Leaving out what later words have overtaken: an open item that was finished, a claim that was taken back."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from helm.continuity.capsule import cues
from helm.continuity.capsule.choosing import Piece, terms_of
from helm.continuity.capsule.lines import Section

_ITEMS = re.compile(r"[,;:] | and ")


class _Later:
    """Sets of words, by the message that said them."""

    def __init__(self) -> None:
        self._holders: dict[str, set[tuple[str, int]]] = defaultdict(set)

    def add(self, piece: Piece, place: int = 0) -> None:
        for term in piece.terms:
            self._holders[term].add((piece.evidence[0], place))

    def hold(self, terms: Collection[str], least: float, besides: Piece) -> bool:
        shared = Counter(holder for term in terms for holder in self._holders[term] if holder[0] != besides.evidence[0])
        return any(count >= least for count in shared.values())


def as_it_stands(pieces: Sequence[Piece]) -> list[Piece]:
    """Given in the order in which they were said."""
    reported, conceded, kept = _Later(), _Later(), []
    for piece in reversed(pieces):
        terms = piece.terms
        if piece.section in (Section.OPEN, Section.NEXT):
            if any(reported.hold(item, len(item) / 2 + 0.1, piece) for item in _items(piece.text)):
                continue
        elif not piece.speaker and conceded.hold(terms, max(2, len(terms) / 4), piece):
            continue
        elif piece.section is Section.DONE or cues.REPORTS.search(piece.text):
            reported.add(piece)
        if piece.section is Section.CORRECTED and not piece.speaker and cues.RETRACTS.search(piece.text):
            conceded.add(piece, piece.place)
        kept.append(piece)
    return kept[::-1]


def _items(text: str) -> list[Collection[str]]:
    """A list of things to do is out of date once any one of them is done."""
    bare = cues.OWED.sub(" ", text)
    parts = [terms for part in _ITEMS.split(bare) if (terms := terms_of(part))]
    return [terms_of(bare), *(parts if len(parts) > 2 else ())]
