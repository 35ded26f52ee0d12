"""What features tell the store about themselves, and the migrations that follow from it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from helm.store.events import Event, Payload

if TYPE_CHECKING:
    from helm.store.ledger import Transaction

Projector = Callable[["Transaction", Event[Any]], None]


@dataclass(frozen=True)
class Feature:
    """A projector reads no clock, file or model, and is never shown an erased event."""

    migrations: Path | None = None  # a folder of 0001.sql, 0002.sql and so on
    tables: Sequence[str] = ()  # the projections, which a rebuild empties
    projectors: Mapping[type[Payload], Projector] = field(default_factory=dict)
    scrub: Callable[["Transaction"], None] | None = None  # after an erasure, for traces that no cascade reaches


class Schema:
    def __init__(self, *features: Feature) -> None:
        self.tables = [table for feature in features for table in feature.tables]
        self.scrubbers = [feature.scrub for feature in features if feature.scrub]
        self.payloads = {payload.TYPE: payload for feature in features for payload in feature.projectors}
        self.projectors: dict[str, list[Projector]] = defaultdict(list)
        for feature in features:
            for payload, projector in feature.projectors.items():
                self.projectors[payload.TYPE].append(projector)
        folders = [Path(__file__).with_name("migrations"), *(f.migrations for f in features if f.migrations)]
        self._scripts = [script for folder in folders for script in folder.glob("*.sql")]
        self.version = max(int(script.stem) for script in self._scripts)

    def scripts_after(self, version: int) -> list[str]:
        """Migration N is every feature's script of that number, in the order of the features."""
        due = sorted((script for script in self._scripts if int(script.stem) > version), key=lambda script: script.stem)
        return [script.read_text(encoding="utf-8") for script in due]
