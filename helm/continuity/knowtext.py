"""Knowtext: a project's memory as seven fields of plain lines.

A revision holds only the lines that its author wrote, and names the others by id. So two authors merge line by line,
and erasing a run takes out its lines, brings back those that it replaced, and leaves the operator's.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from helm.errors import BadInput
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader, Transaction
from helm.store.schema import Feature

FIELDS = IDENTITY, FRAMEWORKS, QUESTIONS, VALENCE, DELTA, CORRECTIONS, CLIMATE = (
    "Identity",
    "Active Frameworks",
    "Open Questions",
    "Valence Mapping",
    "Delta Log",
    "Correction History",
    "Climate Notes",
)

LineId = tuple[str, int]  # its revision's id, and its place there
OWN = ""  # in a layout, stands for the id of the revision itself


class Revised(Payload, frozen=True):
    TYPE = "knowtext.revised"
    version: int
    field: str
    text: str | None  # the lines that it adds
    removed: tuple[LineId, ...] = ()
    layout: tuple[LineId, ...] = ()  # the order that the operator left the lines in
    order: str | None = None  # the run that made it; None is the operator


class Entry(NamedTuple):
    id: LineId
    text: str
    event: str
    by_operator: bool


class Change(NamedTuple):
    added: Sequence[str] = ()
    removed: Sequence[LineId] = ()
    layout: Sequence[LineId] = ()


class Version(Struct, frozen=True):
    number: int
    at: datetime
    order: str | None  # None is the operator
    fields: list[str]


Knowtext = dict[str, list[Entry]]


def _revisions(store: Reader, project: str | None) -> list[Event[Revised]]:
    clause = "WHERE seq IN (SELECT seq FROM knowtext_revisions WHERE project IS ?) ORDER BY seq"
    return store.events(Revised, clause, project)


def knowtext(store: Reader, project: str | None, version: int | None = None) -> Knowtext:
    """As it is now, or as it was at a version."""
    made = _revisions(store, project)
    if version is not None and all(event.payload.version != version for event in made):
        raise BadInput(f"There is no version {version}; `helm knowtext history` lists them.")
    fields: dict[str, dict[LineId, Entry]] = {field: {} for field in FIELDS}
    for event in made:
        if version is None or event.payload.version <= version:
            fields[event.payload.field] = _applied(fields[event.payload.field], event)
    return {field: list(entries.values()) for field, entries in fields.items()}


def versions(store: Reader, project: str | None) -> list[Version]:
    found: dict[int, Version] = {}
    for event in _revisions(store, project):
        made = event.payload
        found.setdefault(made.version, Version(made.version, event.said_at, made.order, [])).fields.append(made.field)
    return list(found.values())


def revise(
    tx: Transaction,
    project: str | None,
    changes: Mapping[str, Change],
    order: str | None = None,
    parents: Sequence[str] = (),
) -> int | None:
    """The new version, or None if nothing changed."""
    version = 1 + int(tx.value("SELECT max(version) FROM knowtext_revisions WHERE project IS ?", project) or 0)
    changed = {field: change for field, change in changes.items() if any(change)}
    for field, (added, removed, layout) in changed.items():
        revised = Revised(version, field, "\n".join(added) if added else None, tuple(removed), tuple(layout), order)
        tx.append(revised, Authority.ASSISTANT if order else Authority.OPERATOR, project=project, parents=parents)
    return version if changed else None


def edits(before: Knowtext, written: Mapping[str, Sequence[str]]) -> dict[str, Change]:
    """What the operator did to the text that they were shown. A field that they left out is left alone."""
    return {
        field: _edit(before[field], lines)
        for field, lines in written.items()
        if list(lines) != trimmed(entry.text for entry in before[field])
    }


def trimmed(lines: Iterable[str]) -> list[str]:
    """Without blank lines at either end."""
    text = "\n".join(line.rstrip() for line in lines).strip("\n")
    return text.split("\n") if text else []


def _edit(entries: Sequence[Entry], lines: Sequence[str]) -> Change:
    """A line that was only moved keeps its author."""
    unused: dict[str, list[LineId]] = {}
    for entry in reversed(entries):
        unused.setdefault(entry.text, []).append(entry.id)
    added, layout = list[str](), list[LineId]()
    for line in lines:
        if unused.get(line):
            layout.append(unused[line].pop())
        else:
            layout.append((OWN, len(added)))
            added.append(line)
    return Change(added, [line for ids in unused.values() for line in ids], layout)


def _applied(entries: dict[LineId, Entry], event: Event[Revised]) -> dict[LineId, Entry]:
    revised = event.payload
    for line in revised.removed:
        entries.pop(line, None)
    for place, text in enumerate([] if revised.text is None else revised.text.split("\n")):
        entries[event.id, place] = Entry((event.id, place), text, event.id, revised.order is None)
    placed = [(event.id if made == OWN else made, place) for made, place in revised.layout]
    return {line: entries[line] for line in placed if line in entries} | entries if placed else entries


def _revised(tx: Transaction, event: Event[Revised]) -> None:
    tx.execute("INSERT INTO knowtext_revisions VALUES (?, ?, ?)", event.seq, event.project, event.payload.version)


KNOWTEXT = Feature(
    migrations=Path(__file__).with_name("migrations"), tables=("knowtext_revisions",), projectors={Revised: _revised}
)
