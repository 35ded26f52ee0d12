"""Who sits in a run's seats, and whether they may establish anything. That follows from auditions, never from names."""

import re

from msgspec import Struct

from helm.home.settings import Settings
from helm.seats.auditions import latest_audition
from helm.seats.consulting import Seat
from helm.seats.engines.choices import LOCAL, engine_name
from helm.store.ledger import Store

ROLES = ("researcher", "challenger", "friction", "parietal")
DECIDING = ("researcher", "challenger", "parietal")  # Friction only signals
_KIN = {"o": "gpt", "chatgpt": "gpt", "gemma": "gemini", "mixtral": "mistral", "ministral": "mistral", "qwq": "qwen"}
_MAKERS = ("meta", "anthropic", "openai", "google", "us", "eu")


class Seating(Struct, frozen=True):
    seats: dict[str, str]
    qualified: bool
    warnings: tuple[str, ...]


def seating(store: Store, settings: Settings, project: str | None, sent: list[str]) -> Seating:
    choices = {role: Seat(store, settings, role, project).engine_for(sent) for role in ROLES}
    seats = {role: engine_name(settings, choice) for role, choice in choices.items()}
    auditions = {role: latest_audition(store, seats[role]) for role in DECIDING}
    unfit = [role for role, audition in auditions.items() if audition is None or audition.shortfalls(role)]
    warnings = []
    if unfit:
        first = unfit[0]
        untried = choices[first] != LOCAL and auditions[first] is None
        how = "Run" if untried else f"Set a stronger engine with `helm seats set {first} ENGINE`, then run"
        warnings.append(
            f"These seats are unqualified, having passed no audition: {', '.join(role.title() for role in unfit)}. "
            f"So this research establishes nothing and cannot be complete. {how} `helm seats audition {first}`"
            + (", and likewise for the others." if unfit[1:] else ".")
        )
    researcher, challenger = (
        family(choices[role].model or seats[role].removeprefix("local:")) for role in ("researcher", "challenger")
    )
    if researcher == challenger:
        warnings.append(
            f"The Researcher and the Challenger are of one model family ({researcher}), so they may miss the same errors."
        )
    return Seating(seats, not unfit, tuple(warnings))


def family(model: str) -> str:
    """The first word of a model's own name, whoever serves it."""
    words = [word for word in re.findall(r"[a-z]+", model.lower().rpartition("/")[2]) if word not in _MAKERS]
    return _KIN.get(words[0], words[0]) if words else model
