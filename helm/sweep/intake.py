"""Sweeping one file into the ledger. Entries and the watermark that passed them commit together."""

import fcntl
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby, islice
from pathlib import Path
from typing import IO

import msgspec

from helm.home.locks import yield_to_turns
from helm.memory.echoes import part
from helm.memory.words import TOOL_TRAFFIC, Message, Source, System
from helm.projects.identity import project_of_folder
from helm.store.events import Authority, id_of
from helm.store.ledger import TRANSACTION_TIME, Store, Transaction
from helm.store.masking import mask
from helm.sweep.containers import Database, container_of
from helm.sweep.formats.notes import Notes
from helm.sweep.formats.reader import Entry, Unreadable
from helm.sweep.identity import Keys
from helm.sweep.reading import UNFINISHED, NotATranscript, Resume, Step, reader_in
from helm.sweep.sources import exclusions
from helm.sweep.watermarks import Watermark, find_watermark, save_watermark, size_in, stamp_of

READ_AHEAD = 200  # entries
LONGEST_TRAFFIC = 64_000  # characters kept of one tool call or result: its beginning and its end

_Work = tuple[Keys, Step, Entry | None]


@dataclass
class Tally:
    added: int = 0
    duplicates: int = 0
    skipped: int = 0  # records parked and files not read
    messages: int = 0  # of those added
    masked: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass
class Intake:
    """How a set of files is to be swept, and what has come of it."""

    store: Store
    operator_names: tuple[str, ...] = ()
    project: str | None = None
    mine: bool = False  # plain notes are the operator's own words
    tally: Tally = field(default_factory=Tally)
    on_progress: Callable[[int], None] = lambda offset: None

    def sweep(self, path: Path, again: bool = False) -> Unreadable | None:
        """Read what is new in a file, or with `again` all of it. Returns what stopped it, having recorded that."""
        with _alone_with(self.store, path):
            try:
                stamp = stamp_of(str(path))
                with path.open("rb") as file:
                    _Pass(self, path, file, stamp, again).run()
                return None
            except OSError as error:
                fault, stamp = Unreadable(f"it cannot be read: {error.strerror}"), None  # so it is tried again
            except Unreadable as error:
                fault = error
            # A folder is expected to hold other things than transcripts, so those are counted but are no error.
            reason = None if isinstance(fault, NotATranscript) else str(fault)
            mark = find_watermark(self.store, path) or Watermark(str(path))
            with self.store.write() as tx:
                save_watermark(tx, mark._replace(stamp=stamp, error=reason))
            self.tally.skipped += 1
            self.tally.problems.append(f"{path}: {fault}")
            return fault


class _Pass:
    """One reading of one file."""

    def __init__(self, intake: Intake, path: Path, file: IO[bytes], stamp: str, again: bool) -> None:
        self.intake, self.file, self.stamp = intake, file, stamp
        self.container = container_of(path, file)
        self.excluded = exclusions(intake.store)
        self.changed = datetime.fromtimestamp(path.stat().st_mtime).astimezone()
        self.names = {name.strip().casefold() for name in intake.operator_names}
        old = find_watermark(intake.store, path)
        self.appending = old is not None and self._carries_on(old, again)
        self.mark = old if old and self.appending else Watermark(str(path))
        # Half of a rewritten file must not look like a file that is read up to there, with only new words to come.
        self.rereading = old is not None and not self.appending
        self.reached = self.mark
        self.format = self.mark.format
        self.found = 0
        self.first_fault: str | None = None

    def _carries_on(self, old: Watermark, again: bool) -> bool:
        if not reader_in(old.format, old.state) or old.fingerprint != self.container.fingerprint(old.offset):
            return False
        grew = isinstance(self.container, Database) or size_in(self.stamp) > size_in(old.stamp)
        return old.stamp is None or (grew and not again)

    def run(self) -> None:
        mark, store = self.mark, self.intake.store
        resume = Resume(mark.offset, mark.line, mark.format, mark.state)
        work, waiting = self._work(_ending_in_fault(self.container.steps(resume))), deque[_Work]()
        fault, first = None, True
        while True:
            waiting += islice(work, READ_AHEAD - len(waiting))  # parsing stays outside the transaction
            last = len(waiting) < READ_AHEAD
            yield_to_turns(store.home)
            with store.write() as tx:
                if first:
                    sql = "DELETE FROM parked WHERE path = ? AND (place = ? OR NOT ?)"
                    tx.execute(sql, mark.path, UNFINISHED, self.appending)
                if first or not find_watermark(tx, Path(mark.path)):  # an erasure drops it, and parked records need it
                    save_watermark(tx, mark._replace(stamp=None, error=None))
                deadline = time.monotonic() + TRANSACTION_TIME
                while waiting and time.monotonic() < deadline:
                    fault = self._take(tx, *waiting.popleft()) or fault
                finished = last and not waiting
                self._move_watermark(tx, finished)
            self.intake.tally.masked += tx.masked
            self.intake.on_progress(self.file.tell())
            if finished:
                break
            first = False
        if fault:
            raise fault
        if self.format and not self.found and not self.appending:
            raise Unreadable(self.first_fault or f"it looks like {self.format}, but holds no message")

    def _work(self, steps: Iterator[Step]) -> Iterator[_Work]:
        """Each entry, then its step alone to mark that step as passed."""
        for path, of_file in groupby(steps, lambda step: step.path):
            keys, rest = Keys.of_file(path, of_file, self.mark.chain if self.appending else None)
            for step in rest:
                yield from ((keys, step, entry) for entry in step.entries)
                yield keys, step, None

    def _take(self, tx: Transaction, keys: Keys, step: Step, entry: Entry | None) -> Unreadable | None:
        tally = self.intake.tally
        if entry is not None:
            self.found += 1
            if entry.folder and entry.folder in self.excluded:
                return None
            names, old = keys.of(tx, step.format, entry)
            new = old is None
            # An old entry is given its other names too, so that it is known by them when the file next changes.
            event = old or self._append(tx, step, entry, names[0])
            for name in names[new:]:
                tx.spend_key(name, event)
            tally.added += new
            tally.messages += new and entry.kind is Message
            tally.duplicates += not new
        elif step.stopped:
            return step.stopped
        else:
            if step.fault:
                tx.execute("INSERT OR REPLACE INTO parked VALUES (?, ?, ?)", self.mark.path, *step.fault)
                self.first_fault = self.first_fault or f"at {step.fault[0]}, {step.fault[1]}"
                tally.skipped += 1
                tally.problems.append(f"{self.mark.path}, {step.fault[0]}: {step.fault[1]}")
            if step.resume and step.path == self.mark.path and keys.settled:
                self.reached = self.reached._replace(**msgspec.structs.asdict(step.resume), chain=keys.chain)
            self.format = step.format
        return None

    def _append(self, tx: Transaction, step: Step, entry: Entry, key: bytes) -> str:
        kind, text, authority, speaker = entry.kind, entry.text, entry.authority, entry.speaker
        if self.intake.mine and step.format == Notes.NAME and authority is Authority.EXTERNAL:
            kind, authority = Message, Authority.OPERATOR
        echo, rest, _ = part(text) if kind is not System else ("", text, False)  # whatever the format or the role
        if echo and not rest:
            kind, authority, echo = System, Authority.HARNESS, ""
        else:
            text = rest
        if entry.kind in TOOL_TRAFFIC and len(text) > LONGEST_TRAFFIC:
            text = _abridged(text)
        if authority is Authority.PERSON and speaker and speaker.casefold() in self.names:
            authority = Authority.OPERATOR
        source = Source(step.format, step.path, entry.line or step.line, entry.message_id)
        event = tx.append(
            kind(text, source, speaker, undated=entry.at is None),
            authority,
            said_at=entry.at or self.changed,
            project=self.intake.project or (project_of_folder(tx, entry.folder) if entry.folder else None),
            conversation=id_of(step.format, entry.conversation or step.path),
            key=key,
        )
        if echo:
            tx.append(
                System(_abridged(echo) if len(echo) > LONGEST_TRAFFIC else echo, source, undated=entry.at is None),
                Authority.HARNESS,
                said_at=event.said_at,
                project=event.project,
                conversation=event.conversation,
                parents=[event.id],
            )
        return event.id

    def _move_watermark(self, tx: Transaction, finished: bool) -> None:
        if finished or not self.rereading:
            mark = self.reached._replace(fingerprint=self.container.fingerprint(self.reached.offset), error=None)
            save_watermark(tx, mark._replace(stamp=self.stamp if finished else None))


def _ending_in_fault(steps: Iterator[Step]) -> Iterator[Step]:
    """So that all that was read before a file broke off is stored."""
    try:
        yield from steps
    except Unreadable as error:
        yield Step("", "", stopped=error)


def _abridged(text: str) -> str:
    """Masked with a margin first, because a cut through a credential would leave a part that nothing recognises."""
    half = LONGEST_TRAFFIC // 2
    beginning, end = mask(text[: 2 * half])[0][:half], mask(text[-2 * half :])[0][-half:]
    return f"{beginning}\n[… {len(text) - 2 * half:,} characters not kept …]\n{end}"


@contextmanager
def _alone_with(store: Store, path: Path) -> Iterator[None]:
    """An import and the sweeper may both come to one file. Each file has a byte of one lock file."""
    with (store.home.run / "sweep.lock").open("ab") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 1, zlib.crc32(bytes(path)))
        yield
