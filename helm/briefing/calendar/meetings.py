"""A brief on the people in a meeting. A name that could be someone else's is left out, or said to be in doubt."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from helm.briefing.calendar.entries import Entry, entries, hours
from helm.briefing.items import dated, hour_of
from helm.briefing.records import Item
from helm.memory.entities.cards import brief_card
from helm.memory.entities.directory import Entity, answering_to, describe, holders, keys_of, kind_of
from helm.memory.entities.names import key_for
from helm.memory.entities.records import EntityKind
from helm.memory.entities.spotting import entities_in
from helm.memory.promises.matters import Direction
from helm.memory.promises.owed import Promise, promises
from helm.prose import one_line
from helm.store.events import VOICES, key_of
from helm.store.ledger import Reader, Store

NOTICE = timedelta(minutes=20)
AHEAD = timedelta(days=7)  # how far `helm calendar brief` looks
MOST_PEOPLE, MOST_LINES, MOST_PROMISES = 6, 2, 3


class Person(Struct, frozen=True):
    name: str  # as the calendar has it
    entity: str
    doubtful: bool  # Helm knows only the first name
    about: tuple[str, ...]
    owes: tuple[str, ...]  # the operator does
    owed: tuple[str, ...]
    sources: tuple[str, ...]


class Brief(Struct, frozen=True):
    meeting: Entry
    people: tuple[Person, ...]


def brief_on(store: Store, meeting: Entry, now: datetime) -> Brief | None:
    """None if Helm knows nothing of anyone in it. Those with something owed come first."""
    present = {entity.id: (name, entity, doubtful) for name, entity, doubtful in _present(store, meeting, now)}
    open_ = [(_party(store, promise), promise) for promise in promises(store, now=now)] if present else []
    people = [
        _person(store, *who, [p for party, p in open_ if party == entity], now) for entity, who in present.items()
    ]
    people = sorted(
        (person for person in people if person.sources), key=lambda person: not (person.owes or person.owed)
    )
    return Brief(meeting, tuple(people[:MOST_PEOPLE])) if people else None


def briefs(store: Store, start: datetime, end: datetime, now: datetime) -> Iterator[Brief]:
    return (brief for each in entries(store, start, end) if not each.all_day and (brief := brief_on(store, each, now)))


def imminent(store: Reader, now: datetime) -> dict[bytes, Entry]:
    """The meetings that are about to start, each under the key of its one brief."""
    soon = (each for each in entries(store, now, now + NOTICE) if each.start >= now and not each.all_day)
    return {key_of("brief", each.series, each.start.timestamp()): each for each in soon}


def brief_item(brief: Brief) -> Item:
    meeting = brief.meeting
    sources = (meeting.id, *(source for person in brief.people for source in person.sources))
    text = f"“{meeting.title}”, {dated(meeting.start, meeting.start)} {hours(meeting)}"
    return Item("meeting", meeting.series, text, "\n".join(_lines(brief)), "helm calendar brief", None, sources)


def _lines(brief: Brief) -> Iterator[str]:
    for person in brief.people:
        doubt = f", if this is the {person.name.split()[0]} that I know of" if person.doubtful else ""
        yield f"{person.name}{doubt}: {' '.join(f'“{line}”' for line in person.about)}".rstrip()
        for label, owed in ("You owe", person.owes), ("You are owed", person.owed):
            if owed:
                more = f" (+{len(owed) - MOST_PROMISES} more)" if owed[MOST_PROMISES:] else ""
                yield f"  {label}: {'; '.join(owed[:MOST_PROMISES])}{more}"


def _present(store: Reader, meeting: Entry, now: datetime) -> Iterator[tuple[str, Entity, bool]]:
    """Those whom its title names, and then its guests. A guest's full name overrules a first name in the title."""
    guests = {word for name in meeting.people if " " in name for word in key_for(name).split()}
    for named in entities_in(store, meeting.title):
        [entity, *others], written = named.candidates, named.span.of(meeting.title)
        if not (others or key_for(written) in guests) and kind_of(store, entity.id, None) is EntityKind.PERSON:
            yield entity.name, entity, False
    for name in meeting.people:
        key = key_for(name)
        exact = answering_to(store, key)
        found = exact or _by_first_name(store, key, now)
        if len(found) == 1 and (guest := describe(store, found[0])):
            yield name, guest, not exact or " " not in key


def _by_first_name(store: Reader, key: str, now: datetime) -> list[str]:
    """Only if Helm has no surname for them, and the calendar has nobody else of that name."""
    first = key.partition(" ")[0]
    found = answering_to(store, first)
    if len(found) != 1 or found != holders(store, "key", first):
        return []
    if any(own.startswith(f"{first} ") for own in keys_of(store, found[0], None)):
        return []
    near = entries(store, now - 8 * AHEAD, now + 8 * AHEAD, [first])
    namesakes = {own for each in near for name in each.people if (own := key_for(name)).startswith(f"{first} ")}
    return found if namesakes <= {key} else []


def _party(store: Reader, promise: Promise) -> str | None:
    named = entities_in(store, promise.who) if promise.who else []
    whole = max(named, key=lambda one: one.span.stop - one.span.start, default=None)
    return whole.candidates[0].id if whole and len(whole.candidates) == 1 else None


def _person(store: Reader, name: str, entity: Entity, doubtful: bool, open_: list[Promise], now: datetime) -> Person:
    card, quotes = brief_card(store, entity, None), [quote for promise in open_ for quote in promise.quotes]
    promised = {quote.text for quote in quotes}
    state = [
        line
        for line in card.state
        if not store.rows("SELECT 1 FROM promise_mentions WHERE statement = ?", line.statement)
    ]
    lines = [*card.facts[-1:], *card.engage, *state, *card.facts[:-1], *card.moments]
    lines = [line for line in lines if line.authority in VOICES and line.text not in promised][:MOST_LINES]
    owes, owed = (
        tuple(_owing(p, now) for p in open_ if p.direction is way) for way in (Direction.OWES, Direction.OWED)
    )
    sources = (*(line.message for line in lines), *(quote.event for quote in quotes))
    return Person(name, entity.id, doubtful, tuple(one_line(line.text) for line in lines), owes, owed, sources)


def _owing(promise: Promise, now: datetime) -> str:
    due = f" ({'was ' * promise.overdue}due {dated(promise.due, now)}{hour_of(promise)})" if promise.due else ""
    return one_line(promise.what or promise.quotes[0].text, 110) + due
