"""From a query to its best messages: cheap scans choose the candidates, and only those are scored in full."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from helm.memory.recall.catalogue import NOWHERE, Catalogue, Mask, Rows, Scores
from helm.memory.recall.filters import visible_to, wanted_by
from helm.memory.recall.hits import Query
from helm.memory.recall.identifiers import Identifier, identifiers_in
from helm.memory.recall.keywords import Keywords, Term
from helm.memory.recall.meaning import cosines
from helm.memory.recall.people import Named, in_their_words, speakers_named
from helm.memory.recall.priors import Priors
from helm.memory.recall.ranking import Ranking
from helm.memory.recall.spelling import Lexicon
from helm.memory.recall.unembedded import embedder_in_use
from helm.memory.recall.vectors import signs
from helm.seats.encoders import Embedder
from helm.store.ledger import Reader, listed

CANDIDATES = 200  # from each scan
EXACT = 6.0  # for holding the question's identifiers to the letter
CROWDING = -1.0  # for a piece of tool traffic, and again for each better piece
MOST_CROWDING = -5.0


class Match(NamedTuple):
    message: int  # its seq
    score: float
    passage: int  # the id of the one that matched best
    beside: tuple[int, ...]  # the nearest passage of the message before, and of the one after


class Matcher:
    """Not to be shared between threads."""

    def __init__(self, store: Reader, embedder: Embedder, candidates: int) -> None:
        self._store = store
        self._embedder = embedder
        self._candidates = candidates
        self._catalogue = Catalogue(embedder.dimensions)
        self._lexicon = Lexicon()

    def best(self, query: Query, most: int) -> list[Match]:
        """Best first, one for each message. Call it inside a snapshot that has read nothing yet."""
        store, catalogue = self._store, self._catalogue
        catalogue.catch_up(store)
        visible = visible_to(query, store, catalogue)
        keywords = Keywords(store, catalogue, visible)
        wanted = visible & wanted_by(query, store, catalogue, keywords)
        if not wanted.any():
            return []
        named, identifiers = speakers_named(query.text, catalogue, visible), identifiers_in(query.text)
        terms = keywords.terms(query.text, identifiers, named, self._lexicon)
        by_word = keywords.scores(terms)
        top = float((by_word * ~catalogue["asks"]).max() or by_word.max() or 1)
        by_word = np.minimum(by_word / top, 1)
        priors, vector = Priors(query, catalogue, keywords, named), self._vector(query.text, named)
        exact = self._exactness(identifiers, keywords, wanted, by_word)

        ranking = Ranking(catalogue, visible, [Term(r, w / top) for r, w in terms], by_word, self._similarity(vector))
        ranking.consider(self._scan(wanted, by_word, vector, priors, max(most, self._candidates)))
        ranking.consider(np.array(list(exact), np.intp))
        if not len(ranking.rows):
            return []
        leading = _highest(ranking.rows, ranking.scores() + priors.of(ranking.rows), self._candidates // 4)
        ranking.consider(ranking.around(leading))
        rows, scores = ranking.rows, ranking.scores() + priors.of(ranking.rows)
        scores[np.searchsorted(rows, list(exact))] += EXACT * np.array(list(exact.values()), np.float32)
        return self._by_message(rows[wanted[rows]], scores[wanted[rows]], visible, most)

    def _vector(self, text: str, named: list[Named]) -> NDArray[np.float32] | None:
        if embedder_in_use(self._store) != self._embedder.name:
            return None
        vector: NDArray[np.float32] = self._embedder.embed([text])[0]
        return vector + 2 * self._embedder.embed([in_their_words(text, named)])[0] if named else vector

    def _similarity(self, vector: NDArray[np.float32] | None) -> Callable[[Rows], Scores]:
        if vector is None:
            return lambda rows: np.full(len(rows), np.nan, np.float32)
        return lambda rows: cosines(self._store, vector, self._catalogue["id"][rows])

    def _scan(
        self, wanted: Mask, by_word: Scores, vector: NDArray[np.float32] | None, priors: Priors, most: int
    ) -> Rows:
        """Talk and tool traffic are scanned apart, so that neither can take all the places."""
        catalogue, favoured = self._catalogue, priors.favoured()
        talk, matched = wanted & catalogue["prose"], by_word > 0
        pools = [talk] if favoured is None else [talk, talk & favoured]
        found = [np.flatnonzero(pool & matched) for pool in (*pools, wanted & ~talk)]
        found = [_highest(rows, by_word[rows], most) for rows in found]
        if vector is not None:
            found += catalogue.nearest(signs(vector), pools, 2 * most)
        return np.concatenate(found)

    def _exactness(
        self, identifiers: list[Identifier], keywords: Keywords, wanted: Mask, by_word: Scores
    ) -> dict[int, float]:
        """The index ignores case, punctuation and endings, so the text itself is read."""
        exact: dict[int, float] = {}
        sql = "SELECT terms FROM json_each(?) JOIN passages ON passages.id = value ORDER BY key"
        for identifier in identifiers:
            rows = keywords.rows(identifier.match)
            rows = rows[wanted[rows] & ~self._catalogue["asks"][rows]]
            rows = _highest(rows, by_word[rows] + self._catalogue["prose"][rows], 5 * self._candidates)
            texts = self._store.column(sql, listed(self._catalogue["id"][rows].tolist()))
            for row, text in zip(rows.tolist(), texts, strict=True):
                if exactness := identifier.exactness(text):
                    exact[row] = exact.get(row, 0) + exactness / len(identifiers)
        return exact

    def _by_message(self, rows: Rows, scores: Scores, visible: Mask, most: int) -> list[Match]:
        catalogue = self._catalogue
        order = np.lexsort((-rows, -scores))  # of equals, the later
        order = order[np.sort(np.unique(catalogue["message"][rows[order]], return_index=True)[1])]
        rows, traffic = rows[order], ~catalogue["prose"][rows[order]]
        scores = scores[order] + traffic * np.maximum(CROWDING * np.cumsum(traffic), MOST_CROWDING)
        best = np.argsort(-scores, kind="stable")[:most]
        return [
            Match(int(catalogue["message"][row]), score, int(catalogue["id"][row]), self._beside(row, visible))
            for row, score in zip(rows[best].tolist(), scores[best].tolist(), strict=True)
        ]

    def _beside(self, row: int, visible: Mask) -> tuple[int, ...]:
        catalogue, messages = self._catalogue, self._catalogue["message"]
        first, last = catalogue.rows_of_event(int(messages[row]))
        sides = catalogue["before"][first], catalogue["after"][last]
        return tuple(int(catalogue["id"][side]) for side in sides if side != NOWHERE and visible[side])


def _highest(rows: Rows, scores: Scores, most: int) -> Rows:
    return rows if len(rows) <= most else rows[np.argpartition(-scores, most)[:most]]
