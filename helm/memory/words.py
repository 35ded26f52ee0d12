"""The canonical events of any conversation, whichever tool it happened in."""

from datetime import datetime
from pathlib import PurePath

from msgspec import Struct

from helm.errors import BadInput
from helm.memory.echoes import HELM_TAG, part
from helm.projects.identity import ensure_project
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Store

LONGEST_TURN = 200_000  # characters


class Source(Struct, frozen=True):
    via: str  # "chat", "remember", or the format of the file
    path: str | None = None
    line: int | None = None
    message_id: str | None = None

    @property
    def where(self) -> str:
        if self.path is None:
            return self.via
        return PurePath(self.path).name + (f":{self.line}" if self.line else "")


class Words(Payload, frozen=True):
    text: str
    source: Source
    speaker: str | None = None  # a person's or a tool's name
    undated: bool = False  # the source gave no time, so `said_at` is when its file was last changed
    asks: bool = False  # a question put to Helm, which proves nothing
    route: str | None = None  # marks a reply of Helm's own, which proves only that Helm said it


class Message(Words, frozen=True):
    TYPE = "message"
    cites: tuple[str, ...] = ()  # a reply's evidence
    waited: float | None = None  # seconds to a reply's first content


class ToolCall(Words, frozen=True):
    TYPE = "tool_call"


class ToolResult(Words, frozen=True):
    TYPE = "tool_result"


class Command(Words, frozen=True):
    TYPE = "command"


class Output(Words, frozen=True):
    TYPE = "output"


class Artifact(Words, frozen=True):
    """A document: a note, an attachment."""

    TYPE = "artifact"


class System(Words, frozen=True):
    """Text that a harness wrote: prompts, reminders, summaries of earlier talk."""

    TYPE = "system"


PROSE = (Message, Artifact)
TOOL_TRAFFIC = (ToolCall, ToolResult, Command, Output)


def well_formed(text: str) -> str:
    """JSON and command lines can carry half of a surrogate pair, which UTF-8 cannot."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def checked(text: str) -> str:
    """What someone typed to Helm, fit to store."""
    if not text.strip():
        raise BadInput("There is no text; say something.")
    if len(text) > LONGEST_TURN:
        raise BadInput(f"That is over {LONGEST_TURN:,} characters; save it as a file and use `helm import`.")
    return well_formed(text)


def own_words(text: str) -> str:
    """What someone says to Helm, checked, and without any text of Helm's that they pasted into it."""
    _, rest, unclosed = part(checked(text))
    if unclosed:
        raise BadInput(f"That has text of Helm's with no end; put </{HELM_TAG}> after it, or take it out.")
    if not rest:
        raise BadInput("That is all Helm's own text, which it never takes in; add words of your own.")
    return rest


def remember(
    store: Store, text: str, authority: Authority, project: str | None = None, at: datetime | None = None
) -> Event[Message]:
    """Keep a text as it stands, in the project of that name."""
    message = Message(own_words(text), Source("remember"))
    with store.write() as tx:
        project_id = None if project is None else ensure_project(tx, project, authority)
        return tx.append(message, authority, project=project_id, said_at=at)
