"""The projection that recall searches. Helm's own replies and harness text are kept in the ledger, but not here."""

from bisect import bisect_left
from pathlib import Path

from helm.memory.recall.spelling import stems_of
from helm.memory.recall.traits import Traits, traits_of
from helm.memory.sentences import Span, passages
from helm.memory.terms import searchable
from helm.memory.words import PROSE, TOOL_TRAFFIC, Words
from helm.store.events import Event, Payload
from helm.store.ledger import Transaction
from helm.store.schema import Feature

PLACE_BITS = 12
PROSE_SIZE = 600  # characters: about what the embedder was trained on
TRAFFIC_SIZE = 2000


def index_text(tx: Transaction, event: Event[Payload], text: str, message_seq: int) -> None:
    """For the projector of `event`: a match on this text, by keyword or by meaning, is a hit on that message.

    It has the message's project, time and speaker, and is erased with either of the two.
    """
    last = tx.value("SELECT max(id) FROM passages WHERE seq = ?", event.seq)
    sql = """INSERT INTO passages
             SELECT ?, ?, start, stop, type, 1, said, project, conversation, authority, speaker, 0, 0, ?, ?, ?, seq, ?
             FROM passages WHERE id = ?"""
    for passage, span in enumerate(_cut(text, PROSE_SIZE), last + 1 if last else event.seq << PLACE_BITS):
        wording = span.of(text)
        _, timely, specific = traits_of(wording)
        tx.execute(sql, passage, event.seq, timely, specific, searchable(wording), wording, message_seq << PLACE_BITS)


def _cut(text: str, size: int) -> list[Span]:
    # Two passages side by side always exceed the size, so this floor keeps their number within the id's bits.
    return passages(text, max(size, len(text) >> (PLACE_BITS - 2)))


def index_prose(tx: Transaction, event: Event[Words]) -> None:
    """For the projector of another feature's words, which are then found as a message is."""
    _add(tx, event, prose=True)


def _index(tx: Transaction, event: Event[Words]) -> None:
    if not event.payload.route:
        _add(tx, event, isinstance(event.payload, PROSE))


def _add(tx: Transaction, event: Event[Words], prose: bool) -> None:
    words = event.payload
    said = int(event.said_at.timestamp())
    for place, span in enumerate(_cut(words.text, PROSE_SIZE if prose else TRAFFIC_SIZE)):
        text = span.of(words.text)
        tx.execute(
            "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
            *(event.seq << PLACE_BITS | place, event.seq, *span, event.type, prose, said),
            *(event.project, event.conversation, event.authority.value, words.speaker, words.asks),
            *(traits_of(text) if prose else Traits()),
            searchable(text),
        )


def _scrub(tx: Transaction) -> None:
    """FTS5 labels each page with the beginning of its first word, and keeps the label when that word is deleted."""
    erased = tx.column("DELETE FROM erased_terms RETURNING terms")
    stems = sorted({stem for terms in erased for _, _, stem in stems_of(tx, terms.encode())})
    tx.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.vocabulary USING fts5vocab (main, keywords, instance)")
    for label in tx.column("SELECT DISTINCT term FROM keywords_idx WHERE length(term) > 3") if stems else ():
        beginning = label[1:].decode(errors="ignore")
        if not stems[bisect_left(stems, beginning) % len(stems)].startswith(beginning):
            continue
        if not (tx.value("SELECT term FROM vocabulary WHERE term >= ? LIMIT 1", beginning) or "").startswith(beginning):
            tx.execute("INSERT INTO keywords (keywords) VALUES ('rebuild')")
            return


PASSAGES = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("passages",),
    projectors=dict.fromkeys((*PROSE, *TOOL_TRAFFIC), _index),
    scrub=_scrub,
)
