"""Mending a typo: the words one slip away that the index holds."""

from string import ascii_lowercase
from typing import cast

import apsw

from helm.store.ledger import Reader

SHORTEST, LONGEST = 5, 24  # letters; a shorter word is one slip away from too many others
READ_AFRESH = 5000  # new passages, beyond which the index's own list is quicker than reading them


class Lexicon:
    """The index's stems, as hashes so that no erased word lingers. A stale one only costs a fruitless look-up."""

    def __init__(self) -> None:
        self._stems: set[int] = set()
        self._reached = 0

    def corrections(self, store: Reader, word: str) -> list[str]:
        if not (SHORTEST <= len(word) <= LONGEST and word.isalpha()):
            return []
        self._catch_up(store)
        slips = " ".join(sorted(_slips(word))).encode()
        stems = stems_of(store, slips)
        return list({stem: slips[a:b].decode() for a, b, stem in stems if hash(stem) in self._stems}.values())

    def _catch_up(self, store: Reader) -> None:
        sql = f"SELECT terms FROM passages WHERE id > ? LIMIT {READ_AFRESH}"
        if len(fresh := store.column(sql, self._reached)) < READ_AFRESH:
            stems = stems_of(store, " ".join(fresh).encode())
            self._stems.update(hash(stem) for _, _, stem in stems)
        else:
            self._stems = {
                hash(stem) for (stem,) in store.db.execute("SELECT term FROM keyword_list") if stem.isalpha()
            }
        self._reached = store.value("SELECT max(id) FROM passages") or 0


def stems_of(store: Reader, text: bytes) -> list[tuple[int, int, str]]:
    """With their places, by the index's own tokenizer."""
    tokenizer = store.db.fts5_tokenizer("porter", ["unicode61", "remove_diacritics", "2"])
    return cast("list[tuple[int, int, str]]", tokenizer(text, apsw.FTS5_TOKENIZE_DOCUMENT, None))


def _slips(word: str) -> set[str]:
    letters, slips = {*ascii_lowercase, *word}, set[str]()
    for head, tail in ((word[:n], word[n:]) for n in range(len(word) + 1)):
        slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        if head:  # the first letter is seldom the wrong one, and changing it mostly makes another real word
            slips |= {head + letter + rest for letter in letters for rest in (tail, tail[1:])}
    return slips - {word}
