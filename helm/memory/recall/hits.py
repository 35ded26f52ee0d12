"""What recall returns."""

from datetime import datetime
from pathlib import PurePath

from msgspec import Struct

from helm.memory.sentences import Span
from helm.memory.words import Source, Words
from helm.prose import day
from helm.store.events import Authority, Event


class Query(Struct, frozen=True):
    text: str
    k: int = 10
    project: str | None = None  # an id
    evidence_only: bool = False  # leave out tool traffic, and questions put to Helm


class Hit(Struct, frozen=True):
    id: str
    kind: str
    text: str  # the whole message, or of a long one the passage that matched
    at: datetime
    authority: Authority
    source: Source
    speaker: str | None
    project: str | None
    conversation: str | None
    span: Span
    undated: bool

    @property
    def who(self) -> str:
        return "you" if self.authority is Authority.OPERATOR else self.speaker or self.authority.value

    @property
    def when(self) -> str:
        return f"by {day(self.at)}" if self.undated else day(self.at)

    @property
    def where(self) -> str:
        if self.source.path is None:
            return self.source.via
        return PurePath(self.source.path).name + (f":{self.source.line}" if self.source.line else "")


def hit_of(event: Event[Words], span: Span) -> Hit:
    words = event.payload
    return Hit(
        id=event.id,
        kind=event.type,
        text=span.of(words.text),
        at=event.said_at,
        authority=event.authority,
        source=words.source,
        speaker=words.speaker,
        project=event.project,
        conversation=event.conversation,
        span=span,
        undated=words.undated,
    )
