"""What is being swept, how far behind it is, and what could not be read."""

from collections import Counter
from pathlib import Path

from msgspec import Struct

from helm.projects.identity import project_names
from helm.store.ledger import Store
from helm.sweep.sources import changes, excluded_patterns, watched_files, watches
from helm.sweep.tools import tools_found


class Folder(Struct, frozen=True):
    path: str
    project: str | None
    exists: bool
    files: int
    lag_files: int
    lag_bytes: int


class Problem(Struct, frozen=True):
    path: str
    place: str | None  # None when it is the whole file
    reason: str


class Report(Struct, frozen=True):
    watched: list[Folder]
    problems: list[Problem]
    excluded: list[str]
    found: dict[str, list[str]]  # tools on this computer that are not watched


def report(store: Store) -> Report:
    names, watched, behind = project_names(store), watches(store), changes(store)
    files = Counter(watched_files(store).values())
    folders = []
    for watch in watched:
        lag = [change.unread for change in behind if change.watch == watch]
        project = names.get(watch.project or "")
        folders.append(Folder(watch.path, project, Path(watch.path).exists(), files[watch], len(lag), sum(lag)))
    problems = store.rows(
        "SELECT path, NULL, error FROM watermarks WHERE error NOT NULL UNION ALL SELECT * FROM parked"
    )
    unwatched = {
        tool: [str(path) for path in paths if not any(path.is_relative_to(watch.path) for watch in watched)]
        for tool, paths in tools_found().items()
    }
    found = {tool: paths for tool, paths in unwatched.items() if paths}
    return Report(folders, [Problem(*row) for row in problems], excluded_patterns(store), found)
