"""Filling a budget with the pieces that say the most that has not yet been said."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from helm.continuity.capsule.lines import Line, Section, heading
from helm.memory.entities.lexicon import is_ordinary
from helm.memory.terms import FUNCTION_WORDS, indexable, stem

AGAIN = 0.55  # what a word is worth each further time that it is said
EXACT = 1.7  # what a name, a number or an identifier is worth, against an ordinary word
GAP = " … "

_WORD = re.compile(r"\w+(?:[.-]\d\w*)*")


@dataclass(frozen=True)
class Piece:
    section: Section
    text: str
    weight: float
    evidence: tuple[str, ...]
    speaker: str = ""  # begins its line
    place: int = 0  # in its message; neighbours there are joined
    lead: "Piece | None" = None  # shown whenever this is


def chosen(pieces: Sequence[Piece], budget: int) -> list[Line]:
    """Greedy, by new words for each character. Pieces of one message and section share a line, and so its cost."""
    if not pieces:
        return []
    rows, words, worth = _words_in(pieces)
    numbers = {id(piece): n for n, piece in enumerate(pieces)}
    leads = np.array([numbers.get(id(piece.lead), n) for n, piece in enumerate(pieces)])
    weights, sizes = np.array([p.weight for p in pieces]), np.array([len(p.text) + len(GAP) for p in pieces])
    lines = np.unique([f"{p.section} {p.evidence[0]}" for p in pieces], return_inverse=True)[1]
    sections = np.unique([p.section for p in pieces], return_inverse=True)[1]
    new_line = np.array([len(str(Line(p.section, p.speaker, p.evidence))) for p in pieces])
    new_section = np.array([len(heading(p.section)) + 1 for p in pieces])
    taken = np.zeros(len(pieces), np.bool_)
    while True:
        gains = np.bincount(rows, worth[words], len(pieces)) * weights
        led = (leads != np.arange(len(pieces))) & ~taken[leads]
        costs = sizes + led * sizes[leads] + new_line
        merit = (gains + led * gains[leads]) / (costs + 15) * (~taken & (costs + new_section <= budget))
        if merit[best := int(merit.argmax())] <= 0:
            return _lines([piece for piece, kept in zip(pieces, taken, strict=True) if kept])
        budget -= costs[best] + new_section[best]
        new_line[lines == lines[best]] = new_section[sections == sections[best]] = 0
        for one in {best, *([leads[best]] if led[best] else [])}:
            taken[one] = True
            worth[words[rows == one]] *= AGAIN


def terms_of(text: str) -> dict[str, bool]:
    """Each stem, and whether it is exact."""
    words = (word for word in _WORD.findall(indexable(text).lower()) if word not in FUNCTION_WORDS)
    return {stem(word): not is_ordinary(word) for word in words}


def _words_in(pieces: Sequence[Piece]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which piece holds which word, and each word's worth: more if it keeps coming up."""
    terms = [terms_of(piece.text) for piece in pieces]
    exact = {term: rare for own in terms for term, rare in own.items()}
    uses = Counter(term for term, _ in {(t, p.evidence[0]) for p, own in zip(pieces, terms, strict=True) for t in own})
    numbers = {term: n for n, term in enumerate(exact)}
    return (
        np.array([n for n, own in enumerate(terms) for _ in own], np.intp),
        np.array([numbers[term] for own in terms for term in own], np.intp),
        np.array([(EXACT if rare else 1) * (1 + 0.5 * math.log(uses[term])) for term, rare in exact.items()]),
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
    introduces = piece.text.endswith(":") and following is not None and (adjoins or following.lead is piece)
    text = piece.text if introduces else piece.text.rstrip(":,;")
    text += "" if introduces or text.rstrip("\"”')").endswith((".", "?", "!", "…", "。")) else "."
    return text + ("" if following is None else " " if adjoins or introduces else GAP[:-1] + " ")
