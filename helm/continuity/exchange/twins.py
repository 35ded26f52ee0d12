"""Messages that both Helms swept from the same transcript, and so hold under different ids.

This Helm's copy stays, with what it read there. Whatever else names the other copy, or a statement in it, is made to
name this one.
"""

import re

import msgspec
from msgspec.structs import replace

from helm.continuity.exchange.lines import ID, Record
from helm.memory.statements.readings import Reading, statement_id
from helm.store.ledger import Transaction


class Twins:
    def __init__(self, tx: Transaction) -> None:
        self._tx, self._any = tx, False
        tx.execute("CREATE TEMP TABLE twins (theirs TEXT PRIMARY KEY, ours TEXT, reading INTEGER) WITHOUT ROWID")

    def note(self, theirs: str, ours: str, reading: bool = False) -> None:
        if theirs != ours:
            self._any = True
            self._tx.execute("INSERT OR IGNORE INTO temp.twins VALUES (?, ?, ?)", theirs, ours, reading)

    def concluded_here_too(self, record: Record) -> bool:
        """Whether it is a reading of a twin, or was concluded from one."""
        if not (self._any and record.parents):
            return False
        for ours, reading in self._tx.rows("SELECT ours, reading FROM temp.twins WHERE theirs = ?", record.parents[0]):
            if record.type == Reading.TYPE:
                for found in msgspec.convert(record.payload, Reading).found:
                    span = found.start, found.stop
                    self.note(statement_id(record.parents[0], *span), statement_id(ours, *span))
            if reading or record.type == Reading.TYPE:
                self.note(record.id, ours, reading=record.type == Reading.TYPE)
                return True
        return False

    def translated(self, record: Record) -> Record:
        if not self._any:
            return record

        def ours(match: re.Match[str]) -> str:
            return self._ours(match[0])

        payload = msgspec.json.decode(ID.sub(ours, msgspec.json.encode(record.payload).decode()))
        if record.payload and "text" in record.payload:  # words stay as they were said
            payload["text"] = record.payload["text"]
        return replace(record, parents=tuple(map(self._ours, record.parents)), payload=payload)

    def close(self) -> None:
        self._tx.execute("DROP TABLE temp.twins")

    def _ours(self, theirs: str) -> str:
        return str(self._tx.value("SELECT ours FROM temp.twins WHERE theirs = ?", theirs) or theirs)
