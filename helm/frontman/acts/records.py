"""What an act is given, what it gives back, and what the ledger keeps of it."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from helm.frontman.conversations import Conversations
from helm.frontman.replies import Request, Route
from helm.home.settings import Settings
from helm.memory.recall.search import Recall
from helm.memory.words import Message
from helm.prose import one_line
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader, Store

PATIENCE = timedelta(hours=1)  # after which a "yes" is no longer taken for the answer

Awaited = Literal["confirmation", "time", "task", "ruling"]


class Acted(Payload, frozen=True):
    """It holds ids and no words, and has no parent, so it outlasts the erasure of what it names."""

    TYPE = "chat.acted"
    action: str
    made: tuple[str, ...] = ()  # what undoing it takes back
    awaits: Awaited | None = None  # from the next turn
    about: tuple[str, ...] = ()  # what that answer is for
    undoes: str | None = None


class Call(NamedTuple):
    store: Store
    settings: Settings
    recall: Recall
    conversations: Conversations
    request: Request
    message: Event[Message]
    words: str  # the part of the message that commands, or an engine's rendering of it

    @property
    def sir(self) -> str:
        return f", {address}" if (address := self.settings.operator.addressed_as) else ""

    def said_before(self) -> list[Event[Message]]:
        """By the operator in this conversation, the latest first."""
        earlier = self.conversations.recent(self.request, 0, self.message.seq)
        return [said for said in reversed(earlier) if said.authority is Authority.OPERATOR]


class Outcome(NamedTuple):
    text: str
    acted: Acted | None = None  # None: nothing was done or offered
    sources: Sequence[str] = ()  # the events whose words the text holds
    due: datetime | None = None
    route: Route = "act"
    kept: str | None = None  # what the ledger holds instead, when the text shows words that were just erased


def quoted(text: str, width: int = 100) -> str:
    return f"“{one_line(text, width).rstrip('.')}”"


def spoken_day(moment: datetime, timed: bool = False) -> str:
    """In the moment's own zone, which is the one that the operator spoke in."""
    return f"{moment:%a} {moment.day} {moment:%b %Y}" + (f" at {moment:%H:%M}" if timed else "")


def record(store: Store, request: Request, acted: Acted) -> None:
    if acted.made or acted.awaits or acted.undoes:
        with store.write() as tx:
            tx.append(acted, Authority.HARNESS, project=request.project, conversation=request.conversation)


def awaiting(store: Reader, request: Request) -> Acted | None:
    """The act that asked something in the very last turn of this conversation."""
    clause = """WHERE seq = (SELECT seq FROM events WHERE conversation = ?1 AND +type IN ('message', ?2)
                ORDER BY seq DESC LIMIT 1) AND type = ?2 AND project IS ?3"""
    for event in store.events(Acted, clause, request.conversation, Acted.TYPE, request.project):
        if event.payload.awaits and datetime.now(UTC) - event.said_at < PATIENCE:
            return event.payload
    return None


def last_standing(store: Reader, request: Request) -> Event[Acted] | None:
    """The latest act of this conversation that changed something and has not been undone."""
    clause = "WHERE conversation = ?1 AND +type = ?2 AND (?3 IS NULL OR +project = ?3) ORDER BY seq DESC LIMIT 200"
    acts = store.events(Acted, clause, request.conversation, Acted.TYPE, request.project)
    undone = {act.payload.undoes for act in acts}
    return next((act for act in acts if act.payload.made and act.id not in undone), None)
