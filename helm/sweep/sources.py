"""The folders that the operator has connected, and which of their files have changed. Helm reads no others."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from helm.errors import BadInput
from helm.memory.words import well_formed
from helm.projects.identity import ensure_project
from helm.store.events import Authority, Erased, Event, Payload
from helm.store.ledger import Reader, Store, Transaction
from helm.store.schema import Feature
from helm.sweep.files import Exclusions, files_under
from helm.sweep.watermarks import drop_watermarks, size_in, stamp_of


class Watched(Payload, frozen=True):
    TYPE = "source.watched"
    path: str
    mine: bool = False  # plain notes there are the operator's own words
    watched: bool = True


class Excluded(Payload, frozen=True):
    TYPE = "source.excluded"
    pattern: str
    excluded: bool = True


class Watch(NamedTuple):
    path: str
    project: str | None
    mine: bool


class Change(NamedTuple):
    unread: int  # bytes
    path: str
    watch: Watch


def existing(store: Store, path: Path) -> Path:
    path = path.expanduser().resolve()
    if not (path.is_file() or path.is_dir()):
        raise BadInput(f"There is no file or folder at {well_formed(str(path))}.")
    return watchable(store, path)


def watchable(store: Store, path: Path) -> Path:
    path = path.expanduser().resolve()
    if well_formed(str(path)) != str(path):
        raise BadInput(f"The name of {well_formed(str(path))} is not UTF-8; rename it.")
    if path.is_relative_to(store.home.root):
        raise BadInput(f"{path} is in Helm's own home, which it does not read back into itself.")
    if str(path) in exclusions(store):
        raise BadInput(f"{path} is excluded; `helm sources` lists the patterns.")
    return path


def watch(store: Store, path: Path, project: str | None = None, mine: bool = False, awaited: bool = False) -> Path:
    """An awaited folder need not exist yet."""
    path = watchable(store, path) if awaited else existing(store, path)
    with store.write() as tx:
        project_id = None if project is None else ensure_project(tx, project)
        if Watch(str(path), project_id, mine) not in watches(tx):
            tx.append(Watched(str(path), mine), Authority.OPERATOR, project=project_id)
    return path


def unwatch(store: Store, path: Path) -> Path:
    path = path.expanduser().resolve()
    with store.write() as tx:
        if str(path) not in {watch.path for watch in watches(tx)}:
            raise BadInput(f"{path} is not being watched.")
        tx.append(Watched(str(path), watched=False), Authority.OPERATOR)
    return path


def watches(store: Reader) -> list[Watch]:
    sql = "SELECT path, project, mine FROM (SELECT max(seq), * FROM watch_rulings GROUP BY path) WHERE watched"
    return [Watch(path, project, bool(mine)) for path, project, mine in sorted(store.rows(sql))]


def exclude(store: Store, pattern: str, excluded: bool = True) -> str:
    pattern = well_formed(str(Path(pattern).expanduser()) if pattern.startswith("~") else pattern)
    pattern = str(Path(pattern).resolve()) if pattern.startswith(("./", "../")) else pattern
    if not pattern.strip("/* "):
        raise BadInput("That pattern would exclude everything; use `helm unwatch` instead.")
    with store.write() as tx:
        if not excluded and pattern not in excluded_patterns(tx):
            raise BadInput(f"{pattern} is not among the exclusions.")
        tx.append(Excluded(pattern, excluded), Authority.OPERATOR)
    return pattern


def excluded_patterns(store: Reader) -> list[str]:
    return store.column(
        "SELECT pattern FROM (SELECT max(seq), * FROM exclusion_rulings GROUP BY pattern) WHERE excluded"
    )


def exclusions(store: Reader) -> Exclusions:
    return Exclusions(excluded_patterns(store))


def watched_files(store: Store) -> dict[str, Watch]:
    """Where watches nest, the inner one comes later and so decides the project."""
    excluded = exclusions(store)
    return {path: watch for watch in watches(store) for path in files_under(watch.path, store.home.root, excluded)}


def changes(store: Store, retry: bool = False) -> list[Change]:
    """Watched files that differ from their watermarks. Large ones go last, so that no archive holds up live talk."""
    files = watched_files(store)
    stamps = dict(store.rows("SELECT path, stamp FROM watermarks")) if files else {}
    for failed in () if retry else store.column("SELECT path FROM watermarks WHERE stamp IS NULL AND error NOT NULL"):
        files.pop(failed, None)
    changed = []
    for path, watch in files.items():
        with suppress(OSError):
            if (stamp := stamp_of(path)) != stamps.get(path):
                changed.append(Change(abs(size_in(stamp) - size_in(stamps.get(path))), path, watch))
    return sorted(changed, key=lambda change: (change.unread >> 20, change.path not in stamps, change.path))


def _watched(tx: Transaction, event: Event[Watched]) -> None:
    ruling = event.payload
    values = event.seq, ruling.path, event.project, ruling.mine, ruling.watched
    tx.execute("INSERT INTO watch_rulings VALUES (?, ?, ?, ?, ?)", *values)


def _excluded(tx: Transaction, event: Event[Excluded]) -> None:
    tx.execute(
        "INSERT INTO exclusion_rulings VALUES (?, ?, ?)", event.seq, event.payload.pattern, event.payload.excluded
    )


SOURCES = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("watch_rulings", "exclusion_rulings"),
    projectors={Watched: _watched, Excluded: _excluded, Erased: drop_watermarks},
)
