"""Every passage's particulars and sign bits, held as arrays so that a filter or a scan is one NumPy operation.

It is a copy of the store, caught up before each search and thrown away after an erasure. Its only text is
the speakers' names.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helm.home.heap import trim_heap
from helm.memory.recall.packing import CODED, PAGE, STORED, Page, generation, pages_after
from helm.memory.recall.passages import PLACE_BITS
from helm.memory.terms import folded, words_of
from helm.store.ledger import Reader

NOWHERE = -1
PAUSE = 6 * 3600  # seconds of silence that end a sitting
SCAN = 1 << 15  # rows compared at a time, so that the work stays in the processor's cache

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Scores = NDArray[np.float32]

_COLUMNS = STORED | {
    "before": np.int32,  # the rows of the prose on either side of it, in its conversation and project
    "after": np.int32,
    "sitting": np.int32,  # the first row of the unbroken talk that it is part of
}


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
        """The number that stands for a type, project, conversation, authority or speaker. None is 0."""
        return self.codes[column].get(value, NOWHERE)

    def rows_of(self, ids: NDArray[np.int64]) -> Rows:
        return np.searchsorted(self["id"], ids)

    def rows_of_event(self, seq: int) -> tuple[int, int]:
        """Its first and its last."""
        first, beyond = self["id"].searchsorted([seq << PLACE_BITS, (seq + 1) << PLACE_BITS])
        return first, beyond - 1

    def catch_up(self, store: Reader) -> None:
        """Call it inside the snapshot that the search will read."""
        if (present := generation(store)) != self._generation:
            self._clear(present)
        if not (held := self._count):  # each page comes with its vectors
            self._last_vector = store.value("SELECT max(n) FROM vectors") or 0
        for new in pages_after(store, int(self["id"][-1]) if self._count else 0):
            self._add(new)
        if self._count - held > PAGE:
            trim_heap()
        sql = f"SELECT n, passage, signs FROM vectors WHERE n > ? AND length(signs) = ? ORDER BY n LIMIT {PAGE}"
        while page := store.rows(sql, self._last_vector, self._words * 8):
            numbers, ids, signs = zip(*page, strict=True)
            rows = self.rows_of(np.array(ids))
            self._signs[:, rows] = np.frombuffer(b"".join(signs), np.uint64).reshape(len(page), -1).T
            self["embedded"][rows] = True
            self._last_vector = numbers[-1]

    def stating(self, store: Reader, kind: str) -> Mask:
        """The passages of the messages that hold a statement of this kind."""
        reached, known = self._stating.get(kind, (0, np.zeros(0, np.int64)))
        if reached:
            known = known[~np.isin(known, store.column("SELECT message FROM readings WHERE seq > ?", reached))]
        sql = f"SELECT group_concat(message) FROM statements WHERE {'+kind' if reached else 'kind'} = ? AND reading > ?"
        known = np.concatenate([known, np.fromstring(store.value(sql, kind, reached) or "", np.int64, sep=",")])
        self._stating[kind] = store.value("SELECT max(seq) FROM readings") or 0, known
        return np.isin(self["message"], known)

    def nearest(self, signs: bytes, pools: list[Mask], most: int) -> list[Rows]:
        """From each pool, the rows whose signs differ least from these. The first pool holds the others."""
        rows = np.flatnonzero(pools[0] & self["embedded"])
        few = len(rows) < self._count // 8
        distance = _distances(self._signs[:, rows] if few else self._signs[:, : self._count], signs)
        if not few and len(rows) < self._count:
            distance = distance[rows]
        within = [pool[rows] for pool in pools[1:]]
        return [_least(rows, distance, most), *(_least(rows[part], distance[part], most) for part in within)]

    def _clear(self, present: object) -> None:
        self._generation = present
        self._stating: dict[str, tuple[int, NDArray[np.int64]]] = {}  # the last reading seen, and the messages
        self._count = self._last_vector = 0
        self._arrays: dict[str, NDArray[Any]] = {name: np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        self._signs = np.zeros((self._words, 0), np.uint64)
        self._latest: dict[int, int] = {}  # the last row of prose, by conversation and project
        self.name_words: dict[str, list[tuple[int, bool]]] = {}  # the speakers so called, and if it is their first name
        self.codes: dict[str, dict[Hashable, int]] = {name: {None: 0} for name in CODED}

    def _add(self, page: Page) -> None:
        columns: dict[str, NDArray[Any]] = {
            name: np.frombuffer(page.columns[name], kind) for name, kind in STORED.items()
        }
        first, self._count = self._count, self._count + len(columns["id"])
        if self._count > self._signs.shape[1]:
            self._arrays = {name: _grown(array, 2 * self._count) for name, array in self._arrays.items()}
            self._signs = _grown(self._signs, 2 * self._count)
        for speaker in page.values["speaker"]:
            if speaker not in (speakers := self.codes["speaker"]):
                code = speakers[speaker] = len(speakers)
                for place, word in enumerate(words_of(folded(str(speaker)))):
                    self.name_words.setdefault(word, []).append((code, place == 0))
        for name, values in page.values.items():
            codes = self.codes[name]
            columns[name] = np.array([codes.setdefault(value, len(codes)) for value in values])[columns[name]]
        embedded = np.flatnonzero(columns["embedded"])
        if len(page.signs) == len(embedded) * self._words * 8:
            self._signs[:, first + embedded] = np.frombuffer(page.signs, np.uint64).reshape(-1, self._words).T
        else:  # another embedder's
            del columns["embedded"]
        for name, column in columns.items():
            self[name][first:] = column
        self._link(first)

    def _link(self, first: int) -> None:
        before, after, sitting, said = self["before"], self["after"], self["sitting"], self["said"]
        new = np.arange(first, self._count)
        before[new], after[new], sitting[new] = NOWHERE, NOWHERE, new
        derived = self["message"][new] != self["id"][new] >> PLACE_BITS
        rows = new[self["prose"][new] & ~derived & (self["conversation"][new] != 0)]
        talks = self["conversation"][rows].astype(np.int64) << 32 | self["project"][rows]
        order = np.argsort(talks, kind="stable")
        rows, talks = rows[order], talks[order]
        opens, closes = np.diff(talks, prepend=NOWHERE) != 0, np.diff(talks, append=NOWHERE) != 0
        before[rows[1:]] = rows[:-1]
        before[rows[opens]] = [self._latest.get(talk, NOWHERE) for talk in talks[opens].tolist()]
        self._latest.update(zip(talks[closes].tolist(), rows[closes].tolist(), strict=True))
        rows = rows[before[rows] != NOWHERE]
        after[before[rows]] = rows
        rows = rows[np.abs(said[rows] - said[before[rows]]) < PAUSE]
        sitting[rows] = before[rows]
        sitting[new[derived]] = self.rows_of(self["message"][new[derived]] << PLACE_BITS)
        while (sitting[new] != (earlier := sitting[sitting[new]])).any():
            sitting[new] = earlier


def _grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The room that is added takes no memory until it is written."""
    grown = np.zeros((*array.shape[:-1], length), array.dtype)
    grown[..., : array.shape[-1]] = array
    return grown


def _distances(columns: NDArray[np.uint64], signs: bytes) -> NDArray[np.uint16]:
    distance = np.zeros(columns.shape[1], np.uint16)
    for start in range(0, len(distance), SCAN):
        for column, word in zip(columns, np.frombuffer(signs, np.uint64), strict=True):
            distance[start : start + SCAN] += np.bitwise_count(column[start : start + SCAN] ^ word)
    return distance


def _least(rows: Rows, distance: NDArray[np.uint16], most: int) -> Rows:
    if len(rows) <= most:
        return rows
    near = np.flatnonzero(distance <= np.partition(distance, most)[most])
    return rows[near[np.argsort(distance[near], kind="stable")[:most]]]
