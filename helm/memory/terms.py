"""The words of a text, as the keyword index and its queries need them."""

import re
import threading
import unicodedata

import Stemmer

# English function words: they carry no subject, and their lists in the index are the longest.
FUNCTION_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could d did
    didn do does doesn doing don during each ever for from had has have having he her here hers herself him himself his
    how i if in into is isn it its itself just ll m me mine my myself of on or our ours please re s shall she should so
    some such t than that the their theirs them then there these they this those to too us ve very was wasn we were
    what whats when where which while who whom whose why will with would you your yours""".split()  # noqa: SIM905
)

_WORD = re.compile(r"[^\W_]+")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_CAMEL = re.compile(r"(?<![A-Za-z])[A-Z]*[a-z]+[A-Z][A-Za-z]*|(?<![A-Za-z])[A-Z]{2,}[a-z]{2,}")
_HUMP = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Letters that Unicode does not take apart into a plain letter and an accent.
_PLAIN = str.maketrans(
    dict(zip("øØłŁđĐıßæÆœŒ", ("o", "O", "l", "L", "d", "D", "i", "ss", "ae", "AE", "oe", "OE"), strict=True))
)
_ACCENT = re.compile("[\u0300-\u036f]")


def searchable(text: str, parts: bool = True) -> str:
    """A text as the keyword index holds it: without accents, and followed by the parts of its CamelCase words."""
    text = indexable(_unaccented(text))
    return " ".join([text, *_HUMP.findall(" ".join(_CAMEL.findall(text)))]) if parts else text


def folded(text: str) -> str:
    return _unaccented(text).lower()


def indexable(text: str) -> str:
    """Scripts that are written without spaces become overlapping pairs of characters."""
    return text if text.isascii() else _UNSPACED.sub(_pairs, text)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def content_words(text: str) -> list[str]:
    words = dict.fromkeys(word.lower() for word in words_of(indexable(text)))
    return [word for word in words if word not in FUNCTION_WORDS]


class _Stemming(threading.local):
    """A stemmer must not be shared between threads."""

    def __init__(self) -> None:
        self.stemmer = Stemmer.Stemmer("english", 0)


_STEMMING = _Stemming()


def stem(word: str) -> str:
    return str(_STEMMING.stemmer.stemWord(word))


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).translate(_PLAIN)


def _pairs(run: re.Match[str]) -> str:
    return f" {' '.join(run[0][n : n + 2] for n in range(len(run[0])))} "


def stems_of(text: str) -> set[str]:
    return {stem(word) for word in content_words(text)}
