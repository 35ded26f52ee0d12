"""What a turn is asked, and what it gives back."""

import re
from datetime import datetime
from typing import Literal

from msgspec import Struct

from helm.memory.recall.hits import Hit
from helm.memory.words import Message
from helm.orders.outbox import Delivery
from helm.store.events import Authority, Event, id_of, new_id

Route = Literal["answer", "abstain", "act", "chat", "handoff"]


class Request(Struct, frozen=True):
    text: str
    conversation: str
    authority: Authority = Authority.OPERATOR
    project: str | None = None  # an id
    at: datetime | None = None
    off_record: bool = False
    limited: bool = False  # by its token, in authority or in scope
    inherited: tuple[str, ...] = ()  # the messages that led up to this conversation, if it branched from another
    again: Event[Message] | None = None  # the message, if it is already recorded and wants a fresh reply


class Reply(Struct, frozen=True):
    text: str
    conversation: str
    route: Route
    evidence: tuple[Hit, ...] = ()
    decided: bool | None = None
    action: str | None = None
    due: datetime | None = None
    deliveries: tuple[Delivery, ...] = ()  # served again until a client confirms them


def conversation_id(given: str | None) -> str:
    """Any name will do for a conversation, but only its digest goes into an envelope, which cannot be erased."""
    if not given:
        return new_id()
    return given if re.fullmatch("[0-9a-f]{24}", given) else id_of("chat", given)
