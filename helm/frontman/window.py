"""The prompt for a conversation: the seed and ratified beliefs, then a window that only grows until it is cut back.

Nothing that varies, such as the clock or a recall, goes before the end. So each prompt extends the last, and the
model reads only the new words.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from helm.errors import HelmError
from helm.frontman.conversations import Conversations
from helm.frontman.replies import Request
from helm.home.paths import Home
from helm.memory.words import Message
from helm.seats.local import Turn
from helm.store.events import Event

WIDEST = 400  # tokens beyond the seed; each one slows every word of the reply
CUT_TO = 150
LONGEST_MESSAGE = 1200  # characters of one message that the model sees
LONGEST_SEED = 6000
MOST_REMEMBERED = 256  # conversations


class Prompt(NamedTuple):
    turns: list[Turn]
    events: list[str]  # what a reply to it derives from


def read_seed(home: Home, address: str) -> str:
    try:
        seed = home.seed.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise HelmError(f"{home.seed} is not UTF-8; save it as UTF-8.") from error
    if len(seed) > LONGEST_SEED:
        raise HelmError(f"{home.seed} is longer than {LONGEST_SEED:,} characters; shorten it.")
    return seed.replace("{address}", address or '"you"')


class Windows:
    def __init__(
        self,
        conversations: Conversations,
        seed: str,
        count_tokens: Callable[[Sequence[Turn]], int],
        beliefs: Callable[[str | None], tuple[str, list[str]]] = lambda project: ("", []),
    ) -> None:
        self._beliefs = beliefs
        self.seed = Turn("system", seed)
        self._conversations = conversations
        self._count = count_tokens
        self._starts: dict[tuple[str, str | None], int] = {}

    def opening(self, project: str | None) -> Prompt:
        text, events = self._beliefs(project)
        return Prompt([Turn("system", self.seed.content + text)], events)

    def prompt(self, request: Request, before: int) -> Prompt:
        """The request's conversation, up to an event."""
        start = self._starts.pop(view := (request.conversation, request.project), None)
        messages = self._conversations.recent(request, start or 0, before)
        if start is None or self._size(messages) > WIDEST:
            while len(messages) > 2 and (self._size(messages) > CUT_TO or messages[0].payload.route):
                messages = messages[1:]
        self._starts[view] = messages[0].seq if messages else 0
        if len(self._starts) > MOST_REMEMBERED:
            del self._starts[next(iter(self._starts))]
        turns, events = self.opening(request.project)
        return Prompt([*turns, *map(turn_of, messages)], [*events, *(message.id for message in messages)])

    def _size(self, messages: Sequence[Event[Message]]) -> int:
        ask = Turn("user", "")
        return self._count([self.seed, *map(turn_of, messages), ask]) - self._count([self.seed, ask])


def turn_of(message: Event[Message]) -> Turn:
    text, half = message.payload.text, LONGEST_MESSAGE // 2
    shown = text if len(text) <= LONGEST_MESSAGE else f"{text[:half]} […] {text[-half:]}"
    return Turn("assistant" if message.payload.route else "user", shown)
