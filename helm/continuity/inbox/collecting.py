"""One look at every drop folder and bound repository."""

import os
from typing import Literal

from msgspec import Struct

from helm.continuity.inbox.commits import collect_commits
from helm.continuity.inbox.drops import collect_drops, dropped_in
from helm.continuity.inbox.marks import find_mark
from helm.continuity.inbox.records import DropFolder, drop_folders
from helm.continuity.revival.bindings import bindings
from helm.memory.words import well_formed
from helm.store.ledger import Reader, Store
from helm.sweep.sources import exclusions


class Place(Struct, frozen=True):
    kind: Literal["folder", "repository"]
    path: str
    project: str


def places(store: Reader) -> list[Place]:
    """Only what the operator connected or bound. A folder that a transcript merely names is never read."""
    excluded = exclusions(store)
    bound = (each for each in bindings(store, None) if each.kind == "repository" and each.by_operator)
    return [
        *(Place("folder", *folder) for folder in drop_folders(store)),
        *(Place("repository", each.target, each.project) for each in bound if each.target not in excluded),
    ]


def collect(store: Store) -> int:
    """Returns how many arrived."""
    return sum(
        collect_drops(store, DropFolder(place.path, place.project))
        if place.kind == "folder"
        else collect_commits(store, place.project, place.path)
        for place in places(store)
    )


def problems_at(store: Reader, place: Place) -> list[str]:
    if not os.access(f"{place.path}/", os.R_OK | os.X_OK):
        return [f"{place.path}: it is missing, or closed to Helm"]
    paths = dropped_in(store, DropFolder(place.path, place.project)) if place.kind == "folder" else [place.path]
    marks = {path: find_mark(store, place.project, path) for path in paths}
    return [f"{well_formed(path)}: {mark.problem}" for path, mark in marks.items() if mark.problem]
