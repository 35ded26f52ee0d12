"""The append-only, hash-chained ledger. An event and its projections commit together or not at all."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import apsw
import msgspec

from helm.errors import BadInput, HelmError
from helm.home.keys import saved_keys
from helm.home.paths import Home, write_private
from helm.store.anchor import Anchor, Head
from helm.store.connection import connect
from helm.store.events import ENVELOPE, Authority, Envelope, Erased, Event, P, Payload, digest_of, key_of, new_id
from helm.store.masking import SHORTEST, mask_payload
from helm.store.schema import Schema

SHORTEST_ID = 4
TRANSACTION_TIME = 0.015  # seconds that background work may write for; a turn may have to wait that long


class StoreDamaged(HelmError):
    pass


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


class Transaction(Reader):
    def __init__(self, db: apsw.Connection, schema: Schema, secrets: Sequence[str] = ()) -> None:
        self._db = db
        self._secrets = secrets
        self.schema = schema
        self.tip = self.head()
        self.masked = 0  # credentials masked in this transaction

    @property
    def db(self) -> apsw.Connection:
        return self._db

    def execute(self, sql: str, *values: Any) -> None:
        self.rows(sql, *values)

    @contextmanager
    def tentatively(self) -> Iterator[None]:
        """An exception undoes what was done inside, and leaves the rest of the transaction."""
        tip = self.tip
        try:
            with self.db:
                yield
        except Exception:
            self.tip = tip
            raise

    def move_cursor(self, name: str, position: int) -> None:
        self.execute("INSERT OR REPLACE INTO cursors VALUES (?, ?)", name, position)

    def spend_key(self, key: bytes, event: str) -> None:
        sql = "INSERT OR IGNORE INTO spent_keys SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM events WHERE source_key = ?1)"
        self.execute(sql, key, event)

    def append(
        self,
        payload: P,
        authority: Authority,
        *,
        said_at: datetime | None = None,
        project: str | None = None,
        conversation: str | None = None,
        key: bytes | None = None,
        parents: Sequence[str] = (),
        event_id: str | None = None,
    ) -> Event[P]:
        """Record an event, with its credentials masked. A caller that gives a `key` first asks `event_under`."""
        payload, masked = mask_payload(payload, self._secrets)
        self.masked += masked
        now, event_id = datetime.now(UTC), event_id or new_id()
        envelope = Envelope(
            seq=self.tip.seq + 1,
            id=event_id,
            type=payload.TYPE,
            version=payload.VERSION,
            said_at=(said_at or now.astimezone()).isoformat(),
            recorded_at=now.isoformat(),
            project=project,
            conversation=conversation,
            authority=authority.value,
            source_key=key or key_of(event_id),
            parents=" ".join(dict.fromkeys(parents)),
            digest=b"",
        )
        event = self._chain(envelope, msgspec.json.encode(payload)).holding(payload)
        self.project(event)
        return event

    def adopt(self, envelope: Envelope, value: object | None) -> None:
        """Record another ledger's event under its own id. Without a value it is erased, and an erasure must follow."""
        value, masked = mask_payload(value, self._secrets)
        self.masked += masked
        body = None if value is None else msgspec.json.encode(value)
        self.replay(self._chain(envelope, body), body)

    def replay(self, envelope: Envelope, body: str | bytes | None) -> None:
        kind = Erased if envelope.type == Erased.TYPE else self.schema.payloads.get(envelope.type)
        if body is not None and kind:
            self.project(envelope.holding(msgspec.json.decode(body, type=kind)))
        else:
            self.note_parents(envelope.seq, envelope.parents.split())

    def project(self, event: Event[Payload]) -> None:
        self.note_parents(event.seq, event.parents)
        if isinstance(event.payload, Erased):
            for erased in event.payload.events:
                self.execute("INSERT OR IGNORE INTO erasures VALUES (?, ?)", erased, event.seq)
            self.move_cursor("erased", event.seq)
        for projector in self.schema.projectors.get(event.type, ()):
            projector(self, event)

    def note_parents(self, seq: int, parents: Iterable[str]) -> None:
        for parent in parents:
            self.execute("INSERT INTO parentage VALUES (?, ?)", parent, seq)

    def _chain(self, envelope: Envelope, body: bytes | None) -> Envelope:
        """Give it its place and its digest, and write it."""
        salt = os.urandom(16)
        envelope = envelope._replace(seq=self.tip.seq + 1, digest=digest_of(salt, body or b""))
        self.tip = Head(envelope.seq, envelope.hash_after(self.tip.hash))
        self.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *envelope, self.tip.hash)
        if body:
            self.execute("INSERT INTO payloads VALUES (?, ?, ?)", envelope.seq, salt, body.decode())
        if self._read_back(envelope.seq) != (*envelope, self.tip.hash, body and salt, body):
            raise StoreDamaged(f"Event {envelope.seq} did not read back as it was written, and was rolled back.")
        return envelope

    def _read_back(self, seq: int) -> object:
        columns = f"{ENVELOPE}, hash, salt, CAST(body AS BLOB)"
        return self.rows(f"SELECT {columns} FROM events LEFT JOIN payloads USING (seq) WHERE seq = ?", seq)[0]


class Store(Reader):
    """One home's store. Each thread gets a connection of its own."""

    def __init__(self, home: Home, schema: Schema) -> None:
        self.home = home
        self.schema = schema
        self.anchor = Anchor(home.root / "helm.anchor")
        self.alarm = home.root / "ALARM"
        self._local = threading.local()

    @property
    def db(self) -> apsw.Connection:
        if not hasattr(self._local, "db"):
            self._local.db = connect(self.home.store)
        db: apsw.Connection = self._local.db
        return db

    def rows(self, sql: str, *values: Any) -> list[Any]:
        try:
            return super().rows(sql, *values)
        except apsw.CorruptError as error:
            raise StoreDamaged(self.raise_alarm(f"The store's file is damaged: {error}")) from error

    def close(self) -> None:
        """Close this thread's connection. Other threads' close when those threads end."""
        if hasattr(self._local, "db"):
            self._local.db.close()
            del self._local.db

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Several reads of one state."""
        with self.db:
            yield

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """One durable transaction. Damage, once seen by any process, stops every write until it is dealt with."""
        if reason := self.alarm_reason():
            raise StoreDamaged(reason)
        try:
            with self.exclusively():
                if broken := self.lost_head():
                    raise StoreDamaged(broken)
                tx = Transaction(self.db, self.schema, self.secrets())
                start = tx.tip
                yield tx
        except (StoreDamaged, apsw.CorruptError) as error:
            raise StoreDamaged(self.raise_alarm(str(error))) from error
        if tx.tip != start:
            self.anchor.advance(tx.tip)

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        try:
            self.db.execute("BEGIN IMMEDIATE")
            yield
            self.db.execute("COMMIT")
        except apsw.FullError as error:
            raise HelmError(f"The disk that holds {self.home.root} is full. Free some space and try again.") from error
        except apsw.BusyError as error:
            raise HelmError("Another Helm command has held the store for minutes. Try again when it ends.") from error
        finally:
            if self.db.in_transaction:
                self.db.execute("ROLLBACK")

    def secrets(self) -> list[str]:
        """The keys that Helm was given. A very short one is a placeholder, and masking it would mangle ordinary words."""
        return [key for key in saved_keys(self.home).values() if len(key) >= SHORTEST]

    def lost_head(self) -> str | None:
        head = self.anchor.head()  # read first: by the time it is there, its event has committed
        if not head.seq or self.value("SELECT hash FROM events WHERE seq = ?", head.seq) == head.hash:
            return None
        if (last := self.head().seq) < head.seq:
            return f"The ledger was truncated: it ends at event {last}, but once reached event {head.seq}."
        return f"The ledger was rewritten: event {head.seq} is not the one that was recorded."

    def raise_alarm(self, what: str) -> str:
        advice = "Writing has stopped; run `helm restore`, or see docs/store.md if there is no backup."
        reason = f"{what.removesuffix(advice).rstrip('. ')}. {advice}"
        write_private(self.alarm, reason + "\n")
        return reason

    def alarm_reason(self) -> str | None:
        return self.alarm.read_text(encoding="utf-8").strip() if self.alarm.exists() else None
