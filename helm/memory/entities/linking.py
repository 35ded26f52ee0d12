"""Deciding whom each name, relation and pronoun of a message means. What could mean two entities is left unlinked."""

import re
from functools import cached_property, partial

from helm.memory.entities import directory
from helm.memory.entities.introductions import introductions
from helm.memory.entities.lexicon import is_ordinary
from helm.memory.entities.names import Name, is_addressed, key_for, names_in
from helm.memory.entities.pronouns import Antecedents, pronouns_in
from helm.memory.entities.records import EntityKind, Form, Mention, Mentioned, Merged, Sex, pair_id
from helm.memory.entities.relations import Relation, compatible, relations_in, strangers_in, unquoted
from helm.memory.entities.spotting import with_known
from helm.memory.sentences import Span, is_question
from helm.memory.statements.heard import Banking, Conclusion, Heard, Sentence
from helm.store.events import VOICES, Authority, id_of

MOST_MENTIONS = 60  # of one message, which is concluded inside a transaction

_I = re.compile(r"\b(?:I|[Mm]y|me)\b|^i\b")


class EntityNoticer:
    def notice(self, heard: Heard) -> Conclusion | None:
        spotted = [(s, list(names_in(s.text)), list(relations_in(s.text))) for s in heard.sentences]
        return partial(_conclude, heard, spotted) if spotted else None


def _conclude(heard: Heard, spotted: list[tuple[Sentence, list[Name], list[Relation]]], banking: Banking) -> None:
    linker = _Linker(heard, banking)
    for sentence, names, relations in spotted:
        if linker.count < MOST_MENTIONS:
            linker.link(sentence, names, relations)


class _Linker:
    """A sentence's mentions are recorded before the next is read, so the directory already knows them."""

    def __init__(self, heard: Heard, banking: Banking) -> None:
        self._message, self._banking, self._tx = heard.message, banking, banking.tx
        self._antecedents = Antecedents(banking.tx, heard.message)
        self._here: list[Mention] = []
        self._merges: list[Merged] = []

    @property
    def count(self) -> int:
        return len(self._here)

    def link(self, sentence: Sentence, names: list[Name], relations: list[Relation]) -> None:
        self._sentence, text, first = sentence, sentence.text, len(self._here)
        self._founds = self._message.authority in VOICES and not is_question(text)
        pairs = introductions(text, names, relations) if self._founds else {}
        names = with_known(self._tx, text, [n._replace(plain=True) if n in pairs.values() else n for n in names])
        introduced = {name.span for name in pairs.values()}
        speaker = self._speaker(text)
        self._antecedents.next_sentence()
        owners: dict[int, str | None] = {}  # by where the owner's words end
        steps: list[tuple[Span, Name | Relation | Sex | None]] = [
            (n.span, n) for n in names if n.span not in introduced
        ]
        steps += [*((r.span, r) for r in relations), *pronouns_in(unquoted(text))]
        related = {relation.span.start for relation in relations if relation in pairs or relation.listed}
        steps += [(span, None) for span in strangers_in(text) if span.start not in related]
        for span, spot in sorted(steps, key=lambda step: step[0]):
            if spot is None:
                self._antecedents.add(None, span)
                continue
            if isinstance(spot, Name):
                entity = self._name(spot)
                self._antecedents.add(
                    None if is_addressed(text, span) and spot.kind is not EntityKind.PLACE else entity, span
                )
            elif isinstance(spot, Relation):
                owner_ends = span.start + len(spot.owner.removesuffix("'s"))
                entity = self._relation(spot, self._owner(spot, speaker, owners.get(owner_ends)), pairs.get(spot))
                if entity or spot.listed:
                    self._antecedents.add(entity, span, spot.sex, spot.kind)
            elif entity := self._antecedents.meant_by(text, span, spot, self._here[first:]):
                self._add(span, entity, "pronoun", EntityKind.PERSON, spot)
            owners[span.stop] = entity
        if mentions := tuple(self._here[first:]):
            self._banking.conclude(Mentioned(mentions))
        self._record_merges()

    def _speaker(self, text: str) -> str | None:
        speaker = self._message.payload.speaker
        if self._message.authority is not Authority.PERSON or not speaker or not (said := _I.search(text)):
            return None
        name = Name(Span(*said.span()), key_for(speaker).replace(":", " "), EntityKind.PERSON, plain=True)
        sql = """SELECT entity FROM placed_mentions WHERE form = 'speaker' AND key = ?1 AND message IN
                 (SELECT seq FROM events WHERE conversation = ?2 AND seq <= ?3 ORDER BY seq DESC LIMIT 20) LIMIT 1"""
        before = self._tx.value(sql, name.key, self._message.conversation, self._message.seq)
        entity = directory.surviving(self._tx, before) if before else self._identify(name, founds=True)
        if entity:
            self._add_name(name, entity, "speaker", speaker)
        return entity

    def _owner(self, relation: Relation, speaker: str | None, named: str | None) -> str | None:
        """The operator's id is empty."""
        authority = self._message.authority
        if relation.owner in ("my", "our"):
            return "" if authority is Authority.OPERATOR else speaker
        if relation.owner == "your":
            return "" if authority is Authority.ASSISTANT else None
        if relation.owner == "the":
            return "" if authority in (Authority.OPERATOR, Authority.ASSISTANT) and not relation.sex else None
        return named

    def _name(self, name: Name, role: str | None = None) -> str | None:
        # Talk about code is full of capitals, so anything but a person must come up in a statement.
        founds = self._founds and name.plain and bool(role or self._sentence.kind or name.kind is EntityKind.PERSON)
        if entity := self._identify(name, founds, role):
            self._add_name(name, entity, "name", name.span.of(self._sentence.text))
        return entity

    def _identify(self, name: Name, founds: bool, role: str | None = None) -> str | None:
        tx, words = self._tx, name.key.split()
        own = [m.entity for m in self._here if name.key in (m.key, m.given)]
        found = list(dict.fromkeys(own)) or directory.answering_to(tx, name.key)
        doubtful: list[str] = []
        if len(words) == 1 and role:
            doubtful = [entity for entity in found if not self._may_be(entity, role)]
            found = [entity for entity in found if entity not in doubtful]
            found = [entity for entity in found if role in directory.keys_of(tx, entity)] or found
        elif len(words) == 1 and name.kind is EntityKind.PLACE:  # Paris is not Paris Okafor
            found = directory.holders(tx, "key", name.key)
        elif not found and name.kind in (None, EntityKind.PERSON, EntityKind.ORGANISATION) and len(words) > 1:
            doubtful = self._namesakes(name)
            found = [entity for entity in doubtful if len(doubtful) == 1 and self._is_surely(entity, name, role)]
        if len(found) > 1 and (project := self._message.project):
            found = [entity for entity in found if entity in directory.answering_to(tx, name.key, project)] or found
        if found or not founds:
            return found[0] if len(found) == 1 else None
        entity = self._new_id(name.span, name.key)
        self._merges += [Merged(other, entity, sure=False) for other in doubtful[:2]]
        return entity

    def _namesakes(self, name: Name) -> list[str]:
        """Those known so far by only a part of this name, or in full where this is a title and a surname."""
        tx, words = self._tx, name.key.split()
        found = directory.holders(tx, "family", words[-1]) + directory.holders(tx, "key", words[-1])
        found += [m.entity for m in self._here if m.family == words[-1]]
        if not name.titled:
            found = [*directory.holders(tx, "key", words[0]), *found]
            sql = "SELECT 1 FROM mention_rows WHERE entity = ? AND given NOT NULL LIMIT 1"
            full = {m.entity for m in self._here if m.given}
            found = [entity for entity in found if entity not in full and not tx.rows(sql, entity)]
        return [e for e in dict.fromkeys(found) if not name.sex or directory.sex_of(tx, e) in (None, name.sex)]

    def _is_surely(self, entity: str, name: Name, role: str | None) -> bool:
        keys = directory.keys_of(self._tx, entity)
        if role in keys or (
            name.titled
            and name.key.startswith(("dr ", "prof "))
            and len(keys)
            and any(alias.lower().startswith(name.key.split()[0]) for alias in keys.values())
        ):
            return True
        if name.kind is None and directory.kind_of(self._tx, entity) is not EntityKind.PERSON:
            return False  # "Atlas Search" is not "Atlas"
        nearby = entity in self._nearby or any(m.entity == entity for m in self._here)
        return nearby and (name.titled or not any(":" in key for key in keys))

    def _may_be(self, entity: str, role: str) -> bool:
        owner, _, phrase = role.partition(":")
        keys = [*directory.keys_of(self._tx, entity), *(m.key or "" for m in self._here if m.entity == entity)]
        others = [key.partition(":")[2] for key in keys if key.startswith(f"{owner}:")]
        # With the name as its subject, "Ana is also our accountant" speaks of someone already known.
        also = bool(re.search(r"\b(?:also|now) (?:my|our|the)\b", self._sentence.text))
        return also or not others or any(compatible(phrase, other) for other in others)

    def _relation(self, relation: Relation, owner: str | None, name: Name | None) -> str | None:
        if owner is None:
            return self._name(name._replace(plain=True)) if name and relation.listed else name and self._name(name)
        key = f"{owner}:{relation.phrase}"
        held = directory.related(self._tx, owner, relation.phrase) if relation.picks_out else []
        held = list(dict.fromkeys([m.entity for m in self._here if m.key == key and relation.picks_out])) or held
        if name:
            entity = self._name(name._replace(kind=relation.kind or name.kind, plain=True), key)
            if entity and len(held) == 1 and held != [entity] and self._is_nameless(held[0]):
                new = re.search(r"\b(?:new|other|now)\b", self._sentence.text)
                self._merges.append(Merged(held[0], entity, sure=not new))
        elif held or not (self._founds and relation.picks_out and relation.listed and relation.owner != "the"):
            entity = held[0] if len(held) == 1 else None
        else:
            entity = self._new_id(relation.span, key)
        if entity:
            plainer = f"{owner}:{relation.noun}" if relation.qualifier and not relation.past else None
            alias = re.sub(r"^[Yy]our\b", "my", relation.span.of(self._sentence.text))
            form: Form = "introduction" if name else "relation"
            self._add(relation.span, entity, form, relation.kind, relation.sex, alias, key, family=plainer)
        return entity

    def _is_nameless(self, entity: str) -> bool:
        return all(":" in key for key in directory.keys_of(self._tx, entity))

    def _new_id(self, span: Span, key: str) -> str:
        """The id that an earlier reading of this message gave, which the operator's acts may refer to."""
        start = self._sentence.span.start + span.start
        sql = "SELECT entity FROM mention_rows WHERE message = ? AND key = ? ORDER BY start != ?, seq DESC"
        return str(self._tx.value(sql, self._message.seq, key, start) or id_of(self._message.id, "entity", start))

    def _add_name(self, name: Name, entity: str, form: Form, alias: str) -> None:
        words, given, family = name.key.split(), None, None
        if len(words) > 1 and name.kind in (EntityKind.PERSON, EntityKind.ORGANISATION, None):
            personal = name.kind is EntityKind.PERSON or (name.kind is None and not any(map(is_ordinary, words)))
            given = words[0] if not name.titled and (personal or not is_ordinary(words[0])) else None
            family = words[-1] if personal else None
        self._add(name.span, entity, form, name.kind, name.sex, alias, name.key, given, family)

    def _add(
        self,
        span: Span,
        entity: str,
        form: Form,
        kind: EntityKind | None = None,
        sex: Sex | None = None,
        alias: str | None = None,
        key: str | None = None,
        given: str | None = None,
        family: str | None = None,
    ) -> None:
        sentence = self._sentence
        place = (
            sentence.id if sentence.kind else None,
            sentence.span.start + span.start,
            sentence.span.start + span.stop,
        )
        self._here.append(Mention(*place, entity, form, kind, sex, alias, key, given, family))

    def _record_merges(self) -> None:
        while self._merges:
            merge = self._merges.pop()
            answered = self._tx.rows("SELECT 1 FROM entity_undoings WHERE id = ?", pair_id(merge.gone, merge.kept))
            if not answered and directory.surviving(self._tx, merge.kept) != directory.surviving(self._tx, merge.gone):
                self._banking.conclude(merge)

    @cached_property
    def _nearby(self) -> set[str]:
        sql = """SELECT entity FROM current_mentions WHERE message IN
                 (SELECT seq FROM (SELECT seq, type FROM events WHERE conversation = ? AND seq < ? ORDER BY seq DESC LIMIT 30)
                  WHERE type = 'message' ORDER BY seq DESC LIMIT 3)"""
        found = set(self._tx.column(sql, self._message.conversation, self._message.seq))
        return {directory.surviving(self._tx, entity) for entity in found}
