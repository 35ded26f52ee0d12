"""The chance that a successor needs a remark: a linear model over its place and wording. `training/capsules.py` fits it."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from helm.continuity.capsule import cues
from helm.continuity.capsule.exchanges import Exchange, Said
from helm.memory.sentences import is_question

WEIGHTS = Path(__file__).with_name("salience.json")

_CUES = {name: cue for name, cue in vars(cues).items() if isinstance(cue, re.Pattern)}
_WORD = re.compile(r"[a-z']+|\d|[:?→]")


def chance_of(signs: set[str]) -> float:
    weights = _weights()
    return 1 / (1 + math.exp(-sum(weights.get(sign, 0) for sign in signs)))


def signs_in(exchanges: Sequence[Exchange]) -> Iterator[tuple[Exchange, Said, list[set[str]]]]:
    """For each message, the signs of each of its remarks."""
    later = Counter(term for exchange in exchanges for term in _terms(exchange.said))
    earlier: set[str] = set()
    for number, exchange in enumerate(exchanges):
        later.subtract(_terms(exchange.said))
        asked = _terms(exchange.said[:1])
        flags = {name for name in ("opening", "doubted", "done", "conceded") if getattr(exchange, name)}
        flags |= {
            f"third {3 * number // len(exchanges)}",
            *([f"from end {exchange.from_end}"] if exchange.from_end in (0, 1) else []),
        }
        for said in exchange.said:
            role = "asks" if said.typed else "closes" if said is exchange.said[-1] else "works"
            signs = []
            for place, terms in enumerate(said.terms):
                shares = {
                    "new": len(terms.keys() - earlier),
                    "echoed": sum(later[term] > 0 for term in terms),
                    "asked": len(terms.keys() & asked),
                    "exact": sum(terms.values()),
                }
                own = {
                    *flags,
                    *_form(said, place),
                    *(f"{name} {3 * n // (len(terms) + 1)}" for name, n in shares.items()),
                }
                signs.append({"", role, *own, *(f"{role}, {sign}" for sign in own), *_wording(said, place)})
                earlier |= terms.keys()
            yield exchange, said, signs


def _terms(messages: Sequence[Said]) -> set[str]:
    return {term for said in messages for terms in said.terms for term in terms}


def _form(said: Said, place: int) -> Iterator[str]:
    remark, stated = said.remarks[place], said.stated[place]
    yield from (f"place {place.bit_length()}", f"among {len(said.remarks).bit_length()}", f"depth {remark.depth}")
    yield from (
        f"terms {len(said.terms[place]).bit_length()}",
        f"kind {stated.kind if stated.confidence >= 0.5 else ''}",
    )
    yield from (name for name, cue in _CUES.items() if cue.search(remark.text))
    marks = {
        "bold": remark.stressed,
        "pasted": remark.pasted,
        "question": is_question(remark.text),
        "led": remark.lead is not None,
    }
    yield from (name for name, holds in marks.items() if holds)


def _wording(said: Said, place: int) -> Iterator[str]:
    words, lead = _WORD.findall(said.remarks[place].text.lower()), said.remarks[place].lead
    yield from (f"'{word}" for word in [*words, " ".join(["^", *words[:1]]), " ".join(["^", *words[:2]])])
    if lead is not None:
        yield from (f"'after {term}" for term in said.terms[lead])


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return weights
