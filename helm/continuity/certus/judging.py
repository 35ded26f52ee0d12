"""One sitting: every candidate for a window, under letters dealt at random, and never the window itself."""

import random
import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Literal

from msgspec import Struct

from helm.continuity.capsule.lines import REFERENCE
from helm.continuity.certus.corpus import Window, quoted_in
from helm.continuity.certus.keys import Verdict, judge_by_keys
from helm.continuity.certus.records import ABSENT, PARTIAL, RIGHT, WRONG
from helm.continuity.certus.writing import asking
from helm.seats.consulting import Seat

SCORES = {"right": RIGHT, "partial": PARTIAL, "absent": ABSENT, "wrong": WRONG}

_REFERENCE = re.compile(rf" \[[0-9a-f]{{{REFERENCE}}}\]$", re.MULTILINE)


class Opinion(Struct, frozen=True):
    note: str
    probe: int
    quote: str
    answer: Literal["right", "partial", "absent", "wrong"]
    unsure: bool = False


class Opinions(Struct, frozen=True):
    verdicts: list[Opinion]


def sitting(seat: Seat | None, window: Window, texts: Sequence[str]) -> tuple[list[list[Verdict]], int]:
    """Each text's verdict on each probe, and how many of the seat's had to be left to the keys.

    Equal texts are judged once, so that chance cannot put one above the other.
    """
    bare = [_REFERENCE.sub("", text) for text in texts]
    distinct = list(dict.fromkeys(bare))
    notes = dict(zip(ascii_uppercase, random.sample(distinct, len(distinct)), strict=False))
    heard = _hear(seat, window, notes) if seat else {}
    verdicts = {
        text: [heard.get((letter, n)) or judge_by_keys(probe, text) for n, probe in enumerate(window.sheet.probe, 1)]
        for letter, text in notes.items()
    }
    return [verdicts[text] for text in bare], len(notes) * len(window.sheet.probe) - len(heard) if seat else 0


def _hear(seat: Seat, window: Window, notes: dict[str, str]) -> dict[tuple[str, int], Verdict]:
    probes = {n: {"question": p.question, "true_answer": p.quote} for n, p in enumerate(window.sheet.probe, 1)}
    ask = asking("judge.md", {"notes": notes, "probes": probes}, 2048 + 120 * len(notes) * len(probes))
    heard = {}
    for opinion in seat.consult_for(Opinions, ask, window.sources).verdicts:
        if opinion.note not in notes or opinion.probe not in probes:
            continue
        score = SCORES[opinion.answer]
        if quoted_in(opinion.quote, notes[opinion.note]):
            doubt = min(score, ABSENT) if opinion.unsure else None
            heard[opinion.note, opinion.probe] = Verdict(score, opinion.quote, doubt)
        elif score == ABSENT:
            heard[opinion.note, opinion.probe] = Verdict(ABSENT)
    return heard
