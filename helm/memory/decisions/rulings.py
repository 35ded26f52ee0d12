"""Decisions as events, and as the operator sees them."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from helm.memory.recall.passages import index_text
from helm.memory.statements.readings import reading_of
from helm.memory.words import Source, Words
from helm.projects.lineage import may_read, members
from helm.projects.vocabulary import rewording
from helm.store.events import Event, Payload
from helm.store.ledger import Reader, Transaction, listed
from helm.store.schema import Feature

Status = Literal["in_force", "review", "superseded", "revoked"]
_LISTED = f"{may_read('?1')} AND (?2 IS NULL OR status = ?2)"


class Decided(Payload, frozen=True):
    TYPE = "decision"
    id: str
    message: str  # the operator's
    text: str
    reason: str | None = None
    rejected: tuple[str, ...] = ()
    matter: str | None = None  # the question that it settles, where its own words do not say
    proposal: str | None = None  # the assistant's message that it answers
    doubtful: bool = False


class Replaced(Payload, frozen=True):
    """An event of its own, so that erasing the old decision leaves the new one."""

    TYPE = "decision.replaced"
    old: str
    new: str


class Ruled(Payload, frozen=True):
    TYPE = "decision.ruled"
    id: str
    verdict: Literal["accepted", "revoked"] | None  # None takes the last one back


class Decision(Struct, frozen=True):
    id: str
    text: str
    status: Status
    reason: str | None
    rejected: tuple[str, ...]
    matter: str | None
    at: datetime
    project: str | None
    source: Source
    message: str
    proposal: str | None
    event: str
    superseded_by: list[str]


def decisions(store: Reader, project: str | None = None, status: Status | None = "in_force") -> list[Decision]:
    """Oldest first. A status of None gives them all."""
    return decisions_where(store, _LISTED, project, status, scope=project)


def count_decisions(store: Reader, project: str | None, status: Status) -> int:
    return int(store.value(f"SELECT count(*) FROM decisions WHERE {_LISTED}", project, status))


def latest_decisions(store: Reader, project: str | None, status: Status | None, most: int, skip: int) -> list[Decision]:
    """One page of them, newest first."""
    page = f"""SELECT id FROM decisions WHERE {_LISTED}
              ORDER BY said DESC, seq DESC LIMIT ?3 OFFSET ?4"""
    return decisions_where(store, f"id IN ({page})", project, status, most, skip, scope=project)[::-1]


def in_present_words(store: Reader, found: list[Decision], scope: str | None = None) -> list[Decision]:
    """For showing: in the vocabulary of the scope if they are part of it, and otherwise of their own project."""
    own = members(store, scope) if scope else []
    words = {project: rewording(store, scope if project in own else project) for project in {d.project for d in found}}

    def reworded(made: Decision) -> Decision:
        now = words[made.project]
        reason, matter = made.reason and now(made.reason), made.matter and now(made.matter)
        return replace(made, text=now(made.text), reason=reason, matter=matter, rejected=tuple(map(now, made.rejected)))

    return [reworded(made) for made in found]


def history_of(store: Reader, decision: str) -> list[Decision]:
    """It, all that it replaced and all that replaced it, step by step, newest first."""
    chain = """WITH RECURSIVE
                   earlier (id) AS (SELECT ?1 UNION SELECT old FROM earlier JOIN replaced_decisions ON new = earlier.id),
                   later (id) AS (SELECT ?1 UNION SELECT new FROM later JOIN replaced_decisions ON old = later.id)
               SELECT id FROM earlier UNION SELECT id FROM later"""
    return decisions_where(store, f"id IN ({chain})", decision)[::-1]


def find_decision(store: Reader, beginning: str) -> Decision:
    return decisions_where(store, "id = ?", store.find_id(beginning, "standing_decisions", "decision"))[0]


def decisions_where(store: Reader, condition: str, *values: Any, scope: str | None = None) -> list[Decision]:
    rows = store.rows(f"SELECT seq, message, status FROM decisions WHERE {condition} ORDER BY said, seq", *values)
    events, messages = (
        store.events_at(Decided, (row[0] for row in rows)),
        store.events_at(Words, (row[1] for row in rows)),
    )
    later: dict[str, list[str]] = {}
    sql = f"""SELECT old, new FROM replaced_decisions JOIN standing_decisions ON id = new
             WHERE old IN (SELECT value FROM json_each(?1)) AND {may_read("?2")}"""
    for old, new in store.rows(sql, listed(events[seq].payload.id for seq, _, s in rows if s == "superseded"), scope):
        later.setdefault(old, []).append(new)
    return [_decision(events[seq], messages[message], status, later) for seq, message, status in rows]


def _decision(event: Event[Decided], message: Event[Words], status: Status, later: dict[str, list[str]]) -> Decision:
    made = event.payload
    return Decision(
        id=made.id,
        text=made.text,
        status=status,
        reason=made.reason,
        rejected=made.rejected,
        matter=made.matter,
        at=message.said_at,
        project=event.project,
        source=message.payload.source,
        message=message.id,
        proposal=made.proposal,
        event=event.id,
        superseded_by=later.get(made.id, []),
    )


def _decided(tx: Transaction, event: Event[Decided]) -> None:
    made = event.payload
    message = tx.value("SELECT seq FROM events WHERE id = ?", made.message)
    tx.execute(
        "INSERT INTO decision_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(event.seq, made.id, reading_of(tx, event), message, int(event.said_at.timestamp())),
        *(event.project, event.conversation, made.doubtful, made.text),
    )
    if made.proposal:  # "the second one" cannot be found by its own words
        index_text(tx, event, " ".join(filter(None, (made.matter, made.text))), message)


def _replaced(tx: Transaction, event: Event[Replaced]) -> None:
    values = event.seq, event.payload.old, event.payload.new, int(event.said_at.timestamp())
    tx.execute("INSERT INTO decision_replacements VALUES (?, ?, ?, ?)", *values)


def _ruled(tx: Transaction, event: Event[Ruled]) -> None:
    tx.execute("INSERT INTO decision_verdicts VALUES (?, ?, ?)", event.seq, event.payload.id, event.payload.verdict)


DECISIONS = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("decision_rows", "decision_replacements", "decision_verdicts"),
    projectors={Decided: _decided, Replaced: _replaced, Ruled: _ruled},
)
