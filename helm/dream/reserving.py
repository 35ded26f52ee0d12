"""Which beliefs need a signature however wide the gate is. When in doubt, one does."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from helm.memory.beliefs.records import Reserved
from helm.memory.entities.names import names_in
from helm.memory.entities.relations import relations_in

if TYPE_CHECKING:
    from helm.seats.encoders import Embedder

WEIGHTS = Path(__file__).with_name("reserving.npz")
SURELY_LOW = 0.7

_RESERVED: tuple[Reserved, ...] = ("safety", "person", "treatment")
_SOMEONE = re.compile(r"\b(?:he|she|him|his|her|people|anyone|someone|everyone)\b", re.IGNORECASE)
_ADDRESSES = re.compile(r"\b(?:you|your|helm|(?<!for )me)\b", re.IGNORECASE)


def reserved_for(texts: Sequence[str], embedder: "Embedder") -> Reserved | None:
    """One of a belief's wordings is enough."""
    from helm.seats.classifier import Classifier

    chances = Classifier(WEIGHTS, embedder).chances(texts)
    if doubtful := [chance for chance in chances if chance["low"] < SURELY_LOW]:
        return max(_RESERVED, key=lambda reason: sum(chance[reason] for chance in doubtful))
    if any(_names_someone(text) for text in texts):
        return "person"
    return "treatment" if any(map(_ADDRESSES.search, texts)) else None


def _names_someone(text: str) -> bool:
    named = any(name.kind in (None, "person") for name in names_in(text) if name.plain)
    return named or any(relations_in(text)) or bool(_SOMEONE.search(text))
