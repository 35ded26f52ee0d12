"""Whose words a question is after."""

import re
from typing import NamedTuple

import numpy as np

from helm.memory.recall.catalogue import Catalogue, Mask
from helm.memory.terms import FUNCTION_WORDS, folded, words_of
from helm.store.events import Authority

MOST_NAMED = 4


class Named(NamedTuple):
    word: str  # folded
    speaks: Mask


def speakers_named(text: str, catalogue: Catalogue, visible: Mask) -> list[Named]:
    """In the question's order. A first name will do in any case; a surname or "Will" needs its capital."""
    named: dict[str, Named] = {}
    for place, written in enumerate(words_of(text)):
        word, capital = folded(written), written[0].isupper() and place > 0
        if word in named or len(word) < 2 or (word in FUNCTION_WORDS and not capital):
            continue
        if codes := [code for code, first in catalogue.name_words.get(word, ()) if first or capital]:
            speaks = among(catalogue, codes) & visible & catalogue["prose"]
            if speaks.any():
                named[word] = Named(word, speaks)
        if len(named) == MOST_NAMED:
            break
    return list(named.values())


def among(catalogue: Catalogue, speakers: list[int]) -> Mask:
    return catalogue["speaker"] == speakers[0] if len(speakers) == 1 else np.isin(catalogue["speaker"], speakers)


def in_their_words(text: str, named: list[Named]) -> str:
    """People say "I" and "my" of themselves, not their own names."""
    words = {person.word for person in named}
    return re.sub(r"([^\W_]+)(['’]s\b)?", lambda m: ("my" if m[2] else "I") if folded(m[1]) in words else m[0], text)


def party_meant(text: str) -> Authority | None:
    """For a question that names no speaker."""
    if re.search(r"\byour?\b", text, re.IGNORECASE):
        return Authority.ASSISTANT
    return Authority.OPERATOR if re.search(r"\b(?:i|my)\b", text, re.IGNORECASE) else None
