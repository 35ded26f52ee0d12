"""Reading the ledger, whether inside a transaction or not."""

from collections.abc import Iterable
from typing import Any

import apsw
import msgspec

from helm.errors import BadInput
from helm.store.anchor import Head
from helm.store.events import ENVELOPE, Envelope, Event, P

SHORTEST_ID = 4


class Reader:
    """Queries. Every cursor is drained at once, because an open one keeps the WAL from being reset."""

    @property
    def db(self) -> apsw.Connection:
        raise NotImplementedError

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.db.execute(sql, values).fetchall()

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: Any) -> Any:
        return next(iter(self.column(sql, *values)), None)

    def head(self) -> Head:
        return Head(*next(iter(self.rows("SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1")), ()))

    def events(self, payload: type[P], clause: str, *values: Any) -> list[Event[P]]:
        """The events, not erased, that an SQL clause such as `WHERE seq = ?` selects."""
        rows = self.rows(f"SELECT {ENVELOPE}, body FROM events JOIN payloads USING (seq) {clause}", *values)
        return [Envelope(*row[:-1]).holding(msgspec.json.decode(row[-1], type=payload)) for row in rows]

    def events_at(self, payload: type[P], seqs: Iterable[int]) -> dict[int, Event[P]]:
        found = self.events(payload, "WHERE seq IN (SELECT value FROM json_each(?))", listed(seqs))
        return {event.seq: event for event in found}

    def events_named(self, payload: type[P], ids: Iterable[str]) -> list[Event[P]]:
        return self.events(payload, "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY seq", listed(ids))

    def seq_of(self, event: str | None) -> int | None:
        """Its place in this ledger. A payload names other events by id, because an import gives them new places."""
        seq: int | None = self.value("SELECT seq FROM events WHERE id = ?", event)
        return seq

    def any_erased(self, ids: Iterable[str]) -> bool:
        return bool(self.rows("SELECT 1 FROM erasures WHERE event IN (SELECT value FROM json_each(?))", listed(ids)))

    def find_id(self, beginning: str, table: str = "events", noun: str = "record") -> str:
        """The one id in a table that begins this way."""
        sql, start = f"SELECT DISTINCT id FROM {table} WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2", beginning.lower()
        ids = self.column(sql, start) if len(start) >= SHORTEST_ID else []
        if not ids:
            raise BadInput(f"There is no {noun} with the id {beginning!r}.")
        if len(ids) > 1:
            raise BadInput(f"More than one {noun} has an id that begins {beginning!r}; give more of it.")
        return str(ids[0])

    def event_under(self, *keys: bytes) -> str | None:
        """The id of the event, erased or not, that was stored under any of these keys."""
        sql = "SELECT id FROM events WHERE source_key = ?1 UNION ALL SELECT event FROM spent_keys WHERE key = ?1"
        return next((str(event) for key in keys for event in self.column(sql, key)), None)

    def cursor(self, name: str) -> int:
        return int(self.value("SELECT position FROM cursors WHERE name = ?", name) or 0)

    def last_erasure(self) -> int:
        """Changes whenever something is erased, which tells a process to drop what it holds in memory."""
        return self.cursor("erased")


def listed(values: Iterable[object]) -> str:
    """Values for `IN (SELECT value FROM json_each(?))`."""
    return msgspec.json.encode(list(values)).decode()
