"""Where each remark belongs in a capsule, and how much it weighs there."""

from collections.abc import Iterator, Sequence

from helm.continuity.capsule import cues
from helm.continuity.capsule.choosing import Piece, terms_of
from helm.continuity.capsule.exchanges import Exchange, Said, exchanges_in, said_in
from helm.continuity.capsule.lines import Section
from helm.continuity.capsule.salience import chance_of, signs_in
from helm.continuity.capsule.talk import SURE, Talk
from helm.memory.sentences import is_question
from helm.store.events import Authority

OPERATOR = "Operator: "
UNDER_WAY = 4  # the last exchanges, whose proposals may still be taken up
SAME_MATTER = 0.5  # the share of an open item's words that a later report of work must hold to close it
CONCESSION = 3  # remarks: the admission, what was wrong, and what is right
POWER = 0.5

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
    pieces = [
        piece
        for exchange, said, signs in signs_in([*earlier, *exchanges_in(talk)])
        for piece in _pieces(exchange, said, [chance_of(own) for own in signs])
    ]
    old = {message.id for message in talk.earlier}
    return _without_finished([p for p in pieces if p.section is not Section.FOUND or p.evidence[0] not in old])


def _pieces(exchange: Exchange, said: Said, chances: Sequence[float]) -> Iterator[Piece]:
    message, heads = said.message, dict[Section, int]()
    speaker = f"{message.payload.speaker or 'Someone'}: " if said.typed else ""
    speaker = OPERATOR if message.authority is Authority.OPERATOR else speaker
    evidence, sections = (message.id, *filter(None, [said.answers])), list(_sections(exchange, said))
    for place, (remark, stated, section) in enumerate(zip(said.remarks, said.stated, sections, strict=True)):
        text, size = remark.text, len(said.terms[place])
        if stated.standing == "gone" or size < 2 - (text.endswith(":") or text.startswith("`")):
            continue
        # A detail is lost on a reader who has not been told what the message is about.
        lead = remark.lead if remark.lead is not None and sections[remark.lead] is section else heads.get(section)
        if size > 2 and not (said.typed or cues.NARRATES.match(text)):
            heads.setdefault(section, place)
        weight = chances[place] ** POWER * _WORTH[section] * (1 if exchange.said[0].typed else 0.5)  # else a subagent's
        text = f"Proposed: {text}" if section is Section.NEXT and cues.PROPOSES.search(text) else text
        yield Piece(
            section, text + (f" ({stated.standing})" if stated.standing else ""), weight, evidence, speaker, place, lead
        )


def _sections(exchange: Exchange, said: Said) -> Iterator[Section]:
    usual, conceding = _section_of(exchange, said), 0
    by_operator, under_way = said.message.authority is Authority.OPERATOR, exchange.from_end in range(UNDER_WAY)
    for place, (remark, stated) in enumerate(zip(said.remarks, said.stated, strict=True)):
        text = remark.text
        conceding = CONCESSION if not said.typed and said.is_a(place, "concession", cues.CONCEDES) else conceding - 1
        if conceding > 0 and not cues.NARRATES.match(text):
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
    if exchange.from_end == 0 and asks and not exchange.done and (said.typed or said in exchange.said[-3:]):
        return Section.OPEN
    if said.typed and exchange.conceded:
        return Section.CORRECTED
    return Section.DONE if exchange.done else Section.FOUND


def _without_finished(pieces: Sequence[Piece]) -> list[Piece]:
    """What was open is not, once a later message reports work on the same matter."""
    reported: dict[str, set[str]] = {}
    kept = []
    for piece in reversed(pieces):
        if piece.section in (Section.OPEN, Section.NEXT):
            matter = terms_of(cues.OWED.sub(" ", piece.text)).keys()
            later = (words for message, words in reported.items() if message != piece.evidence[0])
            if any(len(matter & words) >= SAME_MATTER * len(matter) for words in later):
                continue
        elif piece.section is Section.DONE or cues.REPORTS.search(piece.text):
            reported.setdefault(piece.evidence[0], set()).update(terms_of(piece.text))
        kept.append(piece)
    return kept[::-1]
