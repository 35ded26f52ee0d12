"""The events about entities. Merges and splits hold ids and no names, so they outlive an erasure without undoing it."""

from enum import StrEnum
from pathlib import Path
from typing import Literal

from msgspec import Struct

from helm.memory.statements.readings import reading_of
from helm.store.events import Event, Payload, id_of
from helm.store.ledger import Transaction
from helm.store.schema import Feature

Sex = Literal["f", "m"]
# An introduction is a relation said together with a name.
Form = Literal["name", "relation", "introduction", "pronoun", "speaker"]


class EntityKind(StrEnum):
    PERSON = "person"
    ORGANISATION = "organisation"
    PRODUCT = "product"
    PLACE = "place"
    ANIMAL = "animal"
    THING = "thing"


class Mention(Struct, frozen=True, array_like=True):
    statement: str | None
    start: int
    stop: int
    entity: str
    form: Form
    kind: EntityKind | None = None
    sex: Sex | None = None
    alias: str | None = None
    key: str | None = None
    given: str | None = None
    family: str | None = None


class Mentioned(Payload, frozen=True):
    TYPE = "entities.mentioned"
    mentions: tuple[Mention, ...]


class Merged(Payload, frozen=True):
    TYPE = "entities.merged"
    gone: str
    kept: str
    sure: bool = True  # otherwise it is a question for the operator


class Split(Payload, frozen=True):
    TYPE = "entities.split"
    places: tuple[tuple[str, int], ...]  # each mention's message and start


class Edit(Struct, frozen=True):
    field: Literal["name", "kind", "alias", "hide"]
    value: str
    key: str | None = None


class Edited(Payload, frozen=True):
    TYPE = "entities.edited"
    entity: str
    edits: tuple[Edit, ...]


class Undone(Payload, frozen=True):
    TYPE = "entities.undone"
    act: str


def pair_id(one: str, other: str) -> str:
    """The id of an inferred merge, the same in every reading, so that the operator's answer holds."""
    return id_of(*sorted((one, other)))


def _mentioned(tx: Transaction, event: Event[Mentioned]) -> None:
    reading = reading_of(tx, event)
    message = tx.value("SELECT message FROM readings WHERE seq = ?", reading)
    for m in event.payload.mentions:
        tx.execute(
            "INSERT INTO mention_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(event.seq, reading, message, m.statement, m.start, m.stop, m.entity, m.form, m.kind and m.kind.value),
            *(m.sex, m.alias, m.key, m.given, m.family, event.project),
        )


def _merged(tx: Transaction, event: Event[Merged]) -> None:
    merge, reading = event.payload, reading_of(tx, event)
    act = pair_id(merge.gone, merge.kept) if reading else event.id
    values = event.seq, reading, act, merge.gone, merge.kept, merge.sure
    tx.execute("INSERT INTO merge_rows VALUES (?, ?, ?, ?, ?, ?)", *values)


def _split(tx: Transaction, event: Event[Split]) -> None:
    for message, start in event.payload.places:
        tx.execute(
            "INSERT INTO split_rows SELECT ?, ?, seq, ? FROM events WHERE id = ?", event.seq, event.id, start, message
        )


def _edited(tx: Transaction, event: Event[Edited]) -> None:
    for edit in event.payload.edits:
        values = event.seq, event.id, event.payload.entity, edit.field, edit.value, edit.key
        tx.execute("INSERT INTO entity_edit_rows VALUES (?, ?, ?, ?, ?, ?)", *values)


def _undone(tx: Transaction, event: Event[Undone]) -> None:
    tx.execute("INSERT INTO entity_undoings VALUES (?, ?)", event.seq, event.payload.act)


ENTITIES = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("mention_rows", "mention_tallies", "merge_rows", "split_rows", "entity_edit_rows", "entity_undoings"),
    projectors={Mentioned: _mentioned, Merged: _merged, Split: _split, Edited: _edited, Undone: _undone},
)
