"""Cutting text into sentences and passages, as spans of the original so that every quote is exact."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FENCE = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```[ \t\r]*$|\Z)", re.MULTILINE | re.DOTALL)
_BREAK = re.compile(r"""\n|(?<![.!?…])[.!?…]+["'”’)*]{0,3}(?=[ \t])|[。！？]""")
_NO_END = re.compile(
    r"(?:\b(?i:dr|mr|mrs|ms|mx|prof|st|sr|jr|vs|approx|dept|apt|ave|rd|mt|capt|rev|e\.g|i\.e|a\.m|p\.m)|\b[A-HJ-Z])\.$"
)
_ASKS = re.compile(
    r"(?:(?:so|and|but|also|anyway|ok|okay|btw|hmm+|wait|hey) )*"
    r"(?:(?:wh(?:o|at|en|ere|y|ich)|how)"
    r"(?:['’]?s| (?:much |many )?(?:\w+ )?(?:is|are|was|were|do|does|did|can|should|will|ha[sv]e?))\b"
    r"|(?:do|does|did|is|are|was|were|can|could|should|would|will|have) (?:i|we|you|he|she|they|there|my|our)\b)",
    re.IGNORECASE,
)


class Span(NamedTuple):
    start: int
    stop: int

    def of(self, text: str) -> str:
        return text[self.start : self.stop]


def sentences(text: str) -> list[Span]:
    """A line break ends a sentence, and a fenced block of code is one."""
    spans: list[Span] = []
    start = 0
    for fence in _FENCE.finditer(text) if "```" in text else ():
        spans += [*_prose(text, start, fence.start()), Span(*fence.span())]
        start = fence.end()
    spans += _prose(text, start, len(text))
    return [trimmed for span in spans if (trimmed := _trim(text, span)).stop > trimmed.start]


def passages(text: str, size: int) -> list[Span]:
    """Runs of whole sentences of at most `size` characters. A longer sentence is cut at a space."""
    if len(text) <= size:
        return [Span(0, len(text))]
    runs: list[Span] = []
    for piece in (piece for sentence in sentences(text) for piece in _cut(text, sentence, size)):
        if runs and piece.stop - runs[-1].start <= size:
            runs[-1] = Span(runs[-1].start, piece.stop)
        else:
            runs.append(piece)
    return runs


def is_question(sentence: str) -> bool:
    """By its question mark or, typed with no closing mark at all, by its first words."""
    bare = sentence.rstrip(" \t\r\n\"'”’)*!:")
    return bare.endswith(("?", "？")) or (bare[-1:].isalnum() and "," not in bare and bool(_ASKS.match(bare)))


def _prose(text: str, start: int, stop: int) -> Iterator[Span]:
    for end in _BREAK.finditer(text, start, stop):
        numbered = end.start() - start < 8 and text[start : end.start()].strip().isdigit()
        if end[0] != "." or not (numbered or _NO_END.search(text, max(start, end.end() - 8), end.end())):
            yield Span(start, end.end())
            start = end.end()
    yield Span(start, stop)


def _trim(text: str, span: Span) -> Span:
    piece = span.of(text)
    return Span(span.stop - len(piece.lstrip()), span.start + len(piece.rstrip()))


def _cut(text: str, span: Span, size: int) -> Iterator[Span]:
    start = span.start
    while span.stop - start > size:
        space = max(text.rfind(blank, start + size // 2, start + size) for blank in " \n")
        stop = space + 1 if space > 0 else start + size
        yield Span(start, stop)
        start = stop
    yield Span(start, span.stop)
