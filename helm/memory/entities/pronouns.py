"""Whom "he" or "she" means: the one person who fits, in the nearest sentence that has any."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from helm.memory.entities import directory
from helm.memory.entities.lexicon import is_ordinary
from helm.memory.entities.names import is_addressed, names_in
from helm.memory.entities.records import EntityKind, Mention, Sex
from helm.memory.entities.relations import relations_in, strangers_in
from helm.memory.sentences import Span
from helm.memory.words import Words
from helm.store.events import Event
from helm.store.ledger import Reader

REACH = 3  # sentences
LONGEST_LOOKED_BACK = 1000  # characters of an earlier message
PAUSE = timedelta(hours=1)  # after which a message no longer continues the one before

_PRONOUN = re.compile(r"\b(?:(she|hers?)|he|hi[ms])\b", re.IGNORECASE)
_ANIMATE = (EntityKind.PERSON, EntityKind.ANIMAL)


class _Someone(NamedTuple):
    entity: str | None  # None: a person who could not be identified, and who may still be the one meant
    span: Span
    sex: Sex | None = None
    kind: EntityKind | None = None


def pronouns_in(text: str) -> list[tuple[Span, Sex]]:
    return [(Span(*found.span()), "f" if found[1] else "m") for found in _PRONOUN.finditer(text)]


class Antecedents:
    def __init__(self, store: Reader, message: Event[Words]) -> None:
        self._store, self._message = store, message
        self._sentences: list[list[_Someone]] = []

    def next_sentence(self) -> None:
        self._sentences.append([])

    def add(self, entity: str | None, span: Span, sex: Sex | None = None, kind: EntityKind | None = None) -> None:
        self._sentences[-1].append(_Someone(entity, span, sex, kind))

    def meant_by(self, text: str, span: Span, sex: Sex, unrecorded: Sequence[Mention]) -> str | None:
        is_object = re.match(r"(?i:him\b|her(?:\W*$|,| (?:to|a|the|about|that|on|at|for)\b))", text[span.start :])
        # In "Ana called her", she is not Ana.
        own = [
            s
            for s in self._sentences[-1]
            if not is_object or re.search(r"[,;]| (?:and|but|I) ", text[s.span.stop : span.start])
        ]
        for group in self._nearest_first(own):
            fitting = {
                someone.entity: self._animate(someone, unrecorded) for someone in group if self._fits(someone, sex)
            }
            people = [e for e, animate in fitting.items() if animate] or [
                e for e, animate in fitting.items() if animate is None
            ]
            if people:
                entity = people[0] if len(people) == 1 else None
                self.add(entity, span, sex, EntityKind.PERSON)
                return entity
        return None

    def _fits(self, someone: _Someone, sex: Sex) -> bool:
        return (someone.sex or (someone.entity and directory.sex_of(self._store, someone.entity)) or sex) == sex

    def _animate(self, someone: _Someone, unrecorded: Sequence[Mention]) -> bool | None:
        """None for a rare name with nothing yet to tell by, which may be a person's."""
        if someone.entity is None or someone.kind:
            return True
        kind = next((m.kind for m in unrecorded if m.entity == someone.entity and m.kind), None)
        kind = kind or directory.kind_of(self._store, someone.entity)
        if kind is not EntityKind.THING:
            return kind in _ANIMATE
        keys = [
            *directory.keys_of(self._store, someone.entity),
            *(m.key or "" for m in unrecorded if m.entity == someone.entity),
        ]
        return None if any(key[-1:].isalpha() and not is_ordinary(key.split()[0]) for key in keys) else False

    def _nearest_first(self, own: list[_Someone]) -> Iterator[list[_Someone]]:
        yield own
        yield from reversed(self._sentences[-REACH - 1 : -1])
        if len(self._sentences) > REACH:
            return
        message = self._message
        clause = "WHERE seq IN (SELECT seq FROM events WHERE conversation = ? AND seq < ? ORDER BY seq DESC LIMIT 30)"
        earlier = self._store.events(
            Words, f"{clause} AND type = 'message' ORDER BY seq DESC LIMIT 2", message.conversation, message.seq
        )
        for before in earlier:
            if abs(message.said_at - before.said_at) > PAUSE:
                return
            sql = "SELECT entity, start, stop FROM placed_mentions WHERE message = ? AND form != 'speaker'"
            rows, text = self._store.rows(sql, before.seq), before.payload.text[:LONGEST_LOOKED_BACK]
            rows = [row for row in rows if not is_addressed(before.payload.text, Span(*row[1:]))]
            linked = {start for _, start, _ in rows}
            others = [*strangers_in(text), *(relation.span for relation in relations_in(text) if relation.listed)]
            others += [
                name.span for name in names_in(text) if name.kind is EntityKind.PERSON or is_addressed(text, name.span)
            ]
            known = [_Someone(directory.surviving(self._store, entity), Span(*at)) for entity, *at in rows]
            yield known + [_Someone(None, span) for span in others if span.start not in linked]
