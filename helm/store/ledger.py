"""One home's append-only, hash-chained ledger. Features take all that they need to read and write it from here."""

import fcntl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import apsw

from helm.errors import HelmError
from helm.home.keys import saved_keys
from helm.home.locks import locked
from helm.home.paths import Home, disk_full, write_private
from helm.store.anchor import Anchor
from helm.store.connection import connect, opening_lock
from helm.store.custody import key_of_home
from helm.store.masking import SHORTEST
from helm.store.reader import SHORTEST_ID, Reader, listed
from helm.store.schema import Schema
from helm.store.transaction import StoreDamaged, Transaction

__all__ = ["SHORTEST_ID", "TRANSACTION_TIME", "Reader", "Store", "StoreDamaged", "Transaction", "listed"]

TRANSACTION_TIME = 0.015  # seconds that background work may write for; a turn may have to wait that long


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
            with locked(opening_lock(self.home), fcntl.LOCK_SH):
                self._local.db = connect(self.home.store, self.home)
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
            raise disk_full(self.home.root) from error
        except apsw.BusyError as error:
            raise HelmError("Another Helm command has held the store for minutes. Try again when it ends.") from error
        finally:
            if self.db.in_transaction:
                self.db.execute("ROLLBACK")

    def secrets(self) -> list[str]:
        """The keys that Helm was given. A very short one is a placeholder, and masking it would mangle ordinary words."""
        given = [key for key in saved_keys(self.home).values() if len(key) >= SHORTEST]
        return [*given, own.written] if (own := key_of_home(self.home)) else given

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
