"""Earlier talk, for showing again."""

from pathlib import Path
from typing import NamedTuple

from helm.memory.recall.hits import Hit, hit_of
from helm.memory.recall.research import RESULT
from helm.memory.sentences import Span
from helm.memory.words import PROSE, TOOL_TRAFFIC, Message, System, Words
from helm.store.events import Event, key_of
from helm.store.ledger import Reader, Transaction
from helm.store.schema import Feature

MOST_CHATS = 30
MOST_TURNS = 200
AROUND = 6  # messages on either side

_SAID = (*(payload.TYPE for payload in (*PROSE, *TOOL_TRAFFIC, System)), RESULT)


class Turn(NamedTuple):
    message: Event[Message]
    evidence: list[Hit]


def earlier_chats(store: Reader) -> list[Event[Message]]:
    """The opening of each, the most lately continued first."""
    sql = f"""SELECT (SELECT min(seq) FROM events JOIN payloads USING (seq) WHERE conversation = latest.conversation AND type = 'message')
              FROM (SELECT conversation, seq FROM chat_turns ORDER BY seq DESC LIMIT 5000) AS latest
              GROUP BY conversation ORDER BY max(seq) DESC LIMIT {MOST_CHATS}"""
    openings = store.events_at(Message, seqs := store.column(sql))
    return [openings[seq] for seq in seqs]


def turns_of(store: Reader, conversation: str) -> list[Turn]:
    clause = f"WHERE conversation = ? AND type = 'message' ORDER BY seq DESC LIMIT {MOST_TURNS}"
    messages = store.events(Message, clause, conversation)[::-1]
    cited = {
        event.id: _whole(event) for event in store.events_named(Words, (e for m in messages for e in m.payload.cites))
    }
    return [Turn(message, [cited[event] for event in message.payload.cites if event in cited]) for message in messages]


def messages_around(store: Reader, event: str) -> list[Hit]:
    """Oldest first, with the one that was asked for among them."""
    for own in store.events(Words, f"WHERE id = ? AND type IN {_SAID}", event):
        clause = "WHERE conversation = ? AND type = 'message' AND seq {} ? ORDER BY seq {} LIMIT ?"
        before = store.events(Words, clause.format("<", "DESC"), own.conversation, own.seq, AROUND)
        after = store.events(Words, clause.format(">", "ASC"), own.conversation, own.seq, AROUND)
        return [_whole(said) for said in (*reversed(before), own, *after)]
    return []


def _whole(event: Event[Words]) -> Hit:
    return hit_of(event, Span(0, len(event.payload.text)))


def _said(tx: Transaction, event: Event[Message]) -> None:
    if (words := event.payload).route and event.conversation:
        values = event.seq, event.conversation, event.said_at.timestamp(), words.route, words.waited
        tx.execute("INSERT INTO chat_turns VALUES (?, ?, ?, ?, ?)", *values)
    elif event.conversation and words.source.path is None:
        tx.execute("INSERT INTO chat_words VALUES (?, ?)", event.seq, key_of(words.text.strip()))


CHATS = Feature(
    migrations=Path(__file__).with_name("migrations"), tables=("chat_turns", "chat_words"), projectors={Message: _said}
)
