"""Returns as events, and as the operator sees them.

A return is a type of its own, which recall finds and banking never reads. That is why nothing in one can become a
statement, and so a decision, a belief or a promise, whatever it says.
"""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from helm.memory.recall.passages import index_prose
from helm.memory.words import Source, Words
from helm.projects.lineage import members
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader, Transaction, listed
from helm.store.schema import Feature

Status = Literal["open", "noted", "accepted", "dismissed"]


class Returned(Words, frozen=True):
    """Its source's `via` is the way in: drop, webhook or commit."""

    TYPE = "return"
    sender: str = ""  # the file's name, the token's name, or the author that the commit claims
    proposals: tuple[str, ...] = ()
    handoff: str | None = None  # the id of the one that it answers


class Settled(Payload, frozen=True):
    TYPE = "return.settled"
    id: str
    decision: str | None = None  # None dismisses it


class Connected(Payload, frozen=True):
    TYPE = "return.folder"
    path: str
    connected: bool = True


class Return(Struct, frozen=True):
    id: str  # its event's
    text: str
    proposals: tuple[str, ...]
    status: Status  # "noted" is a commit that proposes nothing
    sender: str
    source: Source  # `message_id` is the file's SHA-256, the sender's own id, or the commit's hash
    authority: Authority
    at: datetime
    project: str | None
    handoff: str | None
    decisions: list[str]  # that the operator made of it

    @property
    def origin(self) -> str:
        if self.source.via == "commit":
            return f"commit {(self.source.message_id or '')[:8]} in {self.source.where}"
        return f"{'file' if self.source.via == 'drop' else 'webhook'} {self.sender}"


class DropFolder(NamedTuple):
    path: str
    project: str


def returns(store: Reader, project: str | None, open_only: bool = False) -> list[Return]:
    """Oldest first, with those of the projects that are merged into it. None gives every project's."""
    scope = "project IN (SELECT value FROM json_each(?1))" if project else "?1 IS NULL"
    waiting = " AND waits = 1 AND status = 'open'" if open_only else ""
    return returns_where(store, scope + waiting, listed(members(store, project)) if project else None)


def find_return(store: Reader, beginning: str) -> Return:
    return returns_where(store, "id = ?", store.find_id(beginning, "return_rows", "return"))[0]


def returns_where(store: Reader, condition: str, *values: Any) -> list[Return]:
    rows = store.rows(f"SELECT seq, id, status FROM returns WHERE {condition} ORDER BY said, seq", *values)
    events, made = store.events_at(Returned, (row[0] for row in rows)), dict[str, list[str]]()
    sql = "SELECT id, decision FROM return_verdicts WHERE id IN (SELECT value FROM json_each(?)) AND decision NOT NULL"
    for accepted, decision in store.rows(sql, listed(row[1] for row in rows if row[2] == "accepted")):
        made.setdefault(accepted, []).append(decision)
    return [_return(events[seq], status, made.get(event, [])) for seq, event, status in rows]


def drop_folders(store: Reader) -> list[DropFolder]:
    sql = "SELECT path, project FROM (SELECT max(seq), * FROM drop_rulings GROUP BY path) WHERE connected ORDER BY path"
    return [DropFolder(*row) for row in store.rows(sql)]


def _return(event: Event[Returned], status: Status, decisions: list[str]) -> Return:
    words = event.payload
    return Return(
        id=event.id,
        text=words.text,
        proposals=words.proposals,
        status=status,
        sender=words.sender,
        source=words.source,
        authority=event.authority,
        at=event.said_at,
        project=event.project,
        handoff=words.handoff,
        decisions=decisions,
    )


def _returned(tx: Transaction, event: Event[Returned]) -> None:
    words = event.payload
    waits = bool(words.proposals or words.handoff) or words.source.via != "commit"
    values = event.seq, event.id, event.project, words.source.via, words.sender, event.said_at.timestamp(), waits
    tx.execute("INSERT INTO return_rows VALUES (?, ?, ?, ?, ?, ?, ?)", *values)
    index_prose(tx, event)


def _settled(tx: Transaction, event: Event[Settled]) -> None:
    tx.execute("INSERT INTO return_verdicts VALUES (?, ?, ?)", event.seq, event.payload.id, event.payload.decision)


def _connected(tx: Transaction, event: Event[Connected]) -> None:
    values = event.seq, event.payload.path, event.project, event.payload.connected
    tx.execute("INSERT INTO drop_rulings VALUES (?, ?, ?, ?)", *values)


INBOX = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("return_rows", "return_verdicts", "drop_rulings"),
    projectors={Returned: _returned, Settled: _settled, Connected: _connected},
)
