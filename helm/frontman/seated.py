"""An engine other than the local model, in the Frontman's seat."""

import logging
from collections.abc import Sequence

from helm.errors import HelmError
from helm.frontman.canary import Canary
from helm.frontman.seed import read_seed, seed_turns
from helm.frontman.utterance import Utterance
from helm.home.settings import Settings
from helm.seats.auditions import register_prompts
from helm.seats.consulting import Seat
from helm.seats.engines.choices import Choice
from helm.seats.engines.protocol import Ask, Empty, Line
from helm.seats.template import Turn
from helm.store.ledger import Store

BUDGET = 2048  # tokens, which include any reasoning
RESERVED = 6144  # more, for the answer, when reasoning has left none
AT_ONCE = "\n\n(Answer at once, without deliberating.)"

log = logging.getLogger(__name__)


def speak_seated(seat: Seat, turns: Sequence[Turn], sent: Sequence[str], said: Utterance) -> int:
    """Returns how many of its replies were empty. If nothing was said, the local model stands in."""
    pressed = [*turns[:-1], Turn("user", turns[-1].content + AT_ONCE)]
    asks = _ask(turns, BUDGET), _ask(pressed, BUDGET + RESERVED)
    for empty, ask in enumerate(asks):
        try:
            seat.consult(ask, sent, said.add)
        except HelmError as error:
            log.warning("%s", error)
            if isinstance(error, Empty):
                continue
        return empty
    return len(asks)


def audition_register(store: Store, settings: Settings, choice: Choice) -> None:
    """Set the canary's baseline. The engine is sent the seed, and nothing else of the operator's."""
    seed = read_seed(store.home, address := settings.operator.addressed_as)
    seat = Seat(store, settings, "frontman", choice=choice)
    asks = (_ask([*seed_turns(seed), Turn("user", text)], BUDGET) for text in register_prompts())
    Canary(store.home, str(choice), seed, address).auditioned([seat.consult(ask, ()).text for ask in asks])


def _ask(turns: Sequence[Turn], budget: int) -> Ask:
    return Ask(tuple(Line(turn.role, turn.content) for turn in turns), max_tokens=budget)
