"""Which passages hold each word of a question, and what each word is worth."""

import math
from typing import NamedTuple

import numpy as np

from helm.memory.recall.catalogue import Catalogue, Mask, Rows, Scores
from helm.memory.recall.identifiers import Identifier
from helm.memory.recall.people import Named
from helm.memory.recall.spelling import Lexicon
from helm.memory.terms import content_words, searchable, words_of
from helm.store.ledger import Reader

MOST_WORDS = 32
MOST_CORRECTED = 4
CORRECTED = 0.7  # what a guessed spelling is worth
HALVING_LENGTH = 1500  # characters at which a match counts half


class Term(NamedTuple):
    rows: Rows
    weight: float


class Keywords:
    """Rarity is taken among the visible passages, so that one project's words never sway another's results."""

    def __init__(self, store: Reader, catalogue: Catalogue, visible: Mask) -> None:
        self._store = store
        self._catalogue = catalogue
        self._visible = visible
        self._total = int(np.count_nonzero(visible))
        self._found: dict[str, Rows] = {}

    def rows(self, match: str) -> Rows:
        """The visible rows that an FTS5 query finds."""
        if match not in self._found:
            ids = self._store.value("SELECT group_concat(rowid) FROM keywords WHERE keywords MATCH ?", match)
            rows = self._catalogue.rows_of(np.fromstring(ids or "", np.int64, sep=","))
            self._found[match] = rows[self._visible[rows]]
        return self._found[match]

    def terms(self, text: str, identifiers: list[Identifier], named: list[Named], lexicon: Lexicon) -> list[Term]:
        terms, guesses = [self._term(self.rows(identifier.match)) for identifier in identifiers], 0
        spoken = {person.word: int(np.count_nonzero(person.speaks)) for person in named}
        for word in (content_words(searchable(text)) or words_of(text))[:MOST_WORDS]:
            # A lone character of an unspaced script is indexed as the first of a pair.
            rows = self.rows(f'"{word}"*' if len(word) == 1 and not word.isascii() else f'"{word}"')
            if len(rows) or word in spoken:
                terms.append(self._term(rows, unwritten=spoken.get(word, 0)))
            elif (guesses := guesses + 1) <= MOST_CORRECTED and (mended := lexicon.corrections(self._store, word)):
                terms.append(self._term(self.rows(" OR ".join(f'"{each}"' for each in mended)), CORRECTED))
        return [term for term in terms if len(term.rows)]

    def scores(self, terms: list[Term]) -> Scores:
        """BM25 without term counts, which say little in a short passage."""
        scores = np.zeros(len(self._catalogue), np.float32)
        for rows, weight in terms:
            scores[rows] += weight / (1 + self._catalogue["size"][rows] / HALVING_LENGTH)
        return scores

    def _term(self, rows: Rows, share: float = 1, unwritten: int = 0) -> Term:
        """A speaker's name is as common as their messages, though it is not written in them."""
        count = min(len(rows) + unwritten, self._total)
        return Term(rows, share * math.log(1 + (self._total - count + 0.5) / (count + 0.5)))
