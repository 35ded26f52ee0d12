"""Helm's own text, come back: pasted, repeated by an assistant, or printed by a tool. It is evidence of nothing."""

import re
from typing import NamedTuple

# Around whatever Helm hands to another tool, so that it is never banked when it comes back in a transcript.
HELM_TAG = "helm-context"

# As written, and as JSON and HTML escape it.
_MARKER = re.compile(
    rf"(?:<|&lt;|\\{{1,8}}u003[cC])(?P<closes>\\{{0,8}}/)?{HELM_TAG}(?:\s[^<>\n]{{0,200}})?(?:>|&gt;|\\{{1,8}}u003[eE])"
)
_LINE_ENDS = re.compile(r"[ \t]{0,8}(?:[\r\n]|\\{1,8}[rn])")
_CAPSULE_LINE = re.compile(r"## [A-Z].*|- .* \[[0-9a-f]{8}\]\s*")


class Parted(NamedTuple):
    echo: str
    rest: str
    unclosed: bool = False  # so the echo was taken to run to the end


def part(text: str) -> Parted:
    """A marker with no partner, in the middle of a line, is only someone speaking of it."""
    if HELM_TAG not in text:
        return Parted("", text)
    spans: list[tuple[int, int]] = []
    opening: re.Match[str] | None = None
    floor = 0
    for marker in _MARKER.finditer(text):
        if not marker["closes"]:
            opening = opening if opening and _opens_a_block(opening) else marker
            continue
        start = opening.start() if opening else _tail_before(text, floor, marker.start())
        if start < marker.start():
            spans.append((start, marker.end()))
        opening, floor = None, marker.end()
    unclosed = [(opening.start(), len(text))] if opening and _opens_a_block(opening) else []
    if not (spans := spans + unclosed):
        return Parted("", text)
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    rest = "".join(text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True))
    return Parted("\n".join(text[start:stop] for start, stop in spans).strip(), rest.strip(), bool(unclosed))


def ends_inside(line: str, began_inside: bool) -> bool:
    """For a reader that goes a line at a time."""
    markers = list(_MARKER.finditer(line)) if HELM_TAG in line else []
    if not markers:
        return began_inside
    return not markers[-1]["closes"] and (began_inside or not line[markers[-1].end() :].strip())


def _opens_a_block(marker: re.Match[str]) -> bool:
    return bool(_LINE_ENDS.match(marker.string, marker.end())) or not marker.string[: min(marker.start(), 80)].strip()


def _tail_before(text: str, floor: int, start: int) -> int:
    """Where the lines begin of a capsule that has lost its head, as `helm capsule | tail` prints it."""
    *lines, last = text[floor:start].split("\n")
    while not last and lines and _CAPSULE_LINE.fullmatch(lines[-1]):
        start -= len(lines.pop()) + 1
    return start
