"""Drop folders. Each text file that is put in one becomes a return, and stays where it is."""

import glob
import hashlib
import io
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from helm.continuity.inbox.marks import Mark, find_mark, save_mark
from helm.continuity.inbox.receiving import receive, without_echoes
from helm.continuity.inbox.records import Connected, DropFolder, drop_folders
from helm.errors import BadInput
from helm.home.locks import yield_to_turns
from helm.memory.words import Message, Source, well_formed
from helm.projects.identity import ensure_project
from helm.store.events import Authority, key_of
from helm.store.ledger import Reader, Store
from helm.sweep.files import Exclusions
from helm.sweep.formats.reader import Unreadable
from helm.sweep.reading import read_stream
from helm.sweep.sources import Excluded, excluded_patterns, existing, watches
from helm.sweep.watermarks import stamp_of

LARGEST_FILE = 2 << 20
QUIET = 1  # seconds for which a file's writer must have left it alone
UNFINISHED = (".tmp", ".part", ".crdownload", ".download", ".swp", "~")


def connect(store: Store, path: Path, project: str) -> Path:
    """The folder is excluded from the sweep, which would take a transcript's "user" for the operator."""
    path = path.expanduser().resolve()
    pattern = glob.escape(str(path))
    if pattern not in excluded_patterns(store):
        existing(store, path)
    if not path.is_dir():
        raise BadInput(f"{path} is not a folder.")
    if store.home.root.is_relative_to(path):
        raise BadInput(f"{path} holds Helm's own home; choose a folder that is only for returns.")
    with store.write() as tx:
        if watched := next((watch.path for watch in watches(tx) if Path(watch.path).is_relative_to(path)), None):
            raise BadInput(f"{watched} is swept as your own transcripts; choose a folder that is only for returns.")
        if (folder := DropFolder(str(path), ensure_project(tx, project))) in drop_folders(tx):
            return path
        if any(other.path == folder.path for other in drop_folders(tx)):
            raise BadInput(f"{path} is another project's drop folder; `helm inbox disconnect` frees it.")
        tx.append(Connected(folder.path), Authority.OPERATOR, project=folder.project)
        tx.append(Excluded(pattern), Authority.OPERATOR)
    return path


def disconnect(store: Store, path: Path) -> Path:
    """It stays excluded from the sweep, because what was dropped is still in it."""
    path = path.expanduser().resolve()
    with store.write() as tx:
        if (project := dict(drop_folders(tx)).get(str(path))) is None:
            raise BadInput(f"{path} is not a drop folder; `helm inbox sources` lists them.")
        tx.append(Connected(str(path), connected=False), Authority.OPERATOR, project=project)
    return path


def dropped_in(store: Reader, folder: DropFolder) -> Iterator[str]:
    """Links are not followed, since whoever can drop a file could point one at any other."""
    own = {glob.escape(other.path) for other in drop_folders(store)}
    excluded = Exclusions([pattern for pattern in excluded_patterns(store) if pattern not in own])
    with suppress(OSError), os.scandir(folder.path) as listing:
        for entry in sorted(listing, key=lambda entry: entry.name):
            unwanted = entry.name.startswith(".") or entry.name.endswith(UNFINISHED) or entry.path in excluded
            if not unwanted and entry.is_file(follow_symlinks=False):
                yield entry.path


def collect_drops(store: Store, folder: DropFolder) -> int:
    added = 0
    for path in dropped_in(store, folder):
        with suppress(FileNotFoundError, PermissionError):
            if (stamp := stamp_of(path)) != find_mark(store, folder.project, path).stamp:
                added += _collect(store, folder.project, Path(path), stamp)
    return added


def _collect(store: Store, project: str, path: Path, stamp: str) -> bool:
    written, now = path.stat().st_mtime, time.time()
    if 0 <= now - written < QUIET:
        time.sleep(written + QUIET - now)
    changed = max(0, min(written, now))
    try:
        content = _content(path)
        text, problem = _text(content, well_formed(str(path))), None
    except Unreadable as error:
        content, text, problem = b"", "", str(error)
    if stamp_of(str(path)) != stamp:  # still being written
        return False
    digest = hashlib.sha256(content).hexdigest()
    yield_to_turns(store.home)
    with store.write() as tx:
        save_mark(tx, project, str(path), Mark(stamp, problem=problem))
        if problem or tx.event_under(key := key_of("drop", project, digest)):
            return False
        source, at = Source("drop", well_formed(str(path)), message_id=digest), datetime.fromtimestamp(changed, UTC)
        receive(tx, project, text, source, well_formed(path.name), key, at)
    return True


def _content(path: Path) -> bytes:
    try:
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise Unreadable(f"it cannot be opened ({error.strerror})") from error
    if len(content) > LARGEST_FILE:
        raise Unreadable(f"it is larger than {LARGEST_FILE >> 20} MB; split it")
    return content


def _text(content: bytes, path: str) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Unreadable("it is not text in UTF-8; save it as that")
    if not (text := without_echoes(_talk_in(content, path) or text)):
        raise Unreadable("it has no text of its own")
    return text


def _talk_in(content: bytes, path: str) -> str | None:
    """A JSON transcript as lines of talk, if all of it can be read. Who claims to speak is only more text."""
    if not path.lower().endswith((".json", ".jsonl", ".ndjson")):
        return None
    try:
        steps = list(read_stream(lambda: io.BytesIO(content), path))
    except Unreadable:
        return None
    if any(step.fault or step.stopped for step in steps):
        return None
    said = [entry for step in steps for entry in step.entries if entry.kind is Message]
    roles = {Authority.OPERATOR: "user"}
    return "\n\n".join(f"[{e.speaker or roles.get(e.authority, e.authority.value)}]\n{e.text}" for e in said)
