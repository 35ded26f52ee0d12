"""Recall: keywords and meaning together, with every filter applied before the best are chosen."""

import threading

import apsw
import numpy as np
import sqlite_vec
from numpy.typing import NDArray

from helm.errors import BadInput
from helm.memory.recall.catalogue import NOWHERE, Catalogue, Rows
from helm.memory.recall.hits import Hit, Query, hit_of
from helm.memory.recall.unembedded import embedder_in_use
from helm.memory.recall.vectors import quantised, signs
from helm.memory.sentences import Span
from helm.memory.terms import content_words, words_of
from helm.memory.words import Words, checked
from helm.seats.encoders import Embedder
from helm.store.ledger import Store, listed

MOST_HITS = 500
MOST_TERMS = 32
CANDIDATES = 400


class Recall:
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self.store = store
        self.embedder = embedder
        self._catalogue = Catalogue(embedder.dimensions)
        self._lock = threading.Lock()

    def search(self, query: Query) -> list[Hit]:
        if not 1 <= query.k <= MOST_HITS:
            raise BadInput(f"Ask for between 1 and {MOST_HITS} hits.")
        text = checked(query.text)
        vector = self.embedder.embed([text])[0]
        with self._lock, self.store.snapshot():
            catalogue = self._catalogue
            catalogue.catch_up(self.store)
            allowed = (
                catalogue["prose"] & (catalogue["asks"] < 2)
                if query.evidence_only
                else np.ones(len(catalogue), np.bool_)
            )
            if query.project:
                allowed &= catalogue["project"] == catalogue.code("project", query.project)
            keywords = self._keyword_scores(text, allowed)
            matched = np.flatnonzero(keywords)
            best = matched[np.argsort(-keywords[matched])[:CANDIDATES]]
            rows = np.union1d(best, catalogue.nearest(signs(vector), allowed, CANDIDATES))
            if not len(rows):
                return []
            scores = keywords[rows] / (keywords.max() or 1) + 2 * self._similarities(vector, rows)
            scores += 0.5 * np.isin(catalogue["speaker"][rows], self._speakers_named(text))
            for side in ("before", "after"):  # an answer often leaves its subject to the message beside it
                beside = catalogue[side][rows]
                scores += 0.3 * np.where(beside == NOWHERE, 0, keywords[beside]) / (keywords.max() or 1)
            scores -= 0.1 * catalogue["asks"][rows]
            return self._hits(catalogue["id"][rows[np.argsort(-scores)]].tolist(), query.k)

    def _speakers_named(self, text: str) -> list[int]:
        words = set(content_words(text))
        return [
            code for name, code in self._catalogue.codes["speaker"].items() if words & {*content_words(str(name or ""))}
        ]

    def _keyword_scores(self, text: str, allowed: NDArray[np.bool_]) -> NDArray[np.float32]:
        """BM25, with each word's rarity taken among the allowed passages, not the whole store."""
        scores, total = np.zeros(len(allowed), np.float32), np.count_nonzero(allowed)
        for term in (content_words(text) or words_of(text))[:MOST_TERMS]:
            ids = self.store.value("SELECT group_concat(rowid) FROM keywords WHERE keywords MATCH ?", f'"{term}"')
            rows = self._catalogue.rows_of(np.fromstring(ids or "", np.int64, sep=","))
            rows = rows[allowed[rows]]
            rarity = np.log(1 + (total - len(rows) + 0.5) / (len(rows) + 0.5))
            scores[rows] += rarity / (1 + self._catalogue["size"][rows] / 1500)
        return scores

    def _similarities(self, vector: NDArray[np.float32], rows: Rows) -> NDArray[np.float32]:
        """Cosines, from sqlite-vec. A passage without a vector is taken to be as near as the others are on average."""
        if embedder_in_use(self.store) != self.embedder.name:
            return np.zeros(len(rows), np.float32)
        _load_sqlite_vec(self.store.db)
        sql = """SELECT 1 - vec_distance_cosine(vec_int8(coalesce(vector, ?1)), vec_int8(?1)), vector IS NOT NULL
                 FROM json_each(?2) LEFT JOIN vectors ON passage = value ORDER BY key"""
        ids = listed(self._catalogue["id"][rows].tolist())
        cosines, known = np.array(self.store.rows(sql, quantised(vector), ids), np.float32).T
        return np.where(known, cosines, cosines[known > 0].mean() if known.any() else 0)

    def _hits(self, ranked: list[int], k: int) -> list[Hit]:
        spans: dict[int, Span] = {}
        for passage in ranked:
            seq, start, stop = self.store.rows(
                "SELECT coalesce(message, seq), start, stop FROM passages WHERE id = ?", passage
            )[0]
            spans.setdefault(seq, Span(start, stop))
            if len(spans) == k:
                break
        events = self.store.events_at(Words, spans)
        return [hit_of(events[seq], span) for seq, span in spans.items()]


def _load_sqlite_vec(db: apsw.Connection) -> None:
    if not db.execute("SELECT 1 FROM pragma_function_list WHERE name = 'vec_int8'").fetchall():
        db.enable_load_extension(True)
        db.load_extension(sqlite_vec.loadable_path())
        db.enable_load_extension(False)
