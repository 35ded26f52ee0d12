"""What is put before the judge for one window. Each candidate has the same budget."""

from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from helm.continuity.capsule.building import build_capsule
from helm.continuity.capsule.lines import Capsule
from helm.continuity.certus.corpus import Window, transcript
from helm.continuity.certus.writing import Written, summarise, tighten
from helm.home.paths import prepare_home
from helm.home.settings import Settings
from helm.memory.indexing import Indexer
from helm.projects.identity import ensure_project
from helm.seats.consulting import Seat
from helm.seats.engines.protocol import TooLong, Unavailable
from helm.store.ledger import Store
from helm.store.migrate import migrate
from helm.store.schema import Schema
from helm.sweep.importing import import_paths

ATTEMPTS = 3
PROJECT = "Handoff"  # a name that answers no probe


class Offer(NamedTuple):
    text: str
    attempts: int = 1
    valid: bool = True
    remark: str = ""


def capsule_of(window: Window, schema: Schema, settings: Settings) -> Capsule:
    """By way of the sweep and the banking, in a home that is thrown away."""
    with TemporaryDirectory(prefix="helm-certus-") as scratch:
        paths = [Path(scratch, f"{number}.jsonl") for number in range(len(window.conversations))]
        for path, turns in zip(paths, window.conversations, strict=True):
            path.write_bytes(msgspec.json.Encoder().encode_lines(turns))
        with closing(Store(prepare_home(Path(scratch, "home")), schema)) as store:
            migrate(store)
            with store.write() as tx:
                project = ensure_project(tx, PROJECT)
            import_paths(store, paths, PROJECT)
            Indexer(store, settings.models).drain()
            return build_capsule(store, project, budget=window.sheet.budget)


def tail_of(window: Window) -> Offer:
    return Offer(transcript(window.turns)[-window.sheet.budget :])


def summary_by(seat: Seat, window: Window, address: str) -> Offer:
    talk = transcript(window.turns)
    return _tried(lambda: summarise(seat, talk, window.sheet.budget, window.sources, address), "")


def tightening_by(seat: Seat, window: Window, capsule: Capsule, address: str) -> Offer:
    def attempt() -> Written[str]:
        written = tighten(seat, capsule, window.sources, address)
        return Written(written.made.body, written.valid, written.remark)

    return _tried(attempt, capsule.body)


def _tried(attempt: Callable[[], Written[str]], otherwise: str) -> Offer:
    """A refused key or the spending cap says nothing about the engine, so it ends the run and is not counted."""
    written = Written(otherwise, False, "")
    for number in range(1, ATTEMPTS + 1):
        with suppress(Unavailable, TooLong):
            if (written := attempt()).valid:
                return Offer(written.made, number, True, written.remark)
    return Offer(written.made, ATTEMPTS, False, written.remark)
