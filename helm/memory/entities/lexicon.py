"""Which words are ordinary English, and what the well-known names are. `training/entities.py` writes the lists."""

import re
import unicodedata
from functools import cache
from pathlib import Path

from helm.memory.terms import FUNCTION_WORDS, stem

CALENDAR = frozenset(
    """monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri sat sun january
    february march april may june july august september october november december jan feb mar apr jun jul aug sep sept
    oct nov dec today tomorrow yesterday tonight christmas easter halloween thanksgiving""".split()  # noqa: SIM905
)
# The lists come from books and encyclopaedias, which lack these.
_CHAT = frozenset(
    """ok okay hey hi hello thanks thx wow woah whoa yep yup yeah nope nah congrats oops ugh hmm haha lol omg btw fyi
    aww yay gonna gotta wanna lemme anyways awesome sounds todo reminder ps im ive id ill dont cant wont lets""".split()  # noqa: SIM905
)
_ACCENT = re.compile("[\u0300-\u036f]")


def fold(name: str) -> str:
    """What two spellings of one name share: case, accents and full stops do not count, and every letter does."""
    plain = name if name.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", name)).replace("’", "'")
    return " ".join(plain.casefold().replace(". ", " ").split())


def is_ordinary(word: str) -> bool:
    """Whether a folded word would be no surprise in lower case."""
    if word in FUNCTION_WORDS or word in _CHAT or word in CALENDAR or word in _lists()["ordinary"]:
        return True
    if "-" in word:
        return all(map(is_ordinary, word.split("-")))
    return not known_as(word) and word.endswith(("s", "ed", "ing", "ly")) and stem(word) in _ordinary_stems()


def known_as(word: str) -> str | None:
    """One of person, organisation, place and adjective ("French")."""
    if word in _CHAT:
        return None
    return next((name for name, words in _lists().items() if name != "ordinary" and word in words), None)


@cache
def _lists() -> dict[str, frozenset[str]]:
    lines = map(str.split, Path(__file__).with_name("lexicon.txt").read_text(encoding="utf-8").splitlines())
    return {name: frozenset(words) for name, *words in lines}


@cache
def _ordinary_stems() -> frozenset[str]:
    return frozenset(map(stem, _lists()["ordinary"]))
