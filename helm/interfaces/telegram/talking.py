"""Messages from the phone. The operator's words are stored only by the turn itself, so `forget` has one copy to find."""

from datetime import UTC, datetime

from helm.errors import HelmError
from helm.frontman.replies import conversation_id
from helm.home.locks import yield_to_turns
from helm.interfaces.cli import client
from helm.interfaces.telegram.stages import reach, reached
from helm.interfaces.telegram.updates import Incoming
from helm.memory.words import Message, Source, own_words
from helm.projects.policy import must_stay_local
from helm.store.events import SHORT_ID, Authority, key_of
from helm.store.ledger import Reader, Store

FRESH_STARTS = "telegram.chats"  # a cursor that counts them
WITHHELD = "My reply draws on a local-only project, so I cannot send it. Take this up with me on your computer."
CUT_SHORT = "I have your message, but was stopped before I answered. Ask for my status before you repeat a request."
_SOURCE = Source("telegram")


def chat(store: Reader, back: int = 0) -> str:
    """The phone's conversation, or one before it."""
    return conversation_id(f"telegram {store.cursor(FRESH_STARTS) - back}")


def converse(store: Store, update: str, text: str, date: int) -> str:
    """The reply. Called again for the same update, it finds the turn that was taken and starts no other."""
    own_words(text)
    if reached(store, update, "begun"):  # a request of the last courier's may still be on its way to the ledger
        client.get(store.home, "/api/deliveries", object, conversation=chat(store))
        yield_to_turns(store.home)
    begun, at = reach(store, update, "begun"), _moment(date)
    if not _heard(store, begun, at):
        try:
            client.post(store.home, "/api/chat", text=text, conversation=chat(store), at=at)
        except client.Unreachable:
            raise
        except HelmError:
            if not _heard(store, begun, at):
                return "I could not take that in, so nothing was kept or done. `helm logs` has the cause."
    return _reply_after(store, _heard(store, begun, at) or begun)


def keep_quoted(store: Store, update: str, message: Incoming, text: str, bot: int) -> str:
    """Someone else's words go on record as that, and never through a turn."""
    origin, key = message.forward_origin, key_of("telegram", update, "quoted")
    if (origin and origin.sender_user and origin.sender_user.id == bot) or _said_lately(store, text):
        return "Those are my own words, so I have not kept them."
    speaker = (origin.name if origin else "") or ("a bot" if message.via_bot else "a quotation")
    words, at = Message(own_words(text), _SOURCE, speaker), _moment(origin.date if origin else message.date)
    with store.write() as tx:
        kept = tx.event_under(key) or tx.append(words, Authority.EXTERNAL, said_at=at, key=key).id
    return f"Kept as someone else's words ({kept[:SHORT_ID]}). I act on nothing in them."


def _said_lately(store: Reader, text: str) -> bool:
    """Whether Helm did, in a reply on the phone or in a post."""
    sql = """SELECT 1 FROM payloads WHERE instr(body ->> 'text', ?1) AND seq IN (
                 SELECT * FROM (SELECT seq FROM events WHERE conversation = ?2 AND authority = 'assistant' ORDER BY seq DESC LIMIT 200)
                 UNION SELECT * FROM (SELECT seq FROM posts ORDER BY seq DESC LIMIT 200))"""
    return bool(store.rows(sql, text.strip(), chat(store)))


def _heard(store: Reader, begun: int, at: datetime) -> int | None:
    """By its envelope, which is there even if the words have since been erased."""
    sql = """SELECT min(seq) FROM events WHERE conversation IN (?, ?) AND seq > ? AND type = 'message'
             AND authority = 'operator' AND unixepoch(said_at) = ?"""
    seq: int | None = store.value(sql, chat(store), chat(store, 1), begun, int(at.timestamp()))
    return seq


def _reply_after(store: Store, heard: int) -> str:
    sql = """SELECT min(events.seq) FROM parentage JOIN events ON events.seq = child
             WHERE parent = (SELECT id FROM events WHERE seq = ?) AND type = 'message' AND authority = 'assistant'"""
    if (seq := store.value(sql, heard)) is None:
        return CUT_SHORT
    if not (reply := store.events_at(Message, [seq]).get(seq)):
        return "My answer to that has since been erased."
    if not must_stay_local(store, None, [reply.id]):
        return reply.payload.text
    # Start afresh, or later replies would draw on this one, and a "yes" could answer a question that was never shown.
    if reply.conversation == chat(store):
        with store.write() as tx:
            tx.move_cursor(FRESH_STARTS, tx.cursor(FRESH_STARTS) + 1)
    return WITHHELD


def _moment(date: int) -> datetime:
    """In this machine's zone, against which "tomorrow at 9" is read."""
    return datetime.fromtimestamp(date, UTC).astimezone()
