"""A question that leans on the turns before it, made to stand alone."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from helm.memory.entities.directory import Entity, kind_of, sex_of
from helm.memory.entities.pronouns import pronouns_in
from helm.memory.entities.records import EntityKind, Sex
from helm.memory.entities.relations import relations_in
from helm.memory.entities.spotting import entities_in
from helm.memory.terms import content_words, stems_of
from helm.memory.words import Message
from helm.store.events import Event
from helm.store.ledger import Reader

REACH = 6  # messages
LONGEST = 300  # characters that are read of each
WHICH = "Which one"

_THING = re.compile(
    r"\b(?:its?|they|them|their|there|that(?=\W*$| (?:is|was|cost|be|for|one|due|happen))|those)\b", re.I
)
_GOES_ON = re.compile(r"\W*(?:and|so|but|also|then|ok(?:ay)?)\b\W*", re.IGNORECASE)
_INSTEAD = re.compile(r"\W*(?:and|(?:and )?(?:what|how) about) (.+?)\W*$", re.IGNORECASE)
_NUMBER = re.compile(r"\b\d+\b")
_TOGETHER = re.compile(r"\b(?:between|both|together|meet|met)\b", re.IGNORECASE)
_NOT_OWNED = re.compile(r"\W*$| (?:to|a|the|about|that|on|at|for|in|by|with|from|back|yet)\b")


class Reading(NamedTuple):
    question: str
    before: str = ""  # the exchange that it follows, for the reader
    sources: tuple[str, ...] = ()  # the earlier messages that it draws on


def following(question: str, answer: str) -> str:
    return f"{question} {answer}."


def readings_of(store: Reader, question: str, earlier: Sequence[Event[Message]], project: str | None) -> list[Reading]:
    """The ways to take a question, likeliest first."""
    earlier = earlier[-REACH:]
    asked = [message for message in earlier if not message.payload.route]
    if not asked:
        return [Reading(question)]
    last, reply = asked[-1].payload.text[:LONGEST], earlier[-1].payload
    sources = tuple(message.id for message in earlier)
    if reply.text.startswith(WHICH) and (chosen := _chosen(store, question, last, project)):
        return [Reading(chosen, sources=sources)]
    if swapped := _swapped(store, question, last, project):
        return [Reading(swapped, sources=sources)]
    own = entities_in(store, question, project)
    before = following(last, opening_of(reply.text)) if reply.route == "answer" else last
    if pronouns := [pronoun for pronoun in pronouns_in(question) if not own or pronoun[0].start < own[0].span.start]:
        span, sex = pronouns[0]
        person = _meant(store, earlier, sex, project)
        if person is None:
            return [Reading(question, before, sources)]
        word = span.of(question).lower()
        owns = word in ("his", "hers") or (word == "her" and not _NOT_OWNED.match(question, span.stop))
        named = question[: span.start] + person.name + ("'s" if owns else "") + question[span.stop :]
        return [Reading(_GOES_ON.sub("", named, 1) if _GOES_ON.match(named) else named, sources=sources)]
    alone = bool(own or re.search(r"\b(?:my|our)\b", question, re.IGNORECASE))
    if _THING.search(question) and not alone:
        return [Reading(question, before, sources)]
    if not alone and (_GOES_ON.match(question) or len(content_words(question)) <= 1):
        return [Reading(question, before, sources), *([Reading(question)] if content_words(question) else [])]
    return [Reading(question)]


def halves_of(store: Reader, question: str, project: str | None) -> list[str]:
    """ "How old are Ana and Ben?" is two questions."""
    spans = sorted({*_subjects_in(store, question, project), *(found.span() for found in _NUMBER.finditer(question))})
    for one, other in pairwise(spans):
        if question[one[1] : other[0]] == " and " and not _TOGETHER.search(question):
            return [question[: one[1]] + question[other[1] :], question[: one[0]] + question[other[0] :]]
    return []


def opening_of(reply: str) -> str:
    """An answer leads with the words that answer, or else quotes them."""
    lead, _, quote = reply.partition("“")
    return (
        re.split(r"(?:, \w+)?\. (?:On|By|You) ", lead)[0]
        if re.search(r"\. (?:On|By|You) ", lead)
        else quote.partition("”")[0]
    )


def _meant(store: Reader, earlier: Sequence[Event[Message]], sex: Sex, project: str | None) -> Entity | None:
    """Someone whom the operator named comes before someone whom Helm's reply to it did."""
    turns = [n for n, message in enumerate(earlier) if not message.payload.route]
    for turn in reversed(turns):
        said, *replies = (message.payload.text[:LONGEST] for message in earlier[turn : turn + 2])
        texts = [said] if pronouns_in(said) and turn != turns[0] else [said, *map(opening_of, replies), *replies]
        if re.match(r"\W*(?:and )?who(?!['’]s [A-Z])\b", said, re.IGNORECASE):
            texts = [*map(opening_of, replies), *texts]
        for text in texts:
            for named in (
                reversed(entities_in(store, text, project)) if text is said else entities_in(store, text, project)
            ):
                [entity, *others] = named.candidates
                animate = kind_of(store, entity.id, project) in (EntityKind.PERSON, EntityKind.ANIMAL)
                if not others and (sex_of(store, entity.id) or (animate and sex)) == sex:
                    return entity
    return None


def _swapped(store: Reader, question: str, last: str, project: str | None) -> str | None:
    """ "And my brother?" asks the last question again, of someone else."""
    if not (instead := _INSTEAD.match(question)):
        return None
    other = re.sub(r"['’]s$", "", instead[1])
    if (0, len(other)) not in _subjects_in(store, other, project) or not (old := _subjects_in(store, last, project)):
        return None
    return last[: old[0][0]] + other + last[old[0][1] :]


def _subjects_in(store: Reader, text: str, project: str | None) -> list[tuple[int, int]]:
    return sorted({*(n.span for n in entities_in(store, text, project)), *(r.span for r in relations_in(text))})


def _chosen(store: Reader, words: str, question: str, project: str | None) -> str | None:
    """The question again, with the one that the operator has now picked."""
    for named in entities_in(store, question, project):
        said = stems_of(words) - stems_of(named.span.of(question))
        fitting = [entity for entity in named.candidates if said & stems_of(" ".join(entity.aliases))]
        if len(fitting) == 1 and len(named.candidates) > 1:
            return question[: named.span.start] + fitting[0].name + question[named.span.stop :]
    return None
