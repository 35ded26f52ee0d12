"""Beliefs as events, and as the operator sees them."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from helm.memory.recall.hits import Hit, hit_of
from helm.memory.sentences import Span
from helm.memory.words import Words
from helm.projects.lineage import may_read, readable
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader, Transaction
from helm.store.schema import Feature

LEAST_EVIDENCE = 3
LONGEST_QUEUE = 5  # the rest wait, and move up as these are dealt with
HALF_LIFE = 90 * 86_400  # seconds after which a piece of evidence counts half in the queue's order

Status = Literal["proposed", "ratified", "rejected", "retired"]
State = Literal["proposed", "ratified", "weakening", "rejected", "retired", "undone"]
Kind = Literal["preference", "habit", "correction", "unreliability"]
Reserved = Literal["safety", "person", "treatment"]

_WORTH: dict[Kind, float] = {"correction": 1.5, "unreliability": 1.5, "preference": 1.2, "habit": 1}


class Proposed(Payload, frozen=True):
    """Its parents are the messages that its wording came from."""

    TYPE = "belief"
    id: str
    text: str
    kind: Kind
    reserved: Reserved | None = None  # why it needs a signature however wide the gate is


class Evidenced(Payload, frozen=True):
    """Its one parent is the message."""

    TYPE = "belief.evidence"
    belief: str
    start: int
    stop: int
    supports: bool


class Changed(Payload, frozen=True):
    TYPE = "belief.changed"
    belief: str
    state: State
    text: str | None = None  # the operator's own wording
    why: str | None = None
    undoes: str | None = None  # the id of an earlier change


class GateSet(Payload, frozen=True):
    TYPE = "belief.gate"
    wide: bool


class Belief(Struct, frozen=True):
    id: str
    text: str
    status: Status
    kind: Kind
    evidence: tuple[Hit, ...]  # oldest first; each text is the sentence that counts
    against: tuple[Hit, ...]
    project: str | None
    at: datetime
    event: str  # the parent of whatever quotes it
    changed: int  # the seq of the latest change of status, or else of the proposal
    weakening: bool
    why: str | None  # it is weakening, or retired
    signed: bool  # the operator ratified it, and not the widened gate
    edited: bool
    reserved: Reserved | None


def beliefs(store: Reader, project: str | None = None, status: Status | None = None) -> list[Belief]:
    """The queue, best first, and then the others, oldest first."""
    condition = f"{may_read('?1')} AND (?2 IS NULL OR ?2 = replace(state, 'weakening', 'ratified'))"
    found = beliefs_where(store, condition, project, status, scope=project)
    ready = [belief for belief in found if belief.status == "proposed" and len(belief.evidence) >= LEAST_EVIDENCE]
    latest = max((belief.evidence[-1].at.timestamp() for belief in ready), default=0)
    ready.sort(key=lambda belief: -_weight(belief, latest))
    return [*ready[:LONGEST_QUEUE], *(belief for belief in found if belief.status != "proposed")]


def ratified_beliefs(store: Reader, most: int, skip: int = 0) -> list[Belief]:
    """One page of them, newest first."""
    page = "SELECT seq FROM belief_states WHERE state IN ('ratified', 'weakening') ORDER BY seq DESC LIMIT ? OFFSET ?"
    return beliefs_where(store, f"seq IN ({page})", most, skip)[::-1]


def find_belief(store: Reader, beginning: str) -> Belief:
    return beliefs_where(store, "id = ?", store.find_id(beginning, "belief_rows", "belief"))[0]


def beliefs_where(store: Reader, condition: str, *values: Any, scope: str | None = None) -> list[Belief]:
    seqs = f"SELECT seq FROM belief_states WHERE {condition}"
    return [
        _belief(store, made, scope) for made in store.events(Proposed, f"WHERE seq IN ({seqs}) ORDER BY seq", *values)
    ]


def changes_of(store: Reader, belief: str) -> list[Event[Changed]]:
    """Those that have not been undone, oldest first."""
    return store.events(Changed, "WHERE seq IN (SELECT seq FROM belief_changes WHERE belief = ?) ORDER BY seq", belief)


def _belief(store: Reader, made: Event[Proposed], scope: str | None) -> Belief:
    proposal = made.payload
    changes = changes_of(store, proposal.id)
    last = changes[-1].payload if changes else Changed(proposal.id, "proposed")
    edit = next((change for change in reversed(changes) if change.payload.text), None)
    verdicts = [change.payload.state for change in changes if change.authority is Authority.OPERATOR]
    sql = "SELECT message, start, stop, supports FROM belief_evidence WHERE belief = ? ORDER BY said, seq"
    rows = store.rows(sql, proposal.id)
    messages = store.events_at(Words, (row[0] for row in rows))
    hits = [(hit_of(messages[message], Span(start, stop)), supports) for message, start, stop, supports in rows]
    if scope:
        seen = readable(store, scope)
        hits = [(hit, supports) for hit, supports in hits if hit.project in seen]
    assert last.state != "undone"
    return Belief(
        id=proposal.id,
        text=(edit and edit.payload.text) or proposal.text,
        status="ratified" if last.state == "weakening" else last.state,
        kind=proposal.kind,
        evidence=tuple(hit for hit, supports in hits if supports),
        against=tuple(hit for hit, supports in hits if not supports),
        project=made.project,
        at=made.said_at,
        event=(edit or made).id,
        changed=store.value("SELECT max(seq) FROM belief_change_rows WHERE belief = ?", proposal.id) or made.seq,
        weakening=last.state == "weakening",
        why=last.why,
        signed=bool(verdicts) and verdicts[-1] == "ratified",
        edited=edit is not None,
        reserved=proposal.reserved,
    )


def _weight(belief: Belief, latest: float) -> float:
    def days(hits: tuple[Hit, ...]) -> float:
        return sum({hit.at.date(): 0.5 ** ((latest - hit.at.timestamp()) / HALF_LIFE) for hit in hits}.values())

    return _WORTH[belief.kind] * (days(belief.evidence) - 2 * days(belief.against))


def _proposed(tx: Transaction, event: Event[Proposed]) -> None:
    tx.execute("INSERT INTO belief_rows VALUES (?, ?, ?)", event.seq, event.payload.id, event.project)


def _evidenced(tx: Transaction, event: Event[Evidenced]) -> None:
    piece, message = event.payload, tx.value("SELECT seq FROM events WHERE id = ?", event.parents[0])
    tx.execute(
        "INSERT INTO belief_evidence VALUES (?, ?, ?, ?, ?, ?, ?)",
        *(event.seq, piece.belief, message, piece.start, piece.stop, int(event.said_at.timestamp()), piece.supports),
    )


def _changed(tx: Transaction, event: Event[Changed]) -> None:
    change, signed = event.payload, event.authority is Authority.OPERATOR
    tx.execute(
        "INSERT INTO belief_change_rows VALUES (?, ?, ?, ?, ?, ?)",
        *(event.seq, change.belief, change.state, tx.seq_of(change.undoes), signed, int(event.said_at.timestamp())),
    )


def _gate_set(tx: Transaction, event: Event[GateSet]) -> None:
    tx.execute("INSERT INTO belief_gates VALUES (?, ?)", event.seq, event.payload.wide)


BELIEFS = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("belief_rows", "belief_evidence", "belief_change_rows", "belief_gates"),
    projectors={Proposed: _proposed, Evidenced: _evidenced, Changed: _changed, GateSet: _gate_set},
)
