"""A sentence that the operator could sign: their own best wording, or a Dreamer's that quotes the evidence."""

import json
import logging
import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from helm.dream.leanings import Leaning
from helm.dream.likeness import Comparer, Wording
from helm.dream.night import Night
from helm.errors import HelmError
from helm.home.paths import SHIPPED
from helm.memory.beliefs.acts import LONGEST
from helm.memory.beliefs.records import LEAST_EVIDENCE, Kind
from helm.memory.sentences import is_question
from helm.memory.words import Words, well_formed
from helm.seats.engines.protocol import Ask, Line

LEAST_CHANCE = 0.8  # that the sentence chosen says something lasting
SHORTEST_QUOTE = 12  # characters, unless it is the whole sentence

_LEAD_IN = re.compile(
    r"^(?:\W*(?:(?:no|nope|ok|okay|yes|yeah|yep|oh|ugh|well|again|once again|remember|as I said|like I said|how many times"
    r"|seriously|honestly|actually|plus|also|btw)\b ?[,:!.-]+|and|but|so|also|please) )+|^[-*•\d.) ]+ ",
    re.IGNORECASE,
)
_TRAILER = re.compile(r"(?:,? please|, (?:thanks|again|ok|though|too))?[\s.!,;:]*$", re.IGNORECASE)
# It points at something outside itself, or at the occasion.
_LEANS = re.compile(
    r"\b(?:it|its|this|that|these|those|they|them|here|there|again|once more|told|said|today|now)\b", re.I
)
_GENERAL = re.compile(r"\b(?:always|never|usually|every|keeps?|prefer|rather|love|enjoy)\b", re.IGNORECASE)
_POINTS = re.compile(r"^(?:it|this|that|they|he|she|these|those)\b|\b(?:it|this|that|them)\W*$", re.IGNORECASE)

log = logging.getLogger(__name__)


class Draft(NamedTuple):
    text: str
    kind: Kind
    sources: list[Leaning]  # whose words it uses


class Opinion(Struct, frozen=True):
    holds: bool
    sentence: str
    quotes: list[str]


def draft_of(
    night: Night, comparer: Comparer, pieces: list[Leaning], against: list[Leaning], project: str | None
) -> Draft | None:
    """None if no wording can stand alone, or if the Dreamer finds that the pieces add up to nothing."""
    kinds = Counter[Kind]()
    for piece in pieces:
        kinds[piece.kind] += round(100 * piece.chance)
    kind = kinds.most_common(1)[0][0]
    if opinion := _second_opinion(night, pieces, against, project):
        if not opinion.holds:
            return None
        sentence = " ".join(well_formed(opinion.sentence).split())
        if 0 < len(sentence) <= LONGEST and _quotes(opinion, pieces):
            like = comparer.overall(Wording(sentence, night.embedder.embed([sentence])[0]), pieces)
            if like.same >= 0.5:
                return Draft(sentence, kind, [*pieces, *against])
    return _in_their_words(pieces, kind)


def tidied(text: str) -> str:
    text = _TRAILER.sub("", _LEAD_IN.sub("", " ".join(text.split())))
    text = re.sub(r"\bi\b(?![.\-/])", "I", text)
    plain = re.match(r"[a-z']+(?:,? |$)", text)  # and not an identifier
    return (text[0].upper() + text[1:] if plain else text) + ("" if text.endswith("?") else ".")


def _in_their_words(pieces: list[Leaning], kind: Kind) -> Draft | None:
    centre = np.mean([piece.vector for piece in pieces], axis=0)

    def merit(piece: Leaning) -> float:
        text = tidied(piece.text)
        words = len(text.split())
        awkward = 0.15 * len(_LEANS.findall(text)) + 0.02 * max(0, 5 - words, words - 14) + 0.5 * is_question(text)
        named = 0.2 * (kind == "unreliability" and bool(piece.names))
        return 0.5 * piece.chance + float(piece.vector @ centre) + named + 0.15 * bool(_GENERAL.search(text)) - awkward

    fit = [
        p
        for p in pieces
        if p.chance >= LEAST_CHANCE and (kind == "unreliability" or not _POINTS.search(tidied(p.text)))
    ]
    if not fit:
        return None
    best = max(fit, key=merit)
    text = tidied(best.text)
    if kind == "unreliability" and not (best.names and _GENERAL.search(text)):
        text = f"I keep running into this: “{text}”"
    elif kind == "correction" and _LEANS.search(text):
        text = f"I keep having to say: “{text}”"
    return Draft(text, kind, [best])


def _second_opinion(night: Night, pieces: list[Leaning], against: list[Leaning], project: str | None) -> Opinion | None:
    sent = [event.id for event in night.store.events_at(Words, (p.message for p in (*pieces, *against))).values()]
    if (seat := night.dreamer(project, sent)) is None:
        return None
    shown = {
        side: [{"day": str(piece.day), "said": piece.text} for piece in own]
        for side, own in (("for", pieces), ("against", against))
    }
    role = (SHIPPED / "seed" / "dreamer-belief.md").read_text(encoding="utf-8")
    try:
        return seat.consult_for(
            Opinion,
            Ask((Line("system", role), Line("user", json.dumps(shown, ensure_ascii=False))), max_tokens=1024),
            sent,
        )
    except HelmError:  # the failed call is on record, and the operator's own words will do
        log.exception("the dreamer's engine failed")
        return None


def _quotes(opinion: Opinion, pieces: list[Leaning]) -> bool:
    """Every quote is real, and between them they come from enough pieces."""
    holders = [
        {p.n for p in pieces if quote in p.text and len(quote) >= min(SHORTEST_QUOTE, len(p.text))}
        for quote in set(map(str.strip, opinion.quotes))
    ]
    return all(holders) and min(len(holders), len(set[int]().union(*holders))) >= LEAST_EVIDENCE
