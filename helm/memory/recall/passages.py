"""The projection that recall searches. Helm's own replies and harness text are kept in the ledger, but not here."""

from pathlib import Path

from helm.memory.sentences import is_question, passages
from helm.memory.terms import indexable
from helm.memory.words import PROSE, TOOL_TRAFFIC, Words
from helm.store.events import Event
from helm.store.ledger import Transaction
from helm.store.schema import Feature

PLACE_BITS = 12
PROSE_SIZE = 600  # characters: about what the embedder was trained on
TRAFFIC_SIZE = 2000


def _index(tx: Transaction, event: Event[Words]) -> None:
    words = event.payload
    if words.route:
        return
    prose = isinstance(words, PROSE)
    # Two passages side by side always exceed the size, so this floor keeps their number within the id's bits.
    size = max(PROSE_SIZE if prose else TRAFFIC_SIZE, len(words.text) >> (PLACE_BITS - 2))
    said = int(event.said_at.timestamp())
    for place, span in enumerate(passages(words.text, size)):
        text = span.of(words.text)
        tx.execute(
            "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(event.seq << PLACE_BITS | place, event.seq, *span, prose, said, event.project, event.conversation),
            *(event.authority.value, words.speaker, 2 if words.asks else is_question(text), indexable(text)),
        )


def _scrub(tx: Transaction) -> None:
    """FTS5 labels each page with the beginning of its first word, and keeps the label when that word is deleted."""
    tx.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.vocabulary USING fts5vocab (main, keywords, instance)")
    for label in tx.column("SELECT DISTINCT term FROM keywords_idx WHERE length(term) > 3"):
        beginning = label[1:].decode(errors="ignore")
        if not (tx.value("SELECT term FROM vocabulary WHERE term >= ? LIMIT 1", beginning) or "").startswith(beginning):
            tx.execute("INSERT INTO keywords (keywords) VALUES ('rebuild')")
            return


PASSAGES = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("passages",),
    projectors=dict.fromkeys((*PROSE, *TOOL_TRAFFIC), _index),
    scrub=_scrub,
)
