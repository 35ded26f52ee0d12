"""Embedding passages. No model runs inside a transaction, so a passage may be erased meanwhile; then nothing is kept."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from helm.home.locks import yield_to_turns
from helm.memory.recall.passages import PLACE_BITS
from helm.memory.recall.unembedded import CURSOR, UNEMBEDDED, embedder_in_use
from helm.memory.words import Words
from helm.seats.encoders import Embedder
from helm.store.ledger import Store, Transaction

BATCH = 64
BETWEEN_PAUSES = 4  # passages; about as long as a turn can be kept sharing its cores

Passage = tuple[int, int, int, int, str | None]  # id, seq, start, stop, a derived wording


def quantised(vector: NDArray[np.float32]) -> bytes:
    return np.round(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8).tobytes()


def signs(vector: NDArray[np.float32]) -> bytes:
    """Padded to whole 64-bit words."""
    return np.packbits(vector > 0).tobytes().ljust(-(-len(vector) // 64) * 8, b"\0")


def adopt(store: Store, embedder: Embedder) -> None:
    """Vectors of two embedders cannot be compared, so a change starts again. Keywords serve meanwhile."""
    if embedder_in_use(store) != embedder.name:
        with store.write() as tx:
            if embedder_in_use(tx) != embedder.name:
                tx.execute("DELETE FROM vectors")
                tx.execute("INSERT OR REPLACE INTO vector_space VALUES (1, ?)", embedder.name)
                tx.move_cursor(CURSOR, 0)


def embed_next(store: Store, embedder: Embedder) -> int:
    """One batch of the backlog, as background work. Returns how many passages it held."""
    cursor = store.cursor(CURSOR)
    with store.snapshot():
        batch = store.rows(f"SELECT id, seq, start, stop, wording {UNEMBEDDED} ORDER BY id LIMIT {BATCH}", cursor)
        reached = batch[-1][0] if len(batch) == BATCH else store.value("SELECT max(id) FROM passages") or 0
        texts = _texts(store, batch)
    if reached <= cursor:
        return 0
    vectors: list[NDArray[np.float32]] = []
    for start in range(0, len(texts), BETWEEN_PAUSES):
        yield_to_turns(store.home)
        vectors += list(embedder.embed(texts[start : start + BETWEEN_PAUSES]))
    yield_to_turns(store.home)
    with store.write() as tx:
        if embedder_in_use(tx) == embedder.name and tx.cursor(CURSOR) == cursor:
            _keep(tx, batch, vectors)
            tx.move_cursor(CURSOR, reached)
    return len(batch)


def embed_event(store: Store, embedder: Embedder, seq: int) -> None:
    """Out of turn, so that what was just said is recallable by meaning whatever the backlog."""
    with store.snapshot():
        sql = f"SELECT id, seq, start, stop, wording {UNEMBEDDED} AND id < ? LIMIT {BETWEEN_PAUSES}"
        batch = store.rows(sql, (seq << PLACE_BITS) - 1, (seq + 1) << PLACE_BITS)
        texts = _texts(store, batch)
    if batch:
        vectors = list(embedder.embed(texts))
        with store.write() as tx:
            if embedder_in_use(tx) == embedder.name:
                _keep(tx, batch, vectors)


def _texts(store: Store, batch: Sequence[Passage]) -> list[str]:
    events = store.events_at(Words, {seq for _, seq, _, _, wording in batch if wording is None})
    return [
        events[seq].payload.text[start:stop] if wording is None else wording for _, seq, start, stop, wording in batch
    ]


def _keep(tx: Transaction, batch: Sequence[Passage], vectors: Sequence[NDArray[np.float32]]) -> None:
    sql = "INSERT OR IGNORE INTO vectors SELECT NULL, id, seq, message, ?, ? FROM passages WHERE id = ?"
    for (passage, *_), vector in zip(batch, vectors, strict=True):
        tx.execute(sql, signs(vector), quantised(vector), passage)
