"""Each new statement against the whole store. A plain change supersedes, reversibly; the rest is for the operator."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from helm.dream.neighbours import COLUMNS, Neighbours, Stated, keep_vectors, vectors_of
from helm.dream.night import Night
from helm.dream.opposition import Opposition, breaks, has_a_subject, oppositions
from helm.dream.second_opinion import SecondOpinion
from helm.home.locks import yield_to_turns
from helm.memory.recall.catalogue import PAUSE
from helm.memory.statements.readings import Kind
from helm.memory.truth.changes import LASTING, Superseded
from helm.memory.truth.conflicts import Conflicted
from helm.store.events import Authority, id_of
from helm.store.ledger import Reader, Transaction, listed

CURSOR = "opposed"
BATCH = 96  # messages
JUDGED = 3  # neighbours of one statement
BETWEEN_PAUSES = 8  # pairs
OPPOSED = 0.5  # the chance that it takes to act
SAME_CLAIM = 0.6  # the cosine at which a statement repeats one that the operator was already asked about

EXAMINED = (*LASTING, Kind.COMMITMENT, Kind.PROPOSAL)


class _Candidate(NamedTuple):
    new: Stated
    other: Stated
    vector: NDArray[np.float32]  # the new one's

    @property
    def in_order(self) -> tuple[Stated, Stated]:
        return (self.other, self.new) if self.other.order < self.new.order else (self.new, self.other)


def find_contradictions(night: Night) -> None:
    store = night.store
    neighbours, opinion = Neighbours(store), SecondOpinion(night)
    sql = f"SELECT seq FROM readings WHERE seq > ? ORDER BY seq LIMIT {BATCH}"
    while readings := store.column(sql, store.cursor(CURSOR)):
        new = _unexamined(store, readings)
        vectors = night.embedder.embed([stated.text for stated in new]) if new else np.zeros((0, 0), np.float32)
        candidates = [
            _Candidate(stated, other, vector)
            for stated, vector, near in zip(new, vectors, neighbours.add(new, vectors), strict=True)
            for other in islice((other for other in near if _could_oppose(store, stated, other)), JUDGED)
        ]
        judged = [
            (candidate, opinion.on(*candidate.in_order, found))
            for candidate, found in zip(candidates, _judge(night, candidates), strict=True)
        ]
        yield_to_turns(store.home)
        with store.write() as tx:
            keep_vectors(tx, new, vectors)
            for candidate, found in sorted(judged, key=lambda pair: -pair[1].either):
                if found.either >= OPPOSED:
                    _record(tx, candidate, found)
            tx.move_cursor(CURSOR, readings[-1])


def _unexamined(store: Reader, readings: list[int]) -> list[Stated]:
    sql = f"""SELECT {COLUMNS} FROM statements WHERE reading BETWEEN ? AND ? AND authority IN ('operator', 'person')
              AND +kind IN (SELECT value FROM json_each(?))
              AND NOT EXISTS (SELECT 1 FROM statement_vectors WHERE statement = statements.id) ORDER BY reading, start"""
    found = (Stated(*row) for row in store.rows(sql, readings[0], readings[-1], listed(EXAMINED)))
    return [stated for stated in found if has_a_subject(stated.text)]


def _could_oppose(store: Reader, new: Stated, other: Stated) -> bool:
    """Within one sitting things change by the minute, and the speaker knows what they have just said."""
    if new.conversation and new.conversation == other.conversation and abs(new.said - other.said) < PAUSE:
        return False
    return new.message != other.message and new.text != other.text and _stands(store, new) and _stands(store, other)


def _stands(store: Reader, stated: Stated) -> bool:
    sql = """SELECT 1 FROM superseded WHERE statement = ?1
             UNION ALL SELECT 1 FROM decisions WHERE id = ?1 AND status IN ('superseded', 'revoked')"""
    return not store.rows(sql, stated.id)


def _judge(night: Night, candidates: Sequence[_Candidate]) -> list[Opposition]:
    pairs = [(c.in_order[0].text, c.in_order[1].text) for c in candidates]
    found: list[Opposition] = []
    for start in range(0, len(pairs), BETWEEN_PAUSES):
        yield_to_turns(night.store.home)
        found += oppositions(night.entailment, pairs[start : start + BETWEEN_PAUSES])
    for n, (earlier, _) in enumerate(candidate.in_order for candidate in candidates):
        if found[n].either < OPPOSED and _in_force(night.store, earlier) and breaks(night.entailment, *pairs[n]):
            found[n] = Opposition(0, OPPOSED)
    return found


def _in_force(store: Reader, stated: Stated) -> bool:
    return bool(store.rows("SELECT 1 FROM decisions WHERE id = ? AND status = 'in_force'", stated.id))


def _record(tx: Transaction, candidate: _Candidate, found: Opposition) -> None:
    earlier, later = candidate.in_order
    parents = [earlier.event, later.event]
    undone = tx.rows("SELECT 1 FROM supersession_undoings WHERE id = ?", id_of(earlier.id, later.id))
    if undone or tx.any_erased(parents) or not (_stands(tx, earlier) and _stands(tx, later)):
        return
    # Only the operator ends a ruling, and a mere idea replaces nothing.
    ruled, project = _in_force(tx, earlier), later.project or earlier.project
    if found.change > found.conflict and not ruled and later.kind != Kind.PROPOSAL:
        tx.append(Superseded(earlier.id, later.id, later.said), Authority.INFERRED, project=project, parents=parents)
    elif not _already_asked(tx, candidate):
        conflict = Conflicted(earlier.id, later.id, round(found.either, 2))
        tx.append(conflict, Authority.INFERRED, project=project, parents=parents)


def _already_asked(store: Reader, candidate: _Candidate) -> bool:
    """About this statement, or about the other one and words to the same effect."""
    sql = "SELECT later FROM conflict_rows WHERE earlier = ?1 UNION ALL SELECT earlier FROM conflict_rows WHERE later = ?1"
    opponents = vectors_of(store, store.column(sql, candidate.other.id))
    return bool(store.rows(sql, candidate.new.id)) or any(
        vector @ candidate.vector >= SAME_CLAIM for vector in opponents
    )
