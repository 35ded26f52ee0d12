"""Digests, nudges and mutes as events. None is a message, so Helm never banks or recalls them."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct

from helm.store.events import Event, Payload
from helm.store.ledger import Reader, Transaction
from helm.store.schema import Feature

Kind = Literal[
    "promise", "date", "order", "reminder", "conflict", "belief", "decision", "change", "stale", "dream", "sweep", "store",
    "event", "clash", "meeting", "calendar",
]  # fmt: skip


class Item(Struct, frozen=True):
    kind: Kind
    id: str  # of the promise, order, conflict and so on; for a date or a stale record, of the statement
    text: str
    why: str
    command: str | None = None  # that deals with it
    project: str | None = None
    sources: tuple[str, ...] = ()  # the events whose words it holds


class Tally(Struct, frozen=True):
    """What one project, or none, added."""

    project: str | None
    name: str | None
    messages: int = 0
    statements: int = 0
    decisions: int = 0
    promises: int = 0
    spent: float = 0  # US dollars
    sources: tuple[str, ...] = ()


class Section(Struct, frozen=True):
    items: tuple[Item, ...] = ()
    more: int = 0  # how many did not fit

    def cut(self, most: int) -> "Section":
        return Section(self.items[:most], self.more + len(self.items[most:]))


class Digest(Struct, frozen=True):
    at: datetime
    since: datetime | None  # None: since the ledger began
    after: int  # it covers the events after this one, up to `upto`
    upto: int
    needs: Section
    today: Section
    banked: tuple[Tally, ...]
    decided: Section
    found: Section
    retired: Section
    finished: Section
    failed: Section
    to_review: int
    calendar: Section = Section()  # never in a project's digest

    @property
    def sections(self) -> dict[str, Section]:
        return {name: part for name in self.__struct_fields__ if isinstance(part := getattr(self, name), Section)}

    @property
    def items(self) -> list[Item]:
        return [item for section in self.sections.values() for item in section.items]

    @property
    def sources(self) -> list[str]:
        parts: list[Item | Tally] = [*self.items, *self.banked]
        return [source for part in parts for source in part.sources]


class Digested(Payload, frozen=True):
    TYPE = "digest"
    text: str  # as it was shown, which is what `forget --query` searches
    digest: Digest


class Nudged(Payload, frozen=True):
    TYPE = "nudge"
    text: str
    item: Item


class Muted(Payload, frozen=True):
    """It holds no words and has no parent, so it outlasts the erasure of whatever raised the thing."""

    TYPE = "muted"
    id: str
    muted: bool


def muted_ids(store: Reader) -> set[str]:
    return set(store.column("SELECT id FROM muted"))


def _digested(tx: Transaction, event: Event[Digested]) -> None:
    digest = event.payload.digest
    tx.execute("INSERT INTO digests VALUES (?, ?, ?, ?)", event.seq, event.id, digest.at.timestamp(), digest.upto)
    _raise(tx, event, digest.items)


def _nudged(tx: Transaction, event: Event[Nudged]) -> None:
    row = event.seq, event.said_at.timestamp(), event.payload.item.kind == "meeting"
    tx.execute("INSERT INTO nudges VALUES (?, ?, ?)", *row)
    _raise(tx, event, [event.payload.item])


def _raise(tx: Transaction, event: Event[Payload], items: Iterable[Item]) -> None:
    for place, item in enumerate(items):
        row = event.seq, place, event.id, item.id, item.text, item.project
        tx.execute("INSERT INTO raised VALUES (?, ?, ?, ?, ?, ?)", *row)


def _muted(tx: Transaction, event: Event[Muted]) -> None:
    tx.execute("INSERT INTO mutings VALUES (?, ?, ?)", event.seq, event.payload.id, event.payload.muted)


BRIEFINGS = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("digests", "nudges", "raised", "mutings"),
    projectors={Digested: _digested, Nudged: _nudged, Muted: _muted},
)
