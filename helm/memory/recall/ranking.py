"""Scoring passages by their own match and by the talk around them. A point is about one unit of log odds."""

from collections.abc import Callable

import numpy as np

from helm.memory.recall.catalogue import NOWHERE, Catalogue, Mask, Rows, Scores
from helm.memory.recall.keywords import Term

KEYWORDS = 1.0
MEANING = 5.0
WORDS_NEARBY = 1.5
BEST_NEARBY = 2.0
BEST_OF_SITTING = 1.5
ANSWERS = 1.5

REACH = 2  # passages on either side that count as nearby
LONGEST_EXCHANGE = 4  # how far back the question that a passage answers may be
FADING = 0.7  # for each passage between the two


class Ranking:
    """`keywords` covers the whole catalogue, with the best at 1. `similarity` is costly, and is asked once a row."""

    def __init__(
        self,
        catalogue: Catalogue,
        visible: Mask,
        terms: list[Term],
        keywords: Scores,
        similarity: Callable[[Rows], Scores],
    ) -> None:
        self._catalogue = catalogue
        self._visible = visible
        self._terms = terms
        self._keywords = keywords
        self._similarity = similarity
        self.rows: Rows = np.zeros(0, np.intp)
        self._cosines: Scores = np.zeros(0, np.float32)

    def consider(self, rows: Rows) -> None:
        fresh = np.setdiff1d(rows, self.rows)
        rows, cosines = np.concatenate([self.rows, fresh]), np.concatenate([self._cosines, self._similarity(fresh)])
        order = np.argsort(rows)
        self.rows, self._cosines = rows[order], cosines[order]

    def around(self, rows: Rows) -> Rows:
        beside = np.concatenate([*self._walk(rows, "before", REACH), *self._walk(rows, "after", REACH)])
        return np.extract(beside != NOWHERE, beside)

    def scores(self) -> Scores:
        """One for each of `rows`."""
        catalogue, rows = self._catalogue, self.rows
        own = KEYWORDS * self._keywords[rows] + MEANING * self._meaning()
        # A question put to Helm matches itself perfectly, and says nothing of the talk around it.
        lent = np.where(catalogue["asks"][rows], 0, (own - np.median(own) / 2).clip(0))
        lent /= lent.max() or 1

        def lent_by(others: Rows) -> Scores:
            places = np.searchsorted(rows, others).clip(max=len(rows) - 1)
            return np.where(rows[places] == others, lent[places], 0)

        earlier = self._walk(rows, "before", LONGEST_EXCHANGE)
        nearby = np.array([rows, *earlier[:REACH], *self._walk(rows, "after", REACH)])
        _, sitting = np.unique(catalogue["sitting"][rows], return_inverse=True)
        best = np.zeros(len(rows), np.float32)
        np.maximum.at(best, sitting, lent)
        context = WORDS_NEARBY * self._coverage(nearby) + BEST_NEARBY * lent_by(nearby).max(axis=0)
        context += BEST_OF_SITTING * best[sitting] + ANSWERS * (self._answering(earlier) * lent_by(earlier)).max(axis=0)
        return np.asarray(own + np.where(catalogue["asks"][rows], 0, context), np.float32)

    def _meaning(self) -> Scores:
        """A passage without a vector is taken to be as near as its keywords suggest."""
        known = self._cosines[~np.isnan(self._cosines) & ~self._catalogue["asks"][self.rows]]
        usual, best = (known.mean(), known.max()) if len(known) else (0, 0)
        return np.where(np.isnan(self._cosines), usual + (best - usual) * self._keywords[self.rows] / 2, self._cosines)

    def _coverage(self, nearby: Rows) -> Scores:
        """The weight of the question's words that the passages of each window hold between them."""
        covered = np.zeros(nearby.shape[1], np.float32)
        for rows, weight in self._terms:
            holds = np.zeros(len(self._catalogue) + 1, np.bool_)  # the extra place is NOWHERE's
            holds[rows] = ~self._catalogue["asks"][rows]
            covered += weight * holds[nearby].any(axis=0)
        return covered

    def _answering(self, earlier: Rows) -> Scores:
        """How far each row answers each earlier one: a question in the other party's last turn, however many messages long."""
        catalogue = self._catalogue
        other = np.logical_or(
            *(catalogue[who][earlier] != catalogue[who][self.rows] for who in ("speaker", "authority"))
        )
        ended = np.logical_or.accumulate(np.logical_or.accumulate(other) & ~other)
        fading = FADING ** np.arange(len(earlier), dtype=np.float32)[:, None]
        return np.where(other & ~ended & (catalogue["asking"][earlier] > 0), fading, 0)

    def _walk(self, rows: Rows, side: str, steps: int) -> Rows:
        """A line for each step away. NOWHERE, once the talk or what is visible of it has ended."""
        lines = []
        for _ in range(steps):
            beside = self._catalogue[side][rows]
            rows = np.where((rows != NOWHERE) & self._visible[beside], beside, NOWHERE)
            lines.append(rows)
        return np.array(lines, np.intp)
