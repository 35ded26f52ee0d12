"""The folders that the operator has connected, and which of their files have changed. Helm reads no others."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from helm.errors import BadInput
from helm.memory.words import well_formed
from helm.projects.identity import ensure_project
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader, Store, Transaction
from helm.store.schema import Feature
from helm.sweep.watermarks import size_in, stamp_of

CANDIDATE = re.compile(r"\.(?:jsonl?|ndjson)$", re.IGNORECASE)
PASSED_OVER = frozenset({".git", ".hg", ".venv", "venv", "node_modules", "__pycache__", "__MACOSX", ".Trash", ".trash"})


class Watched(Payload, frozen=True):
    TYPE = "source.watched"
    path: str


class Unwatched(Payload, frozen=True):
    TYPE = "source.unwatched"
    path: str


class Watch(NamedTuple):
    path: str
    project: str | None


class Change(NamedTuple):
    unread: int  # bytes
    path: str
    watch: Watch


def existing(path: Path) -> Path:
    path = path.expanduser().resolve()
    if not (path.is_file() or path.is_dir()):
        raise BadInput(f"There is no file or folder at {well_formed(str(path))}.")
    if well_formed(str(path)) != str(path):
        raise BadInput(f"The name of {well_formed(str(path))} is not UTF-8; rename it.")
    return path


def watch(store: Store, path: Path, project: str | None) -> Path:
    path = existing(path)
    with store.write() as tx:
        project_id = None if project is None else ensure_project(tx, project)
        if Watch(str(path), project_id) not in watches(tx):
            tx.append(Watched(str(path)), Authority.OPERATOR, project=project_id)
    return path


def unwatch(store: Store, path: Path) -> Path:
    path = path.expanduser().resolve()
    with store.write() as tx:
        if str(path) not in {watch.path for watch in watches(tx)}:
            raise BadInput(f"{path} is not being watched.")
        tx.append(Unwatched(str(path)), Authority.OPERATOR)
    return path


def watches(store: Reader) -> list[Watch]:
    sql = """SELECT path, project FROM (SELECT max(seq), * FROM watch_rulings GROUP BY path)
             WHERE watched ORDER BY path"""
    return [Watch(*row) for row in store.rows(sql)]


def files_under(root: str, home: Path) -> Iterator[str]:
    """In order of name. Links are not followed, since they may lead out of what the operator connected."""
    try:
        with os.scandir(root) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except NotADirectoryError:
        yield root
        return
    except OSError:
        return
    for entry in entries:
        if well_formed(entry.name) != entry.name:
            continue
        if entry.is_dir(follow_symlinks=False):
            if entry.name not in PASSED_OVER and entry.path != str(home):
                yield from files_under(entry.path, home)
        elif CANDIDATE.search(entry.name) and entry.is_file(follow_symlinks=False):
            yield entry.path


def changes(store: Store, retry: bool = False) -> list[Change]:
    """Watched files that differ from their watermarks, the least to read first, so that no archive holds up live talk."""
    # Where watches nest, the inner one comes later and so decides the project.
    files = {path: watch for watch in watches(store) for path in files_under(watch.path, store.home.root)}
    stamps = dict(store.rows("SELECT path, stamp FROM watermarks")) if files else {}
    for failed in () if retry else store.column("SELECT path FROM watermarks WHERE stamp IS NULL AND error NOT NULL"):
        files.pop(failed, None)
    changed = []
    for path, watch in files.items():
        with suppress(OSError):
            if (stamp := stamp_of(path)) != stamps.get(path):
                changed.append(Change(abs(size_in(stamp) - size_in(stamps.get(path))), path, watch))
    return sorted(changed, key=lambda change: (change.unread >> 20, change.path))


def _ruled(tx: Transaction, event: Event[Watched | Unwatched]) -> None:
    watched = isinstance(event.payload, Watched)
    tx.execute("INSERT INTO watch_rulings VALUES (?, ?, ?, ?)", event.seq, event.payload.path, event.project, watched)


SOURCES = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("watch_rulings",),
    projectors={Watched: _ruled, Unwatched: _ruled},
)
