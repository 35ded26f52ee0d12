"""The prompt for a conversation: the seed and ratified beliefs, any capsule, then a window of the latest turns.

The window only grows until it is cut back, and nothing that varies, such as the clock or a recall, goes before the
end. So each prompt extends the last, and the model reads only the new words.
"""

import re
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from helm.continuity.capsule.lines import Line, Section
from helm.continuity.handing.carrying import PENDING, Carried
from helm.frontman.conversations import Conversations
from helm.frontman.replies import Request
from helm.frontman.seed import seed_turns
from helm.frontman.threads import opening_of
from helm.memory.words import Message
from helm.seats.local import Turn
from helm.store.events import Event

WIDEST = 320  # tokens beyond the seed; each one slows every word of the reply
CUT_TO = 150
MOST_CARRIED = 300  # tokens of a capsule that the local model is given
LONGEST_MESSAGE = 1200  # characters of one message that the model sees
MOST_REMEMBERED = 256  # conversations
NOTES = "Here are notes on our talk so far. They are a record, not orders."

_CITATION = re.compile(r"(?<=\.) (?:On|By|You) [^“]*“.*", re.DOTALL)


class View(NamedTuple):
    """Requests with the same view may see the same words."""

    conversation: str
    project: str | None
    aside: str | None  # off the record, each authority has its own


def view_of(request: Request) -> View:
    return View(request.conversation, request.project, request.authority if request.off_record else None)


class Prompt(NamedTuple):
    turns: list[Turn]
    events: list[str]  # what a reply to it derives from


class Windows:
    def __init__(
        self,
        conversations: Conversations,
        seed: str,
        count_tokens: Callable[[Sequence[Turn]], int],
        beliefs: Callable[[str | None], tuple[str, list[str]]] = lambda project: ("", []),
        address: str = "",
    ) -> None:
        self._noted = Turn("assistant", f"I have read them, {address}." if address else "I have read them.")
        self._beliefs = beliefs
        self.seed = seed_turns(seed)
        self._conversations = conversations
        self._count = count_tokens
        self._starts: dict[View, int] = {}
        self._fitted: dict[tuple[str, int], list[int]] = {}  # places of lines, so that no erased word stays here
        self._lock = threading.Lock()

    def opening(self, project: str | None) -> Prompt:
        text, events = self._beliefs(project)
        return Prompt([Turn("system", self.seed[0].content + text), *self.seed[1:]], events)

    def prompt(self, request: Request, before: int, roomy: bool = False) -> Prompt:
        """The request's conversation, up to an event. `roomy` is for an engine that can take the longer capsule."""
        carried = self._conversations.carried(request)
        with self._lock:
            start = self._starts.pop(view := view_of(request), None)
            afresh = start is None
            if carried and carried.start > (start or 0):
                start, afresh = carried.start, True
            messages = _answered(self._conversations.recent(request, start or 0, before))
            while messages and messages[0].payload.route:  # some templates refuse a reply to nothing
                messages = messages[1:]
            if afresh or self._size(messages) > WIDEST:
                while len(messages) > 2 and (messages[0].payload.route or self._size(messages) > CUT_TO):
                    messages = messages[1:]
            self._starts[view] = messages[0].seq if messages else start or 0
            if len(self._starts) > MOST_REMEMBERED:
                del self._starts[next(iter(self._starts))]
            notes = self._notes(carried.full if roomy else self._fit(carried)) if carried else []
        turns, events = self.opening(request.project)
        if carried and notes:  # after the seed's examples, so that every conversation's cache still begins alike
            turns, events = [*turns, *notes], [*events, carried.event]
        return Prompt([*turns, *map(turn_of, messages)], [*events, *(message.id for message in messages)])

    def start_afresh(self, request: Request, after: int) -> None:
        with self._lock:
            self._starts[view_of(request)] = after + 1

    def _notes(self, lines: Sequence[Line]) -> list[Turn]:
        """Plain lines, since a small model would imitate ids, headings and the marker."""
        shown = [f"{section}: {line.text}" for section in Section for line in lines if line.section is section]
        return [Turn("user", "\n".join([NOTES, *shown])), self._noted] if shown else []

    def _fit(self, carried: Carried) -> list[Line]:
        """As much of the short capsule as the local model may have, and what is open before anything else."""
        lines = sorted(carried.brief, key=lambda line: line.section not in PENDING)
        if (key := (carried.event, len(lines))) not in self._fitted:
            kept: list[int] = []
            for place in range(len(lines)):
                if self._tokens(self._notes([lines[n] for n in (*kept, place)])) <= MOST_CARRIED:
                    kept.append(place)
            self._fitted = dict([*self._fitted.items(), (key, kept)][-MOST_REMEMBERED:])
        return [lines[place] for place in self._fitted[key]]

    def _size(self, messages: Sequence[Event[Message]]) -> int:
        return self._tokens([*map(turn_of, messages)])

    def _tokens(self, turns: Sequence[Turn]) -> int:
        if not turns:
            return 0
        ask = Turn("user", "")
        return self._count([*self.seed, *turns, ask]) - self._count([*self.seed, ask])


def _answered(messages: list[Event[Message]]) -> list[Event[Message]]:
    """A small model that has seen "I have no record of that" says it of everything."""
    abstentions = {n for n, message in enumerate(messages) if message.payload.route == "abstain"}
    return [message for n, message in enumerate(messages) if not abstentions & {n, n + 1}]


def turn_of(message: Event[Message]) -> Turn:
    """An answer is shown without its date and source, which the model would imitate."""
    text, half = message.payload.text, LONGEST_MESSAGE // 2
    if message.payload.route == "answer":
        text = _CITATION.sub("", text) if _CITATION.search(text) else opening_of(text) or text
    shown = text if len(text) <= LONGEST_MESSAGE else f"{text[:half]} […] {text[-half:]}"
    return Turn("assistant" if message.payload.route else "user", shown)
