"""The promises, new dates and reports in one message, as far as its own words tell."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from helm.memory.dates.finding import When, find_times
from helm.memory.dates.noticing import is_certain
from helm.memory.promises.matters import DEEDS, Direction, Due, Matter, State
from helm.memory.promises.pledges import REPAYMENT, Pledge, Wording, move_in, pledge_in
from helm.memory.promises.reports import gist_of, report_in
from helm.memory.promises.wording import clauses, frame, is_someone, respelt, with_it_named
from helm.memory.sentences import is_question
from helm.memory.statements.heard import Heard, Sentence
from helm.memory.statements.readings import Kind

# The classifier shares its chances among fifteen labels, so wording that is plain needs only a little of its support.
SOME_SUPPORT = 0.1
LONGEST = 300  # characters of a clause

_LEAD = re.compile(
    r"(?:\b(?:by|on|before|until|till|no later than|due|for|at|over|around|sometime|first thing|in|the) )*$",
    re.IGNORECASE,
)
_DEADLINE = re.compile(r"\b(?:by|before|due|than)\b", re.IGNORECASE)
_ABOUT = re.compile(
    r"\b(?:from|of|about|since|for|the) $|\b(?:lent|borrowed|gave|took|left)(?: \w+)? (?:at|on|in) $", re.IGNORECASE
)
_REPAID = frame(REPAYMENT)
_LENT = re.compile(r"\b(?:lent|loaned|borrowed)\b", re.IGNORECASE)
_SPEAKS = re.compile(r"\b(?:i'd|i'll|he'd|she'd|they'd|he'll|she'll|would|will)\b", re.IGNORECASE)


class Said(NamedTuple):
    sentence: Sentence
    lead_in: str  # the clauses before it
    matter: Matter
    act: Literal["promises", "moves"] | State
    weak: bool = False  # it can repeat a promise, but is too slight to make one


def hear(heard: Heard) -> Iterator[Said]:
    for n, sentence in enumerate(heard.sentences):
        if is_question(sentence.text):
            continue
        lead_in, sayings = "", []
        previous = heard.sentences[n - 1].text[-LONGEST:] if n else ""
        for clause in clauses(sentence.text):
            if len(clause) <= LONGEST and (said := _hear(heard, sentence, clause, lead_in, previous)):
                sayings.append(said)
            lead_in += f"{clause}. "
        yield from sayings
        if len(sentence.text) <= LONGEST and not _is_tentative(sentence) and (gist := _gist(heard, sentence, sayings)):
            yield gist


def _is_tentative(sentence: Sentence) -> bool:
    return sentence.kind in (Kind.ASSUMPTION, Kind.OPEN_QUESTION)


def _gist(heard: Heard, sentence: Sentence, sayings: list[Said]) -> Said | None:
    if any(said.act == "moves" or (said.act == "promises" and not said.weak) for said in sayings):
        return None
    handed = next((said.matter.direction for said in sayings if said.matter.deed in ("send", "pay")), None)
    report = gist_of(respelt(sentence.text).rstrip(".!"), handed)
    if not report or (report.state is State.DROPPED and _only_for_now(heard, sentence.text)):
        return None
    return Said(sentence, "", report.matter, report.state)


def _only_for_now(heard: Heard, text: str) -> bool:
    """ "She doesn't need it today" calls nothing off."""
    return not re.search("any ?more|no longer|after all", text) and bool(
        _without_times(text, find_times(text, heard.message.said_at, "future"), heard)[1]
    )


def _hear(heard: Heard, sentence: Sentence, clause: str, lead_in: str, previous: str) -> Said | None:
    times = find_times(clause, heard.message.said_at, "future")
    words, due = _without_times(clause, times, heard)
    pledge = pledge_in(words)
    if _is_tentative(sentence) and not (pledge and pledge.wording is Wording.SWORN):
        return None
    report = report_in(clause if " until " in clause else words)
    if report and report.state is State.DROPPED:
        return None if _only_for_now(heard, clause) else Said(sentence, lead_in, report.matter, report.state)
    if pledge:
        matter = replace(with_it_named(pledge.matter, lead_in or previous * bool(_LENT.search(previous))), due=due)
        return Said(sentence, lead_in, matter, "promises", weak=not _binds(pledge, due, sentence))
    if due and (moved := move_in(words)):
        return Said(sentence, lead_in, replace(moved, deed=None, due=due), "moves")
    if report and (_is_a_deed(report.matter) or _supports(sentence, Kind.COMPLETED)):
        return Said(sentence, lead_in, report.matter, report.state)
    return None


def _is_a_deed(matter: Matter) -> bool:
    return matter.deed in DEEDS or matter.is_bare or (matter.direction is Direction.OWES and bool(matter.who))


def _binds(pledge: Pledge, due: Due | None, sentence: Sentence) -> bool:
    """ "I'll check" binds nobody: it takes a person, a date or something to hand over."""
    matter = pledge.matter
    handed = matter.deed in ("send", "pay") and not matter.is_bare
    if pledge.wording is Wording.SWORN and (matter.who or due or matter.deed in DEEDS or _REPAID.search(matter.what)):
        return True
    if pledge.wording:
        return bool(matter.who and (sentence.kind or handed or is_someone(matter.who))) or _supports(
            sentence, Kind.COMMITMENT
        )
    if matter.who and is_someone(matter.who) and matter.deed in ("send", "pay", "contact") and _is_mine(matter):
        return True
    if sentence.kind is Kind.COMMITMENT:
        return bool(matter.who or due or handed)
    return bool(matter.who and (due or handed)) and _supports(sentence, Kind.COMMITMENT)


def _is_mine(matter: Matter) -> bool:
    return matter.direction is Direction.OWES or bool(re.search(r"\b(?:me|us|my|our)\b", matter.what))


def _supports(sentence: Sentence, kind: Kind) -> bool:
    return sentence.chances[kind] >= SOME_SUPPORT


def _without_times(clause: str, times: list[When], heard: Heard) -> tuple[str, Due | None]:
    """The deadline is the time after "by", or else the last. "The notes from Monday" and "I told her on Monday" give none."""
    deadlines, speaks = [], _SPEAKS.search(clause)
    words = clause
    for when in reversed(times):
        start, stop = when.span
        lead = _LEAD.search(clause, max(0, start - 30), start)
        begins = lead.start() if lead else start
        firm = bool(_DEADLINE.search(clause, begins, start))
        if clause[stop : stop + 2] == "'s" or (not firm and _ABOUT.search(clause, 0, start)):
            continue
        words = f"{words[:begins].rstrip()} {words[stop:].lstrip()}".replace(" ,", ",")
        told_then = (
            speaks and stop <= speaks.start() and re.search(r"\b(?:told|said|promised)\b", clause[: speaks.start()])
        )
        if not told_then and (firm or when.end >= heard.message.said_at):
            certain = is_certain(when, clause, heard.message.payload.undated)
            before = not when.timed and "before" in clause[begins:start].lower()
            by = int(
                (when.start if before or (when.timed and when.start > heard.message.said_at) else when.end).timestamp()
            )
            deadlines.append((firm, start, Due(clause[begins:stop], by if certain else None, when.timed)))
    words = re.sub(r"(?: at the latest| instead(?! of))", "", words).strip(" ,") if times else words
    return words, max(deadlines, key=lambda deadline: deadline[:2])[2] if deadlines else None
