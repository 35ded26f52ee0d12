"""The talk as exchanges: what a human said, what the assistant said on the way, and the report with which it stopped."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from helm.continuity.capsule import cues
from helm.continuity.capsule.choosing import terms_of
from helm.continuity.capsule.remarks import Remark, remarks_in
from helm.continuity.capsule.talk import READ_OF_ONE, SURE, UNSTATED, Stated, Talk
from helm.memory.sentences import is_question
from helm.memory.words import Message
from helm.prose import one_line
from helm.store.events import Authority, Event


@dataclass(frozen=True)
class Said:
    message: Event[Message]
    remarks: list[Remark]
    stated: list[Stated]
    answers: str | None = None  # the message whose question it quotes

    @property
    def typed(self) -> bool:
        return self.message.authority is not Authority.ASSISTANT

    @cached_property
    def terms(self) -> list[dict[str, bool]]:
        return [terms_of(remark.text) for remark in self.remarks]

    def is_a(self, place: int, kind: str, cue: re.Pattern[str]) -> bool:
        stated = self.stated[place]
        return (stated.kind == kind and stated.confidence >= SURE) or bool(cue.search(self.remarks[place].text))

    def opens_with(self, kind: str, cue: re.Pattern[str], among: int) -> bool:
        places = range(len(self.remarks[:among]))
        return bool(cue.match(self.message.payload.text.strip())) or any(self.is_a(n, kind, cue) for n in places)


@dataclass
class Exchange:
    said: list[Said]
    opening: bool = False  # of the latest conversation
    from_end: int | None = None  # how many exchanges follow it there
    doubted: bool = False  # the assistant gave way in the next one

    @cached_property
    def done(self) -> bool:
        return not self.said[-1].typed and self.said[-1].opens_with("completed", cues.REPORTS, 3)

    @cached_property
    def cut_short(self) -> bool:
        """A question has had no reply, or the assistant was still at work."""
        closing = self.said[-1]
        if closing.typed:
            return any(is_question(remark.text) for remark in closing.remarks)
        return not self.done and any(cues.NARRATES.match(r.text) or r.text.endswith(":") for r in closing.remarks[-2:])

    @cached_property
    def conceded(self) -> bool:
        return any(reply.opens_with("concession", cues.CONCEDES, 2) for reply in self.said[1:2])


def said_in(message: Event[Message], talk: Talk) -> Said:
    remarks = remarks_in(message.payload.text[:READ_OF_ONE], message.authority is not Authority.ASSISTANT)
    return Said(message, remarks, [talk.stated.get((message.seq, remark.span.start), UNSTATED) for remark in remarks])


def exchanges_in(talk: Talk) -> list[Exchange]:
    exchanges: list[Exchange] = []
    threads: dict[str | None, list[Exchange]] = {}
    for said in (said_in(message, talk) for message in talk.recent):
        thread = threads.setdefault(said.message.conversation, [])
        if said.typed or not thread:
            thread.append(Exchange([_answering(said, thread[-1].said[-1]) if thread else said]))
            exchanges.append(thread[-1])
        else:
            thread[-1].said.append(said)
    for thread in threads.values():
        for exchange, following in pairwise(thread):
            exchange.doubted = following.conceded
    for first in [exchange.said[0] for exchange in exchanges if exchange.said[0].typed][-1:]:
        _mark_latest(threads[first.message.conversation])
    return exchanges


def _mark_latest(thread: Sequence[Exchange]) -> None:
    for from_end, exchange in enumerate(reversed(thread)):
        exchange.from_end = from_end
    for exchange in [own for own in thread if own.said[0].typed and sum(map(len, own.said[0].terms)) > 1][:1]:
        exchange.opening = True


def _answering(reply: Said, asked: Said) -> Said:
    """ "No, leave it" means nothing without the question."""
    questions = [remark.text for remark in asked.remarks[-3:] if is_question(remark.text)]
    if asked.typed or not (questions and reply.remarks and cues.DECLINES.match(first := reply.remarks[0].text)):
        return reply
    answer = reply.remarks[0]._replace(text=f"{first} (asked: “{one_line(questions[-1], 120)}”)")
    return replace(reply, remarks=[answer, *reply.remarks[1:]], answers=asked.message.id)
