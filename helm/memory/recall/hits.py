"""What recall returns."""

from datetime import datetime

from msgspec import Struct

from helm.memory.recall.research import Research
from helm.memory.recall.standing import Standing
from helm.memory.sentences import Span
from helm.memory.words import Source, Words
from helm.prose import day
from helm.store.events import Authority, Event


class Query(Struct, frozen=True):
    text: str
    k: int = 10
    project: str | None = None  # an id
    evidence_only: bool = False  # leave out tool traffic, and questions put to Helm
    person: str | None = None  # the speaker, or someone whom the message names; "me" is the operator
    kind: str | None = None  # an event type or a statement kind
    since: datetime | None = None  # both ends are included
    until: datetime | None = None
    as_of: datetime | None = None  # search as if it were this moment
    deep: bool = False
    hidden: tuple[str, ...] = ()  # projects to leave out, as if they did not exist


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
    statements: tuple[Standing, ...] = ()  # its decisions and statements, and whether each still holds
    neighbours: "tuple[Hit, ...]" = ()  # the messages just before and after it
    research: Research | None = None  # set if it is a research result, and so nobody's word or decision

    @property
    def who(self) -> str:
        if self.research:
            return f"research ({self.research.confidence})"
        return "you" if self.authority is Authority.OPERATOR else self.speaker or self.authority.value

    @property
    def when(self) -> str:
        return f"by {day(self.at)}" if self.undated else day(self.at)

    @property
    def where(self) -> str:
        return self.source.where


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
