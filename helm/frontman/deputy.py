"""What an engine in the Frontman's seat is trusted with once it has passed the grounding and tool auditions.

It words answers that code has found, and picks acts that code carries out. Whenever it fails, code's own reply stands.
"""

import logging
import re
from collections.abc import Sequence

from helm.errors import HelmError
from helm.frontman.answers import Answer
from helm.frontman.replies import Request
from helm.frontman.seed import read_seed, seed_turns
from helm.home.paths import SHIPPED
from helm.home.settings import Settings
from helm.memory.words import Message
from helm.seats.auditions import latest_audition
from helm.seats.consulting import Seat
from helm.seats.engines.choices import LOCAL, choice_for
from helm.seats.engines.protocol import Ask, Line, Tool
from helm.store.events import Event
from helm.store.ledger import Store

LONGEST_REPLY = 1024  # tokens, reasoning included

# Each act, what it is for, and what its one argument holds.
_ACTS = {
    "remember": ("Keep something that the user has told you.", "The user's exact words."),
    "remind": ("Set a reminder.", "When and then what, as in: tomorrow at 9 to call the vet. Never invent a time."),
    "research": ("Queue a long piece of research.", "The question."),
    "handoff": ("Hand work to a stronger model, whose answer comes later.", "The work."),
    "forget": ("Offer to erase records. The user is shown them, and must confirm.", "A few words that they hold."),
    "mute": ("Stop bringing something up, or cancel a reminder.", "A few words that name it."),
    "status": ("Report on your work in hand and your health.", None),
    "digest": ("Say what needs the user today.", None),
    "review": ("Go through the beliefs, conflicts and decisions that await the user's word.", None),
    "undo": ("Take back your last act.", None),
}
TOOLS = tuple(
    Tool(
        name,
        purpose,
        {"type": "object", "properties": {"text": {"type": "string", "description": text}} if text else {}}
        | {"required": ["text"] if text else []},
    )
    for name, (purpose, text) in _ACTS.items()
)

log = logging.getLogger(__name__)


class Deputy:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings

    def word(self, request: Request, message: Event[Message], answer: Answer, sources: Sequence[str]) -> str:
        """An abstention stays as code put it, as do research and an answer to which the engine adds a figure."""
        if answer.route != "answer" or not answer.evidence or any(hit.research for hit in answer.evidence):
            return answer.text
        notes = "\n".join(f"- {hit.who}, {hit.when}, {hit.where}: {hit.text!r}" for hit in answer.evidence)
        asked = f"Records:\n{notes}\n\nFinding:\n{answer.text}\n\nQuestion:\n{message.payload.text}"
        line = self._consult(request, "frontman-answer.md", asked, (), [message.id, *sources])
        text = line.text.strip() if line else ""
        return text if text and _figures(text) <= _figures(asked) else answer.text

    def choose(self, request: Request, message: Event[Message]) -> tuple[str, str] | None:
        """An act and its words. The engine sees this message alone, so nothing on record can command it."""
        line = self._consult(request, "frontman-acts.md", message.payload.text, TOOLS, [message.id])
        for use in line.uses[:1] if line else ():
            words = use.arguments.get("text", "")
            if use.name in _ACTS and isinstance(words, str):
                return use.name, words.strip() or message.payload.text
        return None

    def _consult(
        self, request: Request, brief: str, text: str, tools: tuple[Tool, ...], sent: list[str]
    ) -> Line | None:
        choice = choice_for(self._settings, "frontman")
        audition = None if choice == LOCAL or request.off_record else latest_audition(self._store, str(choice))
        if not (audition and audition.passed("grounding") and audition.passed("tools")):
            return None
        seat = Seat(self._store, self._settings, "frontman", request.project, attempts=1)
        if seat.engine_for(sent) == LOCAL:
            return None
        try:
            seed = seed_turns(read_seed(self._store.home, self._settings.operator.addressed_as))[0].content
            system = f"{seed}\n\n{(SHIPPED / 'seed' / brief).read_text(encoding='utf-8')}"
            return seat.consult(Ask((Line("system", system), Line("user", text)), tools, None, LONGEST_REPLY), sent)
        except HelmError:
            log.exception("the frontman's engine failed")
            return None


def _figures(text: str) -> set[str]:
    return set(re.findall(r"\d+", text))
