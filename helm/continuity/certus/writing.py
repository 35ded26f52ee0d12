"""What an engine is asked to write: a summary of its own, or a capsule's lines in fewer words."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from helm.continuity.capsule.lines import Capsule
from helm.continuity.capsule.weighing import OPERATOR
from helm.home.paths import SHIPPED
from helm.seats.consulting import Seat
from helm.seats.engines.protocol import Ask, Line

T = TypeVar("T")


_EXACT = re.compile(r"`[^`]+`|[$£€-]?\w+(?:[.,:/@-]\w+)*%?")
_DENIAL = re.compile(r"\b(?:no|not|never|nothing|none|cannot|without)\b|n['’]t\b", re.IGNORECASE)


@dataclass(frozen=True)
class Written(Generic[T]):
    made: T
    valid: bool  # nothing had to be cut or put back
    remark: str  # to the operator: it shows the register, and is kept from the judge


class Summary(Struct, frozen=True):
    summary: str
    remark: str = ""


class Reworded(Struct, frozen=True):
    number: int
    text: str


class Tightening(Struct, frozen=True):
    lines: list[Reworded]
    remark: str = ""


def asking(prompt: str, shown: object, max_tokens: int, address: str = "") -> Ask:
    system = (SHIPPED / "seed" / prompt).read_text(encoding="utf-8").replace("{address}", address or '"you"')
    return Ask((Line("system", system), Line("user", json.dumps(shown, ensure_ascii=False))), max_tokens=max_tokens)


def summarise(seat: Seat, talk: str, budget: int, sent: Sequence[str], address: str) -> Written[str]:
    ask = asking("certus/summary.md", {"most_characters": budget, "conversation": talk}, 1024 + budget // 2, address)
    reply = seat.consult_for(Summary, ask, sent)
    text = reply.summary.strip()
    return Written(text[:budget], 0 < len(text) <= budget, reply.remark)


def tighten(seat: Seat, capsule: Capsule, sent: Sequence[str], address: str) -> Written[Capsule]:
    """Sections, evidence and the mark of the operator's words never pass through the engine's hands."""
    plain = {number: line.text.removeprefix(OPERATOR) for number, line in enumerate(capsule.lines, 1)}
    shown = [{"number": n, "section": line.section, "text": plain[n]} for n, line in enumerate(capsule.lines, 1)]
    reply = seat.consult_for(Tightening, asking("tighten.md", shown, 1024 + len(capsule.text) // 2, address), sent)
    offered = {each.number: " ".join(each.text.split()) for each in reply.lines}
    kept = {number: text for number, text in offered.items() if number in plain and faithful(plain[number], text)}
    lines = [
        replace(line, text=line.text.removesuffix(plain[number]) + kept.get(number, plain[number]))
        for number, line in enumerate(capsule.lines, 1)
    ]
    return Written(replace(capsule, lines=lines), kept == offered, reply.remark)


def faithful(before: str, after: str) -> bool:
    """No longer, with the same exact values and as many denials, and no new claim to be the operator's."""
    return (
        0 < len(after) <= len(before)
        and _exact(after) == _exact(before)
        and len(_DENIAL.findall(after)) == len(_DENIAL.findall(before))
        and after.count(OPERATOR.strip()) <= before.count(OPERATOR.strip())
    )


def _exact(text: str) -> list[str]:
    """In order, since swapping two values changes what each is the value of."""
    return list(dict.fromkeys(word for word in _EXACT.findall(text) if re.search(r"[\d`_./@]", word)))
