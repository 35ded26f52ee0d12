"""Where each remark belongs in a capsule, and how much a successor needs it.

Most of that follows from its place in an exchange: what the operator asked, what the assistant said on the way, and
the report with which it stopped.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from helm.continuity.capsule.choosing import Piece, terms_of
from helm.continuity.capsule.lines import Section
from helm.continuity.capsule.remarks import Remark, remarks_in
from helm.continuity.capsule.talk import READ_OF_ONE, SURE, Stated, Talk
from helm.memory.sentences import is_question
from helm.memory.words import Message
from helm.prose import one_line
from helm.store.events import Authority, Event

K = dict(doubt=0.8, op=1.1, mid=0.8, pos=0.4, why=1.35, list=0.9, bold=1.2, did=1.2, ask=0.7, head=1)
OPERATOR = "Operator: "
UNDER_WAY = 4  # the last exchanges, whose proposals may still be taken up
SAME_MATTER = 0.5  # the share of an open item's words that a later report of work must hold to close it


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("'", "['’]"), re.IGNORECASE)


_NARRATES = _cue(r"(?:(?:now|first|next|then|also|and|so),? )*(?:let me|let's|i'll|i will|i need to|i'm going to|i should)\b|now (?:\w+ the|i (?:see|understand|have))\b|based on ")
_CONCEDES = _cue(
    r"you(?:'re| are| were) (?:\w+ )?(?:right|correct)|\bi (?:was|am|'m) (?:\w+ )?(?:wrong|mistaken|imprecise|being \w+|not (?:sure|certain))"
    r"|\bmy (?:mistake|bad|error|apologies)|\bi (?:apologi[sz]e|mis\w+|over(?:looked|s\w+|complicated)|forgot|assumed|stand corrected|should have)"
    r"|^(?:oops|sorry|good catch|correction)\b"
)
_REPORTS = _cue(
    r"^(?:done|fixed|added|updated|removed|created|implemented|committed|pushed|merged|changed|replaced|reverted|renamed|sent|booked)\b"
    r"|\b(?:i've|i have|has been|have been) (?:\w+ly |now |also )?(?:\w+ed|made|written|set|sent|built|done|put)\b"
    r"|\btests? (?:now )?pass|\b(?:is|are) now\b|\bnow (?:has|have|uses|works)\b"
)
_EXPLAINS = _cue(
    r"\b(?:because|since|so that|root cause|caused?|the (?:\w+ )?(?:issue|problem|bug|fix|reason|culprit)|that's why|which means|instead of"
    r"|rather than|trade-?off|turns out|otherwise|recommend\w*|workaround)\b"
)
_KILLS = _cue(r"\b(?:rule[sd] out|(?:did|does|wo)n't (?:work|help)|dead end|red herring|not the (?:cause|culprit|problem))\b")
_OWED = _cue(
    r"\b(?:still (?:needs?|to do|open|outstanding|pending|unknown|unresolved)|not yet|todo(?=:)|follow[- ]up|open question|unresolved"
    r"|(?:have|has)n't (?:\w+ ){1,6}yet|next steps?|remains? to|come back to|for later|separate (?:pr|ticket|issue))\b"
)
_REPLIES = _cue(r"(?:no+|nope|nah|not|don't|leave|skip|neither)\b")
_PROPOSES = _cue(r"\bthe fix\b.{0,30}(?:\bis\b|would|:)|\bi(?:'d| would)? (?:suggest|recommend)|\bwe (?:need to|should)\b")
_BINDS = _cue(r"\b(?:never|always|must|make sure|do not|don't (?!know|think|see|understand|remember))\b")


@dataclass(frozen=True)
class _Said:
    message: Event[Message]
    remarks: list[Remark]
    stated: list[Stated]
    answers: str | None = None  # the message whose question it quotes

    @property
    def typed(self) -> bool:
        return self.message.authority is not Authority.ASSISTANT

    def says(self, kind: str, cue: re.Pattern[str], among: int = 3) -> bool:
        """Whether it opens with a remark of that kind."""
        opening = zip(self.remarks[:among], self.stated, strict=False)
        return bool(cue.match(self.message.payload.text.strip())) or any(_is(kind, cue, *pair) for pair in opening)


def pieces_of(talk: Talk) -> list[Piece]:
    """In the order in which they were said."""
    pieces = [
        piece
        for message in talk.earlier
        for piece in _pieces(_said(message, talk), Section.FOUND, 0.7)
        if piece.section is not Section.FOUND
    ]
    exchanges = _exchanges([_said(message, talk) for message in talk.recent])
    spoken = [n for n, exchange in enumerate(exchanges) if exchange[0].typed]
    latest = [n for n in spoken if exchanges[n][0].message.conversation == exchanges[spoken[-1]][0].message.conversation]
    opening = next((n for n in latest if len(terms_of(" ".join(r.text for r in exchanges[n][0].remarks))) > 1), None)
    for n, exchange in enumerate(exchanges):
        weight = (0.85 + 0.3 * n / len(exchanges)) * (1 if exchange[0].typed else 0.5)  # else a subagent's
        doubted = any(map(_is_conceded, exchanges[n + 1 : n + 2]))
        own = _exchange(exchange, weight * (K["doubt"] if doubted else 1), n == opening, n in latest[-1:])
        pieces += map(_as_next, own) if n in latest[-UNDER_WAY:] else own
    return _without_finished(pieces)


def _as_next(piece: Piece) -> Piece:
    if piece.speaker or piece.section is Section.DONE or not _PROPOSES.search(piece.text):
        return replace(piece, weight=1.25 * piece.weight)
    return replace(piece, section=Section.NEXT, text=f"Proposed: {piece.text}", weight=2.5 * piece.weight, lead=None)


def _said(message: Event[Message], talk: Talk) -> _Said:
    remarks = remarks_in(message.payload.text[:READ_OF_ONE], message.authority is not Authority.ASSISTANT)
    return _Said(message, remarks, [talk.stated.get((message.seq, r.span.start), Stated("", 0, None)) for r in remarks])


def _exchanges(talk: Sequence[_Said]) -> list[list[_Said]]:
    """A human's message, and what the assistant said until the next."""
    exchanges: list[list[_Said]] = []
    current: dict[str | None, list[_Said]] = {}
    for said in talk:
        if said.typed and (before := current.get(said.message.conversation)):
            said = _answering(said, before[-1])
        if said.typed or said.message.conversation not in current:
            current[said.message.conversation] = []
            exchanges.append(current[said.message.conversation])
        current[said.message.conversation].append(said)
    return exchanges


def _answering(reply: _Said, asked: _Said) -> _Said:
    """ "No, leave it" means nothing without the question."""
    questions = [remark.text for remark in asked.remarks[-2:] if is_question(remark.text)]
    if asked.typed or not (questions and reply.remarks) or not _REPLIES.match(first := reply.remarks[0].text):
        return reply
    answer = reply.remarks[0]._replace(text=f"{first} (to “{one_line(questions[-1], 120)}”)")
    return replace(reply, remarks=[answer, *reply.remarks[1:]], answers=asked.message.id)


def _is_conceded(exchange: Sequence[_Said]) -> bool:
    """Whether the assistant gave way to the operator, which puts in doubt what it said before."""
    return any(reply.says("concession", _CONCEDES, 2) for reply in exchange[1:2])


def _exchange(exchange: Sequence[_Said], weight: float, opening: bool, last: bool) -> Iterator[Piece]:
    closing = exchange[-1]
    done = not closing.typed and closing.says("completed", _REPORTS)
    section = Section.DONE if done else Section.FOUND
    for place, said in enumerate(exchange):
        if said.typed:
            asks = len(exchange) > 1 or any(is_question(remark.text) for remark in said.remarks)
            if opening and asks:
                yield from _pieces(said, Section.OBJECTIVE, 3 * weight)
            elif last and asks and not done:
                yield from _pieces(said, Section.OPEN, 2.5 * weight)
            else:
                yield from _pieces(said, Section.CORRECTED if _is_conceded(exchange) else section, K["op"] * weight)
        elif last and place >= len(exchange) - 3 and not done:
            yield from _pieces(said, Section.OPEN, 1.6 * weight, last=said is closing)
        else:
            share = 1.15 if said is closing else K["mid"]
            yield from _pieces(said, section, share * weight * (1.4 if last or opening else 1), last and said is closing)


def _pieces(said: _Said, section: Section, weight: float, last: bool = False) -> list[Piece]:
    message, pieces = said.message, dict[int, Piece]()
    by_operator = message.authority is Authority.OPERATOR
    speaker = OPERATOR if by_operator else f"{message.payload.speaker or 'Someone'}: " if said.typed else ""
    conceding, evidence = 0, (message.id, *filter(None, [said.answers]))
    for place, (remark, stated) in enumerate(zip(said.remarks, said.stated, strict=True)):
        text, own, worth = remark.text, section, weight * (1 - K["pos"] + K["pos"] * 0.85**place)
        if not said.typed and _is("concession", _CONCEDES, remark, stated):
            conceding = 3  # the next remarks say what was wrong, and what is right
        if stated.standing == "gone" or len(terms_of(text)) < 2 - (text.endswith(":") or text.startswith("`")):
            continue
        if (conceding := conceding - 1) >= 0 and not _NARRATES.match(text):
            own, worth = Section.CORRECTED, worth * 1.6
        elif not said.typed and (_NARRATES.match(text) or is_question(text)):
            if last and place >= len(said.remarks) - 3:
                own, worth = Section.NEXT, worth * 2
            else:
                own, worth = Section.FOUND if section is Section.OPEN else section, worth * 0.3
        elif remark.pasted:
            pass
        elif by_operator and _is("constraint", _BINDS, remark, stated) and not is_question(text):
            own, worth = Section.CONSTRAINTS, worth * 1.6
        elif by_operator and stated.kind == "objective" and stated.confidence >= SURE:
            own, worth = Section.OBJECTIVE, worth * 2
        elif _KILLS.search(text):
            own, worth = Section.KILLED, worth * 1.5
        elif _OWED.search(text) and not text.endswith(":"):
            own, worth = Section.OPEN, worth * 1.5
        elif section is Section.OPEN and _is("completed", _REPORTS, remark, stated):
            own = Section.DONE
        worth *= (K["why"] if _EXPLAINS.search(text) else 1) * (1, 0.95, 0.75)[remark.depth]
        worth *= (K["bold"] if remark.stressed else 1) * (K["did"] if _REPORTS.search(text) else 1)
        worth *= K["ask"] if said.typed and is_question(text) else 1
        lead = pieces.get(remark.lead) if remark.lead is not None else None
        text += f" ({stated.standing})" if stated.standing else ""
        if not (lead and lead.section is own):
            heads = (p for p in pieces.values() if p.section is own and not _NARRATES.match(p.text) and len(terms_of(p.text)) > 2)
            lead = next(heads, None) if K["head"] and not said.typed else None
        pieces[place] = Piece(own, text, worth * (0.5 if text.endswith(":") else 1), evidence, speaker, place, lead and lead.place)
    return list(pieces.values())


def _is(kind: str, cue: re.Pattern[str], remark: Remark, stated: Stated) -> bool:
    return (stated.kind == kind and stated.confidence >= SURE) or bool(cue.search(remark.text))


def _without_finished(pieces: Sequence[Piece]) -> list[Piece]:
    """What was open is not, once a later message reports work on the same matter."""
    reported: dict[str, set[str]] = {}
    kept = []
    for piece in reversed(pieces):
        if piece.section in (Section.OPEN, Section.NEXT):
            matter = terms_of(_OWED.sub(" ", piece.text)).keys()
            later = (words for message, words in reported.items() if message != piece.evidence[0])
            if any(len(matter & words) >= SAME_MATTER * len(matter) for words in later):
                continue
        elif piece.section is Section.DONE or _REPORTS.search(piece.text):
            reported.setdefault(piece.evidence[0], set()).update(terms_of(piece.text))
        kept.append(piece)
    return kept[::-1]
