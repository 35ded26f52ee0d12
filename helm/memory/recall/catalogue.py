"""Every passage's particulars and sign bits, held as arrays so that a filter or a scan is one NumPy operation.

It is a copy of the store, caught up before each search and thrown away after an erasure. It holds no text.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helm.memory.recall.unembedded import embedder_in_use
from helm.store.ledger import Reader

PAGE = 20_000
NOWHERE = -1

Rows = NDArray[np.intp]

_COLUMNS = {
    "id": np.int64,
    "size": np.float32,
    "prose": np.bool_,
    "said": np.int64,
    "project": np.int32,
    "conversation": np.int32,
    "authority": np.int32,
    "speaker": np.int32,
    "asks": np.int8,
    "derived": np.bool_,
    "before": np.int32,  # the rows of the prose on either side of it, in its conversation
    "after": np.int32,
    "embedded": np.bool_,
}
_CODED = ("project", "conversation", "authority", "speaker")


class Catalogue:
    _count: int
    _last_vector: int
    _signs: NDArray[np.uint64]

    def __init__(self, dimensions: int) -> None:
        self._words = -(-dimensions // 64)
        self._clear(None)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._arrays[column][: self._count]

    def code(self, column: str, value: Hashable) -> int:
        """The number that stands for a project, conversation, authority or speaker. None is 0."""
        return self.codes[column].get(value, NOWHERE)

    def rows_of(self, ids: NDArray[np.int64]) -> Rows:
        return np.searchsorted(self["id"], ids)

    def catch_up(self, store: Reader) -> None:
        """Call it inside the snapshot that the search will read."""
        if (generation := (store.last_erasure(), embedder_in_use(store))) != self._generation:
            self._clear(generation)
        sql = f"""SELECT id, stop - start, prose, said, project, conversation, authority, speaker, asks, message IS NOT NULL
                  FROM passages WHERE id > ? ORDER BY id LIMIT {PAGE}"""
        while page := store.rows(sql, int(self["id"][-1]) if self._count else 0):
            self._add(page)
        sql = f"SELECT n, passage, signs FROM vectors WHERE n > ? AND length(signs) = ? ORDER BY n LIMIT {PAGE}"
        while page := store.rows(sql, self._last_vector, self._words * 8):
            numbers, ids, signs = zip(*page, strict=True)
            rows = self.rows_of(np.array(ids))
            self._signs[:, rows] = np.frombuffer(b"".join(signs), np.uint64).reshape(len(page), -1).T
            self["embedded"][rows] = True
            self._last_vector = numbers[-1]

    def nearest(self, signs: bytes, allowed: NDArray[np.bool_], most: int) -> Rows:
        """The allowed rows whose signs differ least from these."""
        eligible = allowed & self["embedded"]
        if np.count_nonzero(eligible) <= most:
            return np.flatnonzero(eligible)
        distance = np.where(eligible, np.uint16(0), np.uint16(1 << 14))
        for column, word in zip(self._signs, np.frombuffer(signs, np.uint64), strict=True):
            distance += np.bitwise_count(column[: self._count] ^ word)
        return np.argpartition(distance, most)[:most]

    def _clear(self, generation: object) -> None:
        self._generation = generation
        self._count = self._last_vector = 0
        self._arrays: dict[str, NDArray[Any]] = {name: np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        self._signs = np.zeros((self._words, 0), np.uint64)
        self._latest: dict[int, int] = {}  # each conversation's last row of prose
        self.codes: dict[str, dict[Hashable, int]] = {name: {None: 0} for name in _CODED}

    def _add(self, page: list[tuple[Any, ...]]) -> None:
        first, self._count = self._count, self._count + len(page)
        if (short := self._count - self._signs.shape[1]) > 0:
            room = short + self._count // 4
            self._arrays = {name: np.pad(array, (0, room)) for name, array in self._arrays.items()}
            self._signs = np.pad(self._signs, ((0, 0), (0, room)))
        for name, values in zip(_COLUMNS, zip(*page, strict=True), strict=False):
            codes = self.codes.get(name)
            self[name][first:] = [codes.setdefault(value, len(codes)) for value in values] if codes else values
        before, after = self["before"], self["after"]
        before[first:] = after[first:] = NOWHERE
        rows = first + np.flatnonzero(
            self["prose"][first:] & ~self["derived"][first:] & (self["conversation"][first:] != 0)
        )
        for row, conversation in zip(rows.tolist(), self["conversation"][rows].tolist(), strict=True):
            if (previous := self._latest.get(conversation)) is not None:
                before[row], after[previous] = previous, row
            self._latest[conversation] = row
