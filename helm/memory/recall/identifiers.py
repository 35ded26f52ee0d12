"""Paths, hashes, versions, ticket numbers and names from code: words whose look-alikes are something else."""

import re

from helm.memory.terms import words_of

MOST_IDENTIFIERS = 8
SHORT_HASH = 7

_TOKEN = re.compile(r"[A-Za-z0-9_]+(?:(?:[-./\\@]|::)+[A-Za-z0-9_]+)*")
_MARKS_ONE = re.compile(r"\w[_/\\@]|::|\w\w\.\w|\d\.\d|[a-z][A-Z]|[A-Za-z]-?\d|\d[A-Za-z].*\d|\d{3}")
_ORDINARY = re.compile(r"(?:19|20)\d\d(?:s|-\d\d(?:-\d\d)?)?|and/or")
_HASH = re.compile(rf"(?=.*\d)(?=.*[a-f])[0-9a-f]{{{SHORT_HASH},}}")
_VERSION = re.compile(r"v?(\d+(?:\.\d+)+)")


class Identifier:
    def __init__(self, text: str) -> None:
        self.text = text
        if _HASH.fullmatch(text):  # either side may have shortened it
            shorter = [text[:length] for length in range(SHORT_HASH, min(len(text), 13))]
            self.match = " OR ".join([f'"{text}"*', *(f'"{each}"' for each in shorter)])
            pattern = "|".join([f"{text}[0-9a-f]*", *shorter])
        elif version := _VERSION.fullmatch(text):
            self.match, pattern = f"{phrase(version[1])} OR {phrase('v' + version[1])}", f"v?{re.escape(version[1])}"
        else:
            self.match, pattern = phrase(text), re.escape(text)
        whole = rf"(?<![A-Za-z0-9_])(?<!\d\.)(?:{pattern})(?![A-Za-z0-9_]|-[A-Za-z0-9]|\.\d)"
        self._as_typed, self._in_any_case = re.compile(whole), re.compile(whole, re.IGNORECASE)

    def exactness(self, text: str) -> float:
        return 1 if self._as_typed.search(text) else 0.8 if self._in_any_case.search(text) else 0


def identifiers_in(text: str) -> list[Identifier]:
    tokens = [t for t in dict.fromkeys(_TOKEN.findall(text)) if _MARKS_ONE.search(t) and not _ORDINARY.fullmatch(t)]
    return [Identifier(token) for token in tokens[:MOST_IDENTIFIERS]]


def phrase(text: str) -> str:
    """An FTS5 query for these words in this order, in which nothing is syntax."""
    return f'"{" ".join(words_of(text))}"'
