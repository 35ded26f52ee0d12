"""What has been said in each chat. Off the record, it is held in memory for a while and never written."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from helm.continuity.handing.carrying import Carried, carried_into
from helm.errors import NotAllowed
from helm.frontman.replies import Request
from helm.memory.words import Message
from helm.store.events import Authority, Event, new_id
from helm.store.ledger import Store, Transaction
from helm.store.masking import mask_payload

MOST_MESSAGES = 64
KEPT_FOR = 1800  # seconds of silence
UNRECORDED = 1 << 60  # places beyond any ledger, so that these messages come after all recorded ones


class _Unrecorded(NamedTuple):
    heard: float
    messages: deque[Event[Message]]


class Conversations:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._unrecorded: dict[object, _Unrecorded] = {}
        self._places = itertools.count(UNRECORDED)

    def add(
        self,
        request: Request,
        words: Message,
        by: Authority,
        parents: Sequence[str] = (),
        then: Callable[[Transaction, Event[Message]], None] = lambda tx, message: None,
    ) -> Event[Message]:
        """`then` is done in the transaction that records it."""
        if request.again and not words.route:
            return request.again
        chat, project, at = request.conversation, request.project, None if words.route else request.at
        if not request.off_record:
            with self._store.write() as tx:
                then(tx, event := tx.append(words, by, said_at=at, project=project, conversation=chat, parents=parents))
            return event
        event = self.upcoming(replace(request, authority=by, at=at), mask_payload(words)[0])
        messages = (
            self._unrecorded[_view(request)].messages
            if _view(request) in self._unrecorded
            else deque(maxlen=MOST_MESSAGES)
        )
        messages.append(event)
        self._unrecorded[_view(request)] = _Unrecorded(time.monotonic(), messages)
        return event

    def upcoming(self, request: Request, words: Message) -> Event[Message]:
        """A message as it would be, after all that has been said. It is kept nowhere."""
        at, chat = request.at or datetime.now().astimezone(), request.conversation
        return Event(next(self._places), new_id(), words.TYPE, at, request.project, chat, request.authority, (), words)

    def admit(self, request: Request) -> None:
        """Only the operator may join a conversation that was opened by another voice or in another scope."""
        sql = "SELECT authority, project FROM events WHERE conversation = ? ORDER BY seq LIMIT 1"
        for authority, project in self._store.rows(sql, request.conversation):
            if request.limited and (authority != request.authority or request.project not in (None, project)):
                raise NotAllowed("This token cannot join that conversation.")

    def recent(self, request: Request, start: int, before: int) -> list[Event[Message]]:
        """Oldest first. A request sees nothing outside its scope, and a recorded one nothing that was off the record."""
        clause = """WHERE conversation = ?1 AND seq >= ?2 AND seq < ?3 AND type = 'message'
                    AND (?4 IS NULL OR +project = ?4) ORDER BY seq DESC LIMIT ?5"""
        before = min(before, request.again.seq) if request.again else before
        values = request.conversation, start, before, request.project, MOST_MESSAGES
        held = self._unrecorded.get(_view(request)) if request.off_record else None
        aside = [m for m in list(held.messages if held else ()) if start <= m.seq < before]
        led_up = self._store.events_named(Message, request.inherited) if request.inherited else []
        own = self._store.events(Message, clause, *values)[::-1]
        kept = [m for m, after in itertools.zip_longest(own, own[1:]) if not (after and _replaces(after, m))]
        return [*(m for m in led_up if start <= m.seq < before), *kept, *aside]

    def carried(self, request: Request) -> Carried | None:
        """What the conversation's last rotation in the request's scope handed on."""
        return carried_into(self._store, request.conversation, request.project)

    def drop_replies(self) -> None:
        """After an erasure, since one that was given off the record may quote what has gone."""
        for chat, held in list(self._unrecorded.items()):
            kept = (message for message in list(held.messages) if not message.payload.route)
            self._unrecorded[chat] = held._replace(messages=deque(kept, MOST_MESSAGES))

    def expire(self) -> bool:
        """Let go of off-the-record chats that have gone quiet. Returns whether there were any."""
        stale = [chat for chat, held in list(self._unrecorded.items()) if time.monotonic() - held.heard > KEPT_FOR]
        for chat in stale:
            del self._unrecorded[chat]
        return bool(stale)


def _replaces(later: Event[Message], earlier: Event[Message]) -> bool:
    """A reply that was generated again."""
    return bool(later.payload.route and earlier.payload.route) and later.parents[-1:] == earlier.parents[-1:]


def _view(request: Request) -> object:
    return request.conversation, request.project, request.authority
