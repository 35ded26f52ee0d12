"""Chat with a client that names no conversation and resends its history with every message.

The history only says where the new message belongs. None of it is stored, obeyed or shown to a model, so it cannot
put words in anyone's mouth or bring back what was forgotten.
"""

import threading
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from helm.frontman.acts.noting import INSISTED
from helm.frontman.history import MOST_TURNS
from helm.frontman.replies import Reply, Request
from helm.frontman.turn import Frontman
from helm.memory.echoes import part
from helm.memory.words import Message, own_words, well_formed
from helm.orders.outbox import waiting
from helm.seats.engines.protocol import Listener
from helm.store.events import Authority, Event, id_of, key_of, new_id
from helm.store.masking import mask

MOST_EXCHANGES = 16  # of a history, that are compared
MOST_ALIKE = 20  # of the latest messages with the same words, that are considered
RETRY = timedelta(minutes=10)
LOCKS = 64
NOT_AGAIN = "This repeats your message of {:%H:%M}, so nothing was done again. Reword it if you meant it anew."
CUT_SHORT = "I was stopped before I could reply, and may have carried that out. Check, and reword it if I did not."


class Exchange(NamedTuple):
    """As the client has it."""

    asked: str
    answered: str


class _Recorded(NamedTuple):
    message: Event[Message]
    replies: list[Event[Message]]

    def replies_like(self, exchange: Exchange) -> list[Event[Message]]:
        """A client's copy of a reply may have been cut short, or have had a reminder put after it."""
        if self.message.payload.text.strip() != exchange.asked or not exchange.answered:
            return []
        copy = exchange.answered
        return [r for r in self.replies if copy.startswith(text := r.payload.text.strip()) or text.startswith(copy)]


class _Place(NamedTuple):
    conversation: str
    talk: list[_Recorded]  # as far as the message that was looked for
    latest: bool  # nothing was said after it


class Resent:
    def __init__(self, frontman: Frontman) -> None:
        self._frontman, self._store = frontman, frontman.store
        self._locks = [threading.Lock() for _ in range(LOCKS)]

    def turn(self, request: Request, client: str, history: Sequence[Exchange], listener: Listener) -> Reply:
        """`client` is a token's name, and only its own conversations are recognised."""
        secrets = self._store.secrets()

        def as_stored(text: str) -> str:
            return mask(well_formed(text), secrets)[0].strip()

        text, owner = as_stored(own_words(request.text)), id_of("client", client)[:6]
        past = [Exchange(as_stored(part(a).rest), as_stored(b)) for a, b in history[-MOST_EXCHANGES:]]
        # A conversation's id tells whose it is and, roughly, which words it branched after.
        stem = owner + id_of("after", past[-1].asked if past else None)[:4]
        with self._locks[hash((client, text)) % LOCKS]:  # a retry waits for the attempt that it repeats
            place, agreed = self._best(request, owner, past)
            goes_on = place.conversation if place and place.latest else None
            request = replace(request, conversation=goes_on or stem + new_id()[len(stem) :])
            for same in self._places(request, owner, text):
                *before, recorded = same.talk
                follows = len(_agreeing(before, past)) >= max(agreed, 1)
                opens = not before and not goes_on and same.conversation.startswith(stem)
                if not (follows or opens) or not _fresh(recorded.message.said_at, bool(past)):
                    continue
                if told := self._already(recorded):
                    return self._repeat(replace(request, conversation=same.conversation), told, listener)
                if same.latest:
                    request = replace(request, conversation=same.conversation, again=recorded.message)
                break
            return self._frontman.turn(replace(request, inherited=self._led_up(request, owner, past)), listener)

    def _already(self, recorded: _Recorded) -> str | None:
        """What to say in place of a second turn, if the first did anything."""
        for reply in recorded.replies:
            if reply.payload.route in ("act", "handoff"):
                return f"{reply.payload.text}\n\n{NOT_AGAIN.format(recorded.message.said_at)}"
        sql = "SELECT 1 FROM events WHERE seq > ? AND authority = ? AND type NOT IN ('message', 'erased') LIMIT 1"
        unsure = not recorded.replies and self._store.rows(sql, recorded.message.seq, recorded.message.authority.value)
        return CUT_SHORT if unsure else None

    def _repeat(self, request: Request, text: str, listener: Listener) -> Reply:
        listener(text)
        hears = request.authority is Authority.OPERATOR
        posts = waiting(self._store, request.conversation, request.project) if hears else []
        return Reply(text, request.conversation, "act", deliveries=tuple(posts))

    def _led_up(self, request: Request, owner: str, past: list[Exchange]) -> tuple[str, ...]:
        """Helm's own record of the parts of the history that lie in other conversations."""
        found: list[Event[Message]] = []
        while past:
            place, agreed = self._best(request, owner, past)
            if place and place.conversation != request.conversation:
                found += [said for pair in _agreeing(place.talk, past) for said in pair]
            past = past[: -max(agreed, 1)]
        return tuple(said.id for said in found)

    def _best(self, request: Request, owner: str, past: list[Exchange]) -> tuple[_Place | None, int]:
        """Where the history ends, and for how many exchanges it agrees. Of equals, the latest."""
        places = self._places(request, owner, past[-1].asked) if past else []
        scored = [(place, agreed) for place in places if (agreed := len(_agreeing(place.talk, past)))]
        return max(scored, key=lambda pair: pair[1], default=(None, 0))

    def _places(self, request: Request, owner: str, text: str) -> list[_Place]:
        """Where this client said these words, the latest first."""
        sql = f"""SELECT seq, conversation FROM chat_words CROSS JOIN events USING (seq)
                  WHERE key = ? AND substr(conversation, 1, {len(owner)}) = ? AND authority = ? AND project IS ?
                  ORDER BY chat_words.seq DESC LIMIT {MOST_ALIKE}"""
        places = []
        for seq, chat in self._store.rows(sql, key_of(text), owner, request.authority.value, request.project):
            clause = "WHERE conversation = ? AND type = 'message' AND seq {} LIMIT ?"
            before = self._store.events(Message, clause.format("< ? ORDER BY seq DESC"), chat, seq, 3 * MOST_EXCHANGES)
            onward = _talk(self._store.events(Message, clause.format(">= ? ORDER BY seq"), chat, seq, MOST_TURNS))
            places.append(_Place(chat, [*_talk(before[::-1]), *onward[:1]], len(onward) == 1))
        return [place for place in places if place.talk]


def _talk(messages: Sequence[Event[Message]]) -> list[_Recorded]:
    talk: list[_Recorded] = []
    for message in messages:
        if message.payload.route:
            if talk and talk[-1].message.id in message.parents:
                talk[-1].replies.append(message)
        elif not (talk and _drawn_from(message, talk[-1])):
            talk.append(_Recorded(message, []))
    return talk


def _drawn_from(note: Event[Message], asked: _Recorded) -> bool:
    """A question that asks Helm to remember is recorded twice: as it was asked, and as the statement inside it."""
    return note.payload.source == INSISTED and asked.message.payload.asks and not asked.replies


def _agreeing(talk: Sequence[_Recorded], past: Sequence[Exchange]) -> list[tuple[Event[Message], Event[Message]]]:
    """The messages and replies with which both end."""
    pairs = []
    for recorded, exchange in zip(reversed(talk), reversed(past), strict=False):
        if not (replies := recorded.replies_like(exchange)):
            break
        pairs.append((recorded.message, replies[-1]))
    return pairs


def _fresh(said: datetime, has_history: bool) -> bool:
    """With no history to go by, only a few minutes tell a retry from a new chat that opens the same way."""
    now = datetime.now().astimezone()
    return now - said < RETRY or (has_history and said.astimezone().date() == now.date())
