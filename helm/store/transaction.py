"""Writing the ledger. An event and its projections commit together or not at all."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import apsw
import msgspec

from helm.errors import HelmError
from helm.store.anchor import Head
from helm.store.events import ENVELOPE, Authority, Envelope, Erased, Event, P, Payload, digest_of, key_of, new_id
from helm.store.masking import mask_payload
from helm.store.reader import Reader
from helm.store.schema import Schema


class StoreDamaged(HelmError):
    pass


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
