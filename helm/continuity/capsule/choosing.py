"""Filling a budget with the pieces that say the most that has not yet been said."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from helm.continuity.capsule.lines import Line, Section, heading
from helm.memory.entities.lexicon import is_ordinary
from helm.memory.terms import FUNCTION_WORDS, indexable, stem

AGAIN = 0.55  # what a word is worth each further time that it is said
EXACT = 1.4  # what a name, a number or an identifier is worth, against an ordinary word
RECURS = 0.6  # what a word gains as the messages that hold it multiply
SATED = 900  # characters of one message, after which the rest of it is worth a third as much
FIRST = 4  # what a piece gains while its section is empty
MOST_LEADS = 3
GAP = " … "

_WORD = re.compile(r"\w+(?:[.-]\d\w*)*")
_CHATTER = frozenset(
    """ok okay yeah yes oh ooh hm hmm good great right well actually really maybe probably think guess see look looks like
    now let one thing things something get got much even here question point idea interesting exactly sure""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Piece:
    section: Section
    text: str
    weight: float
    evidence: tuple[str, ...]
    speaker: str = ""  # begins its line
    place: int = 0  # in its message; neighbours there are joined
    lead: int | None = None  # the place of an earlier piece that is shown whenever this is

    @cached_property
    def terms(self) -> dict[str, bool]:
        return terms_of(self.text)


def chosen(pieces: Sequence[Piece], budget: int) -> list[Line]:
    """Greedy, by new words for each character. Pieces of one message and section share a line, and so its cost."""
    if not pieces:
        return []
    rows, words, worth = _words_in(pieces)
    holders, held = np.array([(n, one) for n, own in enumerate(_with_leads(pieces)) for one in own]).T
    weights, sizes = (
        np.array([p.weight for p in pieces], float),
        np.array([len(p.text) + len("." + GAP) for p in pieces]),
    )
    lines = np.unique([f"{p.section} {p.evidence[0]}" for p in pieces], return_inverse=True)[1]
    messages = np.unique([p.evidence[0] for p in pieces], return_inverse=True)[1]
    sections = np.unique([p.section for p in pieces], return_inverse=True)[1]
    new_line = np.array([len(str(Line(p.section, p.speaker, p.evidence))) for p in pieces])
    new_section = np.array([len(heading(p.section)) + 1 for p in pieces])
    taken = np.zeros(len(pieces), np.bool_)
    while True:
        gains = np.bincount(rows, worth[words], len(pieces)) * weights * ~taken
        costs = np.bincount(holders, (sizes * ~taken)[held]) + new_line
        merit = np.bincount(holders, gains[held]) / (costs + 15) * (~taken & (costs + new_section <= budget))
        merit[new_section > 0] *= FIRST
        if merit[best := int(merit.argmax())] <= 0:
            return _lines([piece for piece, kept in zip(pieces, taken, strict=True) if kept])
        budget -= costs[best] + new_section[best]
        new_line[lines == lines[best]] = new_section[sections == sections[best]] = 0
        for one in held[(holders == best) & ~taken[held]]:
            taken[one] = True
            weights[messages == messages[one]] *= math.exp(-sizes[one] / SATED)
            worth[words[rows == one]] *= AGAIN


def terms_of(text: str) -> dict[str, bool]:
    """Each stem, and whether it is exact."""
    words = [(word, word.lower()) for word in _WORD.findall(indexable(text))]
    plain = (pair for pair in words if pair[1] not in FUNCTION_WORDS and pair[1] not in _CHATTER)
    return {stem(low): not (low.isalpha() and (word.islower() or is_ordinary(low))) for word, low in plain}


def _with_leads(pieces: Sequence[Piece]) -> Iterator[list[int]]:
    """For each piece, itself and those that must be shown with it."""
    known: dict[tuple[str, Section, int | None], list[int]] = {}
    for n, piece in enumerate(pieces):
        own = [n, *known.get((piece.evidence[0], piece.section, piece.lead), [])[:MOST_LEADS]]
        known[piece.evidence[0], piece.section, piece.place] = own
        yield own


def _words_in(pieces: Sequence[Piece]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which piece holds which word, and each word's worth: more if it keeps coming up."""
    terms = [piece.terms for piece in pieces]
    exact = {term: rare for own in terms for term, rare in own.items()}
    uses = Counter(term for term, _ in {(t, p.evidence[0]) for p, own in zip(pieces, terms, strict=True) for t in own})
    numbers = {term: n for n, term in enumerate(exact)}
    return (
        np.array([n for n, own in enumerate(terms) for _ in own], np.intp),
        np.array([numbers[term] for own in terms for term in own], np.intp),
        np.array([(EXACT if rare else 1) * min(uses[term], 6) ** RECURS for term, rare in exact.items()]),
    )


def _lines(pieces: Sequence[Piece]) -> list[Line]:
    lines = []
    for section in Section:
        for _, group in groupby((p for p in pieces if p.section is section), lambda piece: piece.evidence[0]):
            own = list(group)
            text = "".join(map(_followed_by, own, [*own[1:], None]))
            evidence = tuple(dict.fromkeys(event for piece in own for event in piece.evidence))
            lines.append(Line(section, own[0].speaker + text, evidence))
    return lines


def _followed_by(piece: Piece, following: Piece | None) -> str:
    adjoins = following is not None and following.place == piece.place + 1
    introduces = piece.text.endswith(":") and following is not None and (adjoins or following.lead == piece.place)
    text = piece.text if introduces else piece.text.rstrip(":,;")
    text += "" if introduces or text.rstrip("\"”')").endswith((".", "?", "!", "…", "。")) else "."
    return text + ("" if following is None else " " if adjoins or introduces else GAP)
