"""For a new statement, the few by the same speaker that are nearest in meaning. Only those can oppose it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from helm.memory.recall.vectors import quantised
from helm.store.ledger import Reader, Transaction, listed

NEAR = 0.28  # the least cosine
LOOKED_AT = 8
BLOCK = 1 << 14  # vectors compared at a time

COLUMNS = """statements.id, statements.message, start, said, kind, text, statements.project, statements.conversation,
             CASE statements.authority WHEN 'operator' THEN '' ELSE coalesce(speaker, '?') END,
             (SELECT id FROM events WHERE seq = statements.message)"""


class Stated(NamedTuple):
    id: str
    message: int
    start: int
    said: int
    kind: str
    text: str
    project: str | None
    conversation: str | None
    voice: str  # empty for the operator
    event: str

    @property
    def order(self) -> tuple[int, int, int]:
        return self.said, self.message, self.start


def keep_vectors(tx: Transaction, statements: Sequence[Stated], vectors: NDArray[np.float32]) -> None:
    sql = "INSERT OR IGNORE INTO statement_vectors SELECT ?, seq, ?, ?, ? FROM payloads WHERE seq = ?"
    for stated, vector in zip(statements, vectors, strict=True):
        tx.execute(sql, stated.id, stated.voice, stated.project, quantised(vector), stated.message)


def vectors_of(store: Reader, statements: Sequence[str]) -> NDArray[np.float32]:
    sql = "SELECT vector FROM statement_vectors WHERE statement IN (SELECT value FROM json_each(?))"
    return np.array([_unit(np.frombuffer(blob, np.int8)) for blob in store.column(sql, listed(statements))])


class Neighbours:
    """A speaker's vectors are read once a night, and only if that speaker said something new."""

    def __init__(self, store: Reader) -> None:
        self._store = store
        self._voices: dict[str, _Voice] = {}

    def add(self, new: Sequence[Stated], vectors: NDArray[np.float32]) -> list[list[Stated]]:
        """For each, those added before it that share its project or have none, nearest first."""
        found: list[list[Stated]] = [[] for _ in new]
        for name in {stated.voice for stated in new}:
            if name not in self._voices:
                sql = "SELECT statement, project, vector FROM statement_vectors WHERE voice = ?"
                self._voices[name] = _Voice(self._store.rows(sql, name))
            own = [n for n, stated in enumerate(new) if stated.voice == name]
            for n, near in zip(own, self._voices[name].add([new[n] for n in own], vectors[own]), strict=True):
                sql = f"SELECT {COLUMNS} FROM json_each(?) AS near CROSS JOIN statements ON statements.id = near.value"
                found[n] = [Stated(*row) for row in self._store.rows(sql, listed(near))]
        return found


class _Voice:
    def __init__(self, rows: list[tuple[str, str | None, bytes]]) -> None:
        self._ids = [row[0] for row in rows]
        self._codes: dict[str | None, int] = {None: 0}
        self._projects = [self._code(row[1]) for row in rows]
        self._vectors = bytearray().join(row[2] for row in rows)

    def add(self, new: Sequence[Stated], vectors: NDArray[np.float32]) -> list[list[str]]:
        first = len(self._ids)
        self._ids += [stated.id for stated in new]
        self._projects += [self._code(stated.project) for stated in new]
        self._vectors += b"".join(map(quantised, vectors))
        stored, projects = np.frombuffer(self._vectors, np.int8).reshape(len(self._ids), -1), np.array(self._projects)
        blocks = [vectors @ _unit(stored[start : start + BLOCK]).T for start in range(0, len(stored), BLOCK)]
        nearest = []
        for place, cosines in enumerate(np.hstack(blocks), first):
            shared = (projects[:place] == projects[place]) | (projects[:place] == 0) | (projects[place] == 0)
            rows = np.flatnonzero(shared & (cosines[:place] >= NEAR))
            rows = rows[np.argsort(-cosines[rows], kind="stable")[:LOOKED_AT]]
            nearest.append([self._ids[row] for row in rows])
        return nearest

    def _code(self, project: str | None) -> int:
        return self._codes.setdefault(project, len(self._codes))


def _unit(vectors: NDArray[np.int8]) -> NDArray[np.float32]:
    floats = vectors.astype(np.float32)
    floats /= np.sqrt(np.einsum("...i,...i", floats, floats))[..., None]
    return floats
