"""What favours a passage apart from its subject: who said it, when, and what sort of thing it is."""

import re
from datetime import UTC, datetime

import numpy as np

from helm.memory.recall.catalogue import Catalogue, Mask, Rows, Scores
from helm.memory.recall.hits import Query
from helm.memory.recall.identifiers import phrase
from helm.memory.recall.keywords import Keywords
from helm.memory.recall.people import Named, party_meant
from helm.memory.recall.periods import dates_in

FIRST_NAMED = 2.0  # usually the question's subject
ALSO_NAMED = 1.0
PARTY = 0.5
DATED = 5.0
SAYS_WHEN = 2.0
SPECIFIC = 0.5
ASKING = -2.0
PUT_TO_HELM = -4.0

DAY = 86_400
DAYS_BEFORE, DAYS_AFTER = 2, 7  # how fast a date's pull fades; things are mostly told after they happen

_ASKS_WHEN = re.compile(r"(?:^|[,.] )when\b|\bhow long\b|\b(?:what|which) (?:year|month|day|date)\b", re.IGNORECASE)


class Priors:
    def __init__(self, query: Query, catalogue: Catalogue, keywords: Keywords, named: list[Named]) -> None:
        self._catalogue = catalogue
        self._named = [(person.speaks, keywords.rows(f'"{person.word}"')) for person in named]
        self._party = None if named else party_meant(query.text)
        self._asks_when = bool(_ASKS_WHEN.search(query.text))
        periods, wordings = dates_in(query.text, query.as_of or datetime.now(UTC))
        said = catalogue["said"]
        first, last = (said.min() - 30 * DAY, said.max() + 30 * DAY) if periods else (0, 0)
        self._periods = [period for period in periods if period.stop > first and period.start < last][:32]
        self._spelt_out = keywords.rows(" OR ".join(map(phrase, wordings[:8]))) if wordings else np.zeros(0, np.intp)

    def favoured(self) -> Mask | None:
        """The rows of the date or else the speaker asked about, which deserve a search of their own."""
        if not self._periods:
            return self._named[0][0] if self._named else None
        said, within = self._catalogue["said"], np.zeros(len(self._catalogue), np.bool_)
        for start, stop in self._periods:
            within |= (said >= int(start) - DAYS_BEFORE * DAY) & (said < int(stop) + DAYS_AFTER * DAY)
        return within

    def of(self, rows: Rows) -> Scores:
        catalogue = self._catalogue
        scores = self._speaker(rows) + DATED * self._timeliness(rows) + SPECIFIC * catalogue["specific"][rows]
        scores += ASKING * (catalogue["asking"][rows] / 100) + PUT_TO_HELM * catalogue["asks"][rows]
        if self._asks_when:
            scores += SAYS_WHEN * catalogue["timely"][rows]
        return np.asarray(scores, np.float32)

    def _speaker(self, rows: Rows) -> Scores:
        catalogue, scores = self._catalogue, np.zeros(len(rows), np.float32)
        if self._party:
            scores[catalogue["authority"][rows] == catalogue.code("authority", self._party.value)] = PARTY
        for place, (speaks, mentions) in reversed(list(enumerate(self._named))):
            # Said in their absence, a name is talk about them. Said to their face, it is mostly a greeting.
            about = np.isin(rows, mentions)
            about[about] = ~np.isin(catalogue["sitting"][rows[about]], catalogue["sitting"][speaks], kind="table")
            scores[speaks[rows] | about] = ALSO_NAMED if place else FIRST_NAMED
        return scores

    def _timeliness(self, rows: Rows) -> Scores:
        said, near = self._catalogue["said"][rows], np.isin(rows, self._spelt_out).astype(np.float32)
        for start, stop in self._periods:
            off = np.maximum((start - said) / DAYS_BEFORE, (said - stop) / DAYS_AFTER).clip(0, 20 * DAY)
            near = np.maximum(near, np.exp(-off / DAY))
        return near
