"""The catalogue's rows, a page at a time. Full pages are kept packed, since reading a million rows takes seconds.

A trigger drops a packed page when one of its passages or vectors changes, so what is packed is never out of date.
"""

from collections.abc import Iterator

import msgspec
import numpy as np
from msgspec import Struct

from helm.memory.recall.unembedded import CURSOR, embedder_in_use
from helm.store.ledger import Reader, Store

PAGE = 5000
STORED = {
    "id": np.int64,
    "message": np.int64,  # the seq of the message that a match on it yields
    "size": np.float32,
    "type": np.int8,
    "prose": np.bool_,
    "said": np.int64,
    "project": np.int32,
    "conversation": np.int32,
    "authority": np.int8,
    "speaker": np.int32,
    "asks": np.bool_,
    "asking": np.int8,
    "timely": np.bool_,
    "specific": np.bool_,
    "embedded": np.bool_,
}
CODED = ("type", "project", "conversation", "authority", "speaker")
_END = (1 << 63) - 1


class Page(Struct, frozen=True):
    last: int  # its last passage's id
    columns: dict[str, bytes]
    values: dict[str, list[str | None]]  # a coded column holds places in its list
    signs: bytes  # of the embedded passages


def pages_after(store: Reader, after: int) -> Iterator[Page]:
    sql = "SELECT after, last FROM packed_pages WHERE last > ?1 AND after >= ?1 ORDER BY last"
    for start, last in [*store.rows(sql, after), (_END, None)]:
        while page := _read(store, after, start):
            yield page
            after = page.last
        if last:
            yield msgspec.msgpack.decode(store.value("SELECT page FROM packed_pages WHERE last = ?", last), type=Page)
            after = last


def pack_next(store: Store) -> bool:
    """Pack a page that an erasure dropped, or that has filled up and been embedded. Returns whether there was one."""
    with store.snapshot():
        if (gap := _first_gap(store)) is None or (page := _read(store, *gap)) is None:
            return False
        seen = generation(store)
    with store.write() as tx:
        if generation(tx) == seen and _first_gap(tx) == gap:
            tx.execute("INSERT INTO packed_pages VALUES (?, ?, ?)", page.last, gap[0], msgspec.msgpack.encode(page))
    return True


def generation(store: Reader) -> object:
    """While this stays the same, passages and vectors are only added."""
    return store.last_erasure(), embedder_in_use(store)


def _first_gap(store: Reader) -> tuple[int, int] | None:
    reached = 0
    for after, last in store.rows("SELECT after, last FROM packed_pages ORDER BY last"):
        if reached < after and store.rows("SELECT 1 FROM passages WHERE id > ? AND id <= ? LIMIT 1", reached, after):
            return reached, after
        reached = last
    sql = f"SELECT id FROM passages WHERE id > ? AND id <= ? ORDER BY id LIMIT 1 OFFSET {PAGE - 1}"
    return (reached, end) if (end := store.value(sql, reached, store.cursor(CURSOR))) else None


def _read(store: Reader, after: int, last: int) -> Page | None:
    sql = f"""SELECT id, coalesce(p.message, p.seq), coalesce(length(wording), stop - start), type, prose, said, project,
                     conversation, authority, speaker, asks, asking, timely, specific, signs NOT NULL, signs
              FROM passages AS p LEFT JOIN vectors ON passage = id WHERE id > ? AND id <= ? ORDER BY id LIMIT {PAGE}"""
    if not (rows := store.rows(sql, after, last)):
        return None
    *fields, signs = zip(*rows, strict=True)
    columns, values = {}, {}
    for (name, kind), field in zip(STORED.items(), fields, strict=True):
        if name in CODED:
            places = {value: place for place, value in enumerate(dict.fromkeys(field))}
            values[name], columns[name] = list(places), np.array([places[value] for value in field], kind).tobytes()
        else:
            columns[name] = np.array(field, kind).tobytes()
    return Page(rows[-1][0], columns, values, b"".join(filter(None, signs)))
