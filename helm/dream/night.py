"""What the phases of one dream share. Models load on first use, so a night with nothing new loads none."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from helm.home.settings import Models, Settings
from helm.seats.auditions import latest_audition
from helm.seats.engines.choices import LOCAL, choice_for
from helm.store.ledger import Store

if TYPE_CHECKING:
    from helm.seats.consulting import Seat
    from helm.seats.encoders import Embedder, Entailment


@dataclass(frozen=True)
class Night:
    store: Store
    settings: Settings
    now: datetime

    @cached_property
    def embedder(self) -> "Embedder":
        """The default one, which the shipped weights were fitted to."""
        from helm.seats.encoders import Embedder

        return Embedder(Models().embedder)

    @cached_property
    def entailment(self) -> "Entailment":
        from helm.seats.encoders import Entailment

        return Entailment()

    def dreamer(self, project: str | None, sent: list[str]) -> "Seat | None":
        """The Dreamer seat, if its engine has passed the audition and may be shown these events."""
        choice = choice_for(self.settings, "dreamer")
        audition = None if choice == LOCAL else latest_audition(self.store, str(choice))
        if audition is None or audition.shortfalls("dreamer"):
            return None
        from helm.seats.consulting import Seat

        seat = Seat(self.store, self.settings, "dreamer", project)
        return None if seat.engine_for(sent) == LOCAL else seat


# A phase moves its own cursor in the transaction that stores what it found, so one that is killed resumes.
Phase = Callable[[Night], None]
