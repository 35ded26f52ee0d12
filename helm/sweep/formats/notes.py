"""Plain notes. Anybody may have written one, so it is a document and never the operator's word.

An entry depends only on its own paragraph and the heading above it, so an edit elsewhere leaves it as it was.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time
from itertools import chain, islice
from pathlib import PurePath

from helm.memory.echoes import HELM_TAG, ends_inside, part
from helm.memory.sentences import passages
from helm.memory.words import Artifact, System
from helm.store.events import Authority
from helm.sweep.formats.fences import Fences
from helm.sweep.formats.reader import Entry, TextReader

SUFFIXES = (".md", ".markdown", ".txt")
LONGEST_ENTRY = 2000  # characters, besides the heading
LONGEST_FRONT_MATTER = 100  # lines
HEADING = re.compile(r"#{1,6} .{1,200}\Z|.{1,200}\n(?:={3,}|-{3,})\Z")
RULE = re.compile(r"[-*_= ]+\Z")
DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
DATE_FIELDS = ("date:", "created:")


class Notes(TextReader):
    NAME = "notes"

    @classmethod
    def recognises(cls, head: list[str], name: str) -> bool:
        return PurePath(name).suffix.lower() in SUFFIXES

    def read(self, lines: Iterator[tuple[int, str]], name: str) -> Iterator[Entry]:
        head = list(islice(lines, LONGEST_FRONT_MATTER))
        at = _noon([*_date_fields([text.strip() for _, text in head]), PurePath(name).name])
        heading, unused = "", None  # the heading's line, until a paragraph has carried it
        for line, paragraph in _paragraphs(chain(head, lines)):
            echo, text, _ = part(paragraph)  # before it is cut into passages, which would lack the marker
            if echo:
                yield Entry(System, Authority.HARNESS, echo, at=at, line=line)
            if HEADING.match(text):
                if unused:
                    yield Entry(Artifact, Authority.EXTERNAL, heading, at=at, line=unused)
                heading, unused = text, line
            elif text and not RULE.match(text):
                counted = 0
                for span in passages(text, LONGEST_ENTRY):
                    line, counted = line + text.count("\n", counted, span.start), span.start
                    words = f"{heading}\n{span.of(text)}".strip()
                    yield Entry(Artifact, Authority.EXTERNAL, words, at=at, line=unused or line)
                    unused = None
        if unused:
            yield Entry(Artifact, Authority.EXTERNAL, heading, at=at, line=unused)


def _paragraphs(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """A heading is a paragraph of its own, as is Helm's context. A block of code keeps its blank lines."""
    fences, first, echoing = Fences(), 0, False
    held: list[str] = []
    for number, given in lines:
        line = given.rstrip()
        if held and not (fences.open or echoing) and (not line or HEADING.match(line) or _is_helms(line)):
            yield first, "\n".join(held)
            held = []
        if held or line:
            first = first if held else number
            held.append(line)
        fences.feed(line)
        if (echoing := ends_inside(line, echoing)) or fences.open:
            continue
        if held and (_is_helms(held[0]) or (len(held) <= 2 and HEADING.match("\n".join(held)))):
            yield first, "\n".join(held)
            held = []
    if held:
        yield first, "\n".join(held).rstrip()


def _is_helms(text: str) -> bool:
    return text[:80].lstrip().startswith(f"<{HELM_TAG}")


def _date_fields(head: list[str]) -> list[str]:
    head = [line for line in head if line]
    if head[:1] != ["---"] or "---" not in head[1:]:
        return []
    fields = head[1 : head.index("---", 1)]
    return [line for name in DATE_FIELDS for line in fields if line.lower().startswith(name)]


def _noon(texts: Iterable[str]) -> datetime | None:
    """Noon stays on the same day in most other time zones."""
    for day in (day for text in texts for day in DAY.findall(text)):
        with suppress(ValueError, OverflowError, OSError):
            return datetime.combine(date.fromisoformat(day), time(12)).astimezone()
    return None
