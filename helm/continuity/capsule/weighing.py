"""Where each remark belongs in a capsule, and how much it weighs there."""

import math
from collections.abc import Iterator

from helm.continuity.capsule import cues
from helm.continuity.capsule.choosing import Piece
from helm.continuity.capsule.exchanges import Exchange, Said, exchanges_in, said_in
from helm.continuity.capsule.lines import Section
from helm.continuity.capsule.overtaken import as_it_stands
from helm.continuity.capsule.talk import SURE, Talk
from helm.memory.sentences import is_question
from helm.store.events import Authority

OPERATOR = "Operator: "
UNDER_WAY = 4  # the last exchanges, whose proposals may still be taken up
CONCESSION = 3  # remarks: the admission, what was wrong, and what is right

_SETTLING = ("decision", "constraint", "completed", "objective")

# What a summary tends to lose counts for more.
_WORTH = dict.fromkeys(Section, 1.3) | {
    Section.DONE: 1,
    Section.FOUND: 1,
    Section.OBJECTIVE: 2,
    Section.NEXT: 2,
    Section.OPEN: 1.6,
}


def pieces_of(talk: Talk) -> list[Piece]:
    """In the order in which they were said."""
    earlier = [Exchange([said_in(message, talk)]) for message in talk.earlier]
    exchanges = [*earlier, *exchanges_in(talk)]
    pieces = [piece for exchange in exchanges for said in exchange.said for piece in _pieces(exchange, said)]
    old = {message.id for message in talk.earlier}
    return as_it_stands([p for p in pieces if p.section is not Section.FOUND or p.evidence[0] not in old])


def _pieces(exchange: Exchange, said: Said) -> Iterator[Piece]:
    message, heads = said.message, dict[Section, int]()
    speaker = f"{message.payload.speaker or 'Someone'}: " if said.typed else ""
    speaker = OPERATOR if message.authority is Authority.OPERATOR else speaker
    evidence, sections = (message.id, *filter(None, [said.answers])), list(_sections(exchange, said))
    for place, (remark, stated, section) in enumerate(zip(said.remarks, said.stated, sections, strict=True)):
        text, size = remark.text, len(said.terms[place])
        if stated.standing == "gone" or size < 2 - (
            text.endswith(":") or text.startswith("`") or _owns_up(said, place)
        ):
            continue
        # A detail is lost on a reader who has not been told what the message is about.
        lead = remark.lead if remark.lead is not None and sections[remark.lead] is section else heads.get(section)
        if _owns_up(said, place) and place:
            lead, heads[section] = place - 1, place
        if (size > 2 or cues.RETRACTS.search(text)) and not (said.typed or cues.NARRATES.match(text)):
            heads.setdefault(section, place)
        weight = _WORTH[section] * _weight(exchange, said, place)
        text = f"Proposed: {text}" if section is Section.NEXT and cues.PROPOSES.search(text) else text
        yield Piece(
            section, text + (f" ({stated.standing})" if stated.standing else ""), weight, evidence, speaker, place, lead
        )


def _owns_up(said: Said, place: int) -> bool:
    """So briefly, as in "I misread it", that only the remark before says to what."""
    brief = not said.typed and place < len(said.remarks) and len(said.terms[place]) <= 2
    return brief and bool(cues.RETRACTS.search(said.remarks[place].text))


def _weight(exchange: Exchange, said: Said, place: int) -> float:
    remark, text = said.remarks[place], said.remarks[place].text
    parting = exchange.from_end == 0 and said is exchange.said[-1]
    factors = (
        (not exchange.said[0].typed, 0.5),  # a subagent's
        (exchange.doubted, 0.8),
        (exchange.opening or exchange.from_end in range(UNDER_WAY), 1.3),
        (not said.typed and said is not exchange.said[-1], 0.7),
        (said.typed and is_question(text), 0.7),
        (not (said.typed or parting) and (is_question(text) or cues.NARRATES.match(text)), 0.3),
        (text.endswith(":"), 0.5),
        (not said.typed and exchange.from_end not in range(UNDER_WAY) and cues.SUGGESTS.search(text), 0.6),
        (remark.depth > 1, 0.8),
        (cues.CONCEDES.search(text) and not said.typed and len(said.terms[place]) > 2, 2),
        (_owns_up(said, place), 4),
        (said.typed and said.stated[place].kind in _SETTLING, 1.5),
        (remark.stressed, 1.2),
        (cues.EXPLAINS.search(text), 1.35),
        (cues.REPORTS.search(text), 1.2),
    )
    return (0.6 + 0.4 * 0.85**place) * math.prod(factor for holds, factor in factors if holds)


def _sections(exchange: Exchange, said: Said) -> Iterator[Section]:
    usual, conceding = _section_of(exchange, said), 0
    by_operator, under_way = said.message.authority is Authority.OPERATOR, exchange.from_end in range(UNDER_WAY)
    for place, (remark, stated) in enumerate(zip(said.remarks, said.stated, strict=True)):
        text = remark.text
        conceding = CONCESSION if not said.typed and said.is_a(place, "concession", cues.CONCEDES) else conceding - 1
        if (conceding > 0 or _owns_up(said, place + 1)) and not cues.NARRATES.match(text):
            yield Section.CORRECTED
        elif not said.typed and (cues.NARRATES.match(text) or is_question(text)):
            parting = exchange.from_end == 0 and said is exchange.said[-1] and place >= len(said.remarks) - 3
            yield Section.NEXT if parting else Section.FOUND if usual is Section.OPEN else usual
        elif remark.pasted:
            yield usual
        elif by_operator and said.is_a(place, "constraint", cues.BINDS) and not is_question(text):
            yield Section.CONSTRAINTS
        elif by_operator and stated.kind == "objective" and stated.confidence >= SURE:
            yield Section.OBJECTIVE
        elif cues.KILLS.search(text):
            yield Section.KILLED
        elif cues.OWED.search(text) and "`" not in text:
            yield Section.OPEN
        elif under_way and not (said.typed or exchange.done) and cues.PROPOSES.search(text):
            yield Section.NEXT
        else:
            yield Section.DONE if usual is Section.OPEN and said.is_a(place, "completed", cues.REPORTS) else usual


def _section_of(exchange: Exchange, said: Said) -> Section:
    """An exchange is kept together, so that a request stands beside what came of it."""
    asks = len(exchange.said) > 1 or any(is_question(remark.text) for remark in said.remarks)
    if said.typed and asks and exchange.opening:
        return Section.OBJECTIVE
    if exchange.from_end == 0 and exchange.cut_short and (said.typed or said in exchange.said[-3:]):
        return Section.OPEN
    if said.typed and exchange.conceded:
        return Section.CORRECTED
    return Section.DONE if exchange.done else Section.FOUND
