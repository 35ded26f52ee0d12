"""Taking an export in: all of it or none, under the ids that it had, with no model asked."""

from itertools import count
from pathlib import Path

import apsw
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from helm.continuity.exchange.choosing import derives_from_nothing
from helm.continuity.exchange.lines import EVENTS, Header, Record, read_lines, refusal
from helm.continuity.exchange.sealing import MARK
from helm.continuity.exchange.standing_down import Shelved, StoodDown, keep_local, must_shelve, stand_down
from helm.continuity.exchange.twins import Twins
from helm.memory.statements.readings import CURSOR, count_unread
from helm.projects.identity import LONGEST_NAME, ProjectNamed, find_project, project_names
from helm.store.events import Authority, Envelope, Erased
from helm.store.ledger import Store, Transaction, listed
from helm.sweep.formats.exports import holds_events

ERASED_AT_ONCE = 1000


class Imported(Struct):
    added: int = 0
    duplicates: int = 0
    skipped: int = 0  # forgotten here, or drawn from what was
    shelved: int = 0  # of those added
    renamed: dict[str, str] = {}
    forgotten_there: list[str] = []  # and still here
    stood_down: StoodDown | None = None


def export_at(path: Path) -> Path | None:
    """The events' file, if this is an export or its folder."""
    try:
        path = path.expanduser()
        file = path / EVENTS if path.is_dir() else path
        if not file.is_file():
            return None
        with file.open("rb") as opened:
            return file if holds_events(opened.read(256)) or is_sealed(file) else None
    except OSError:  # the ordinary import says what is wrong with it
        return None


def is_sealed(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(len(MARK)) == MARK


def import_export(store: Store, file: Path, passphrase: str | None = None) -> Imported:
    private: list[str] = []
    for record in read_lines(file, passphrase):  # before the store is locked
        if isinstance(record, Header):
            private = record.local_only
        elif (known := store.schema.payloads.get(record.type)) and record.version > known.VERSION:
            raise refusal(file, f"line {record.line} was written by a newer Helm; upgrade Helm")
    with store.write() as tx:
        arrival = _Arrival(tx)
        for record in (line for line in read_lines(file, passphrase) if isinstance(line, Record)):
            try:
                arrival.take(record)
            except (ValueError, LookupError, TypeError, OverflowError, msgspec.DecodeError) as error:
                raise refusal(file, f"line {record.line} is not a well-formed {record.type!r} event") from error
        keep_local(tx, private)
        return arrival.finish()


class _Arrival:
    def __init__(self, tx: Transaction) -> None:
        self._tx, self._start, self._tally = tx, tx.tip.seq, Imported()
        self._twins = Twins(tx)
        self._banked = None if count_unread(tx) else self._start  # how far nothing is left to read
        self._forgotten_projects = set(tx.column("SELECT DISTINCT project FROM events WHERE project NOT NULL"))
        self._forgotten_projects -= set(project_names(tx)) | set(
            tx.column("SELECT DISTINCT project FROM events JOIN payloads USING (seq) WHERE project NOT NULL")
        )
        tx.execute("CREATE TEMP TABLE doomed (id TEXT PRIMARY KEY) WITHOUT ROWID")

    def take(self, record: Record) -> None:
        tx, before = self._tx, self._tx.tip.seq
        known = record.id if tx.seq_of(record.id) else tx.event_under(*map(bytes.fromhex, record.keys))
        whole = bool(tx.rows("SELECT 1 FROM events JOIN payloads USING (seq) WHERE id = ?", known))
        if record.payload is None:
            if not known:
                self._adopt(record)
            elif whole:
                self._tally.forgotten_there.append(known)
        elif known and whole:
            self._twins.note(record.id, known)
            self._tally.duplicates += 1
        elif known or self._draws_on_the_forgotten(record):
            tx.execute("INSERT OR IGNORE INTO temp.doomed VALUES (?)", record.id)
            self._tally.skipped += 1
            if not known:
                self._adopt(replace(record, payload=None))
        elif self._twins.concluded_here_too(record):
            self._tally.duplicates += 1
        else:
            self._add(self._twins.translated(record))
        if record.banked and self._banked == before:
            self._banked = tx.tip.seq

    def finish(self) -> Imported:
        tx, after = self._tx, self._start
        sql = f"""SELECT seq, id FROM events LEFT JOIN payloads USING (seq) WHERE seq > ? AND body IS NULL
                  ORDER BY seq LIMIT {ERASED_AT_ONCE}"""
        while erased := tx.rows(sql, after):
            tx.append(Erased(tuple(event for _, event in erased)), Authority.OPERATOR)
            after = erased[-1][0]
        self._tally.stood_down = stand_down(tx, self._start)
        if self._banked and self._banked > self._start:  # a message in which nothing was found has no event to say so
            tx.move_cursor(CURSOR, self._banked)
        tx.execute("DROP TABLE temp.doomed")
        self._twins.close()
        return self._tally

    def _draws_on_the_forgotten(self, record: Record) -> bool:
        sql = "SELECT 1 FROM temp.doomed WHERE id IN (SELECT value FROM json_each(?))"
        return record.project in self._forgotten_projects or (
            not derives_from_nothing(record.type, record.authority) and bool(self._tx.rows(sql, listed(record.parents)))
        )

    def _add(self, record: Record) -> None:
        self._tally.added += 1
        if record.type == ProjectNamed.TYPE:
            record = self._apart(record)
        if not must_shelve(self._tx, record, self._start):
            try:
                with self._tx.tentatively():
                    return self._adopt(record)
            except apsw.ConstraintError:  # both Helms did the same thing, such as closing one order; this one's stands
                pass
        self._tally.shelved += 1
        shelved = msgspec.to_builtins(Shelved(record.type, record.payload or {}))
        return self._adopt(replace(record, type=Shelved.TYPE, version=Shelved.VERSION, payload=shelved))

    def _apart(self, record: Record) -> Record:
        """Under another name, if its own belongs to a different project here."""
        payload = record.payload or {}
        name = free = msgspec.convert(payload, ProjectNamed).name
        for attempt in count(1):
            if find_project(self._tx, free) in (None, record.project):
                break
            suffix = " (imported)" if attempt == 1 else f" (imported {attempt})"
            self._tally.renamed[name] = free = name[: LONGEST_NAME - len(suffix)] + suffix
        return replace(record, payload={**payload, "name": free})

    def _adopt(self, record: Record) -> None:
        key, *others = map(bytes.fromhex, record.keys)
        envelope = Envelope(
            *(0, record.id, record.type, record.version, record.said_at.isoformat(), record.recorded_at.isoformat()),
            *(record.project, record.conversation, record.authority.value, key),
            *(" ".join(dict.fromkeys(record.parents)), b""),
        )
        self._tx.adopt(envelope, record.payload)
        for other in others:
            self._tx.spend_key(other, record.id)
