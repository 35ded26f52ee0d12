"""What Helm knows of an entity. Every line is a statement, quoted with its source."""

import heapq
import re
from collections.abc import Sequence
from datetime import datetime
from itertools import islice

from msgspec import Struct, field

from helm.errors import BadInput
from helm.memory.entities import directory
from helm.memory.entities.directory import Entity
from helm.memory.entities.names import key_for
from helm.memory.entities.records import EntityKind
from helm.memory.entities.spotting import entities_in
from helm.memory.statements.readings import Kind
from helm.memory.words import Words
from helm.projects.lineage import may_read
from helm.store.events import SHORT_ID, Authority
from helm.store.ledger import Reader, listed

MOST_QUESTIONS = 10
BRIEF = 200  # statements

_UNKNOWN = re.compile(r"\b(?:(?:don['’]?t|do not) (?:yet )?know|not sure|no idea|never (?:asked|found out))\b", re.I)
_ENGAGE = re.compile(
    r"\b(?:prefers?|likes? to be|goes by|hates?|(?:never|don['’]?t|always|only|best to) (?:call|ring|text|email|message|mention|cc)"
    r"|best (?:reached|way to reach)|(?:doesn['’]?t|never|only) (?:answers?|reads?|checks?|repl(?:y|ies)))\b",
    re.I,
)
_STATE = re.compile(
    r"\b(?:now|currently|these days|at the moment|until|still|this (?:week|month)|(?:is|are|am|['’][sm]) \w{2,}ing)\b",
    re.I,
)
_MOMENT = re.compile(
    r"\b(?:yesterday|today|ago|last (?:night|week|weekend|month|\w+day)|this morning|met|went|saw|had|got|said|told|took|came|gave|sent"
    r"|(?<!is )(?<!are )(?<!born )[a-z]{3,}ed)\b"
)


class Line(Struct, frozen=True):
    statement: str
    text: str
    at: datetime
    authority: Authority
    speaker: str | None
    source: str
    message: str


class Card(Struct):
    id: str
    name: str
    kind: EntityKind
    aliases: tuple[str, ...]
    unnamed: bool  # known only by a relation
    facts: list[Line] = field(default_factory=list)
    state: list[Line] = field(default_factory=list)
    engage: list[Line] = field(default_factory=list)
    moments: list[Line] = field(default_factory=list)
    unknowns: list[Line] = field(default_factory=list)
    superseded: list[Line] = field(default_factory=list)
    merges: list[str] = field(default_factory=list)  # the ids under which they can be undone


class Listed(Struct, frozen=True):
    id: str
    name: str
    kind: EntityKind
    aliases: tuple[str, ...]
    mentions: int


class Question(Struct, frozen=True):
    """Whether two entities are one. `merge` answers yes, and `undo` with its id answers no."""

    id: str
    one: Entity
    other: Entity


def candidates(store: Reader, name: str, project: str | None = None) -> list[Entity]:
    """Those that a name, a relation or the beginning of an id could mean."""
    ids = directory.answering_to(store, key_for(name), project)
    if not ids and re.fullmatch(r"[0-9a-f]{4,24}", name):
        sql = """SELECT entity FROM (SELECT entity FROM mention_tallies UNION SELECT id FROM splits)
                 WHERE entity >= ?1 AND entity < ?1 || '~' LIMIT 5"""
        ids = list({directory.surviving(store, entity) for entity in store.column(sql, name)})
    if found := [entity for each in ids if (entity := directory.describe(store, each, project))]:
        return found
    for text in (name.strip(), f"my {name.strip()}"):
        for named in entities_in(store, text, project):
            if named.span == (0, len(text)):
                return named.candidates
    return []


def the_entity(store: Reader, name: str, project: str | None = None) -> Entity:
    found = candidates(store, name, project)
    if not found:
        raise BadInput(f"Helm knows nobody and nothing as {name!r}; `helm who` lists those it knows.")
    if len(found) > 1:
        choices = "; ".join(f"{', '.join(entity.aliases[:3])} ({entity.id[:SHORT_ID]})" for entity in found)
        raise BadInput(f"Which one? {choices}.")
    return found[0]


def card_of(store: Reader, entity: Entity, project: str | None = None, among: Sequence[str] | None = None) -> Card:
    """Each section has its newest line first. `among` narrows it to some of its statements."""
    unnamed = all(":" in key for key in directory.keys_of(store, entity.id, project))
    unnamed &= bool(project) or not directory.edits_of(store, entity.id, "name")
    card = Card(entity.id, entity.name, directory.kind_of(store, entity.id, project), entity.aliases, unnamed)
    wanted = "SELECT statement FROM mentions WHERE entity = ?1" if among is None else "SELECT value FROM json_each(?1)"
    sql = f"""SELECT id, message, kind, text,
                 EXISTS (SELECT 1 FROM superseded WHERE statement = s.id), EXISTS (SELECT 1 FROM superseded WHERE by_statement = s.id)
             FROM statements AS s WHERE id IN ({wanted}) AND {may_read("?2")}
             ORDER BY said DESC, message DESC, start"""
    hidden = set(directory.edits_of(store, entity.id, "hide"))
    rows = store.rows(sql, entity.id if among is None else listed(among), project)
    rows = [row for row in rows if row[0] not in hidden]
    messages = store.events_at(Words, {row[1] for row in rows})
    for statement, seq, kind, text, old, new in rows:
        message, words = messages[seq], messages[seq].payload
        line = Line(statement, text, message.said_at, message.authority, words.speaker, words.source.where, message.id)
        (card.superseded if old else _section(card, Kind(kind), text, new)).append(line)
    if not project:
        sql = "SELECT DISTINCT id FROM merges WHERE sure AND kept IN (SELECT value FROM json_each(?))"
        card.merges = store.column(sql, listed(directory.members(store, entity.id)))
    return card


def brief_card(store: Reader, entity: Entity, project: str | None) -> Card:
    """From its latest statements, so that it is as quick for someone who is in every conversation."""
    return card_of(store, entity, project, latest_statements(store, entity.id, BRIEF, project=project))


def latest_statements(store: Reader, entity: str, most: int, skip: int = 0, project: str | None = None) -> list[str]:
    """One page of those that mention it, the last recorded first. The cost does not follow how many there are."""
    sql = f"""SELECT message, statement FROM placed_mentions
             WHERE entity = ?1 AND statement NOT NULL AND {may_read("?2")} ORDER BY message DESC"""
    mentions = [store.db.execute(sql, (member, project)) for member in directory.members(store, entity)]
    found: dict[str, None] = {}
    try:
        for _, statement in heapq.merge(*mentions, key=lambda row: -row[0]):
            found[statement] = None
            if len(found) == skip + most:
                break
    finally:
        for cursor in mentions:
            cursor.close()
    return list(found)[skip:]


def most_mentioned(
    store: Reader, most: int, skip: int = 0, project: str | None = None
) -> list[tuple[Entity, EntityKind]]:
    """One page of entities, at a cost that does not follow how often they were mentioned."""
    sql = f"""SELECT coalesce(kept, entity) FROM (
                  SELECT entity, times FROM mention_tallies WHERE {may_read("?1")}
                  UNION ALL SELECT id, count(*) FROM splits GROUP BY id
              ) LEFT JOIN merged ON gone = entity GROUP BY 1 ORDER BY sum(times) DESC, 1"""
    found = filter(None, (directory.describe(store, each, project) for each in store.column(sql, project)))
    return [(entity, directory.kind_of(store, entity.id, project)) for entity in islice(found, skip, skip + most)]


def everyone(store: Reader, project: str | None = None) -> list[Listed]:
    """The most mentioned first."""
    sql = f"""SELECT coalesce(kept, entity), sum(times) FROM
                 (SELECT entity, count(*) AS times FROM placed_mentions WHERE {may_read("?1")} GROUP BY entity)
             LEFT JOIN merged ON gone = entity GROUP BY 1 ORDER BY 2 DESC, 1"""
    return [
        Listed(entity.id, entity.name, directory.kind_of(store, entity.id, project), entity.aliases, times)
        for each, times in store.rows(sql, project)
        if (entity := directory.describe(store, each, project))
    ]


def questions(store: Reader, about: str | None = None) -> list[Question]:
    """The newest doubtful merges that are still open."""
    sql = """SELECT id, gone, kept FROM merges WHERE NOT sure
             AND (?1 IS NULL OR gone IN (SELECT value FROM json_each(?1)) OR kept IN (SELECT value FROM json_each(?1))) ORDER BY seq DESC"""
    asked: dict[str, Question] = {}
    for act, *pair in store.rows(sql, about and listed(directory.members(store, about))):
        one, other = (directory.describe(store, directory.surviving(store, entity)) for entity in pair)
        if one and other and one != other:
            asked[act] = Question(act, one, other)
            if len(asked) == MOST_QUESTIONS:
                break
    return list(asked.values())


def _section(card: Card, kind: Kind, text: str, changed: bool) -> list[Line]:
    if kind is Kind.OPEN_QUESTION or _UNKNOWN.search(text):
        return card.unknowns
    if card.kind is EntityKind.PERSON and _ENGAGE.search(text):
        return card.engage
    if changed or _STATE.search(text) or kind in (Kind.OBJECTIVE, Kind.COMMITMENT, Kind.DECISION, Kind.ASSUMPTION):
        return card.state
    lasting = kind in (Kind.PREFERENCE, Kind.CONSTRAINT) or (kind is Kind.FACT and not _MOMENT.search(text))
    return card.facts if lasting else card.moments
