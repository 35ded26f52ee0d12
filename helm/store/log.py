"""The ledger as people read it."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from helm.store.events import ENVELOPE, Envelope
from helm.store.ledger import Reader

PAGE = 2000


class LogLine(Struct, frozen=True):
    seq: int
    id: str
    type: str
    at: datetime
    project: str | None
    conversation: str | None
    authority: str
    parents: list[str]
    erased: bool
    text: str
    source: dict[str, Any]
    details: dict[str, Any]  # the rest of the payload


def read_log(
    store: Reader, project: str | None = None, conversation: str | None = None, last: int | None = None
) -> Iterator[LogLine]:
    """Oldest first, a page at a time."""
    filters = {name: value for name, value in (("project", project), ("conversation", conversation)) if value}
    where = "".join(f" AND {name} = ?" for name in filters)
    after = 0
    if last is not None:
        sql = f"SELECT seq FROM events WHERE true {where} ORDER BY seq DESC LIMIT 1 OFFSET ?"
        after = store.value(sql, *filters.values(), last) or 0
    while page := log_lines(store, f"WHERE seq > ? {where} ORDER BY seq LIMIT {PAGE}", after, *filters.values()):
        yield from page
        after = page[-1].seq


def log_lines(store: Reader, clause: str, *values: Any) -> list[LogLine]:
    rows = store.rows(f"SELECT {ENVELOPE}, body FROM events LEFT JOIN payloads USING (seq) {clause}", *values)
    return [_line(Envelope(*row[:-1]), row[-1]) for row in rows]


def _line(event: Envelope, body: str | None) -> LogLine:
    payload = msgspec.json.decode(body or "{}")
    return LogLine(
        seq=event.seq,
        id=event.id,
        type=event.type,
        at=datetime.fromisoformat(event.said_at),
        project=event.project,
        conversation=event.conversation,
        authority=event.authority,
        parents=event.parents.split(),
        erased=body is None,
        text=payload.pop("text", ""),
        source={"path": None, "line": None, "message_id": None, **payload.pop("source", {})},
        details=payload,
    )
