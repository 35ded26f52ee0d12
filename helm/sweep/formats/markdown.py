"""A dialogue saved as text, with a label before each turn. Pasted dialogue looks the same, so labels are doubted."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import pairwise

from msgspec import Struct

from helm.memory.words import Artifact, Message, System, ToolResult
from helm.store.events import Authority
from helm.sweep.formats.fences import Fences
from helm.sweep.formats.reader import Entry, TextReader, Unreadable, moment
from helm.sweep.formats.wrappers import peel

SIDES = {
    **dict.fromkeys(("user", "human", "you", "me", "prompt"), Authority.OPERATOR),
    **dict.fromkeys(("assistant", "ai", "agent", "bot", "response", "chatgpt", "gpt", "claude"), Authority.ASSISTANT),
    **dict.fromkeys(("gemini", "copilot", "github copilot", "cursor", "codex"), Authority.ASSISTANT),
    **{"system": Authority.HARNESS, "tool": Authority.TOOL},
}
SPEAKERS = (Authority.OPERATOR, Authority.ASSISTANT)
UNMISTAKABLE = ("user", "human", "assistant")
FIELD_NAMES = ("agent", "bot", "prompt", "response", "cursor")
PLAIN, BOLD, HEADING, SPECSTORY = range(4)
LONGEST_PREAMBLE = 5  # lines of prose; with more, it is a note that quotes a dialogue

_EMOJI = r"(?:[\u2600-\u27bf\U0001f300-\U0001faff][\ufe0f\u200d]? ?){0,4}"
LABEL = re.compile(
    rf"(?P<heading>#{{1,6}} +)?(?:\[(?P<before>\d[^\[\]]{{0,40}})\] )?{_EMOJI}(?P<bold>[*_]{{1,3}})?{_EMOJI}"
    rf"(?P<name>{'|'.join(SIDES)})(?: said)?(?P<sidechain> - sidechain)?(?P<shut>[*_]{{1,3}})?"
    r"(?: ?[(\[](?P<after>[^()\[\]]{0,120})[)\]]| [-–—] (?P<dashed>\d{4}-[\d :.TZ+-]{5,35}\Z))?"
    r"(?(shut)|[*_]{0,3})(?: ?(?P<colon>[:：])(?(bold)(?:(?<![*_].)[*_]{1,3})?)|\Z)",
    re.IGNORECASE,
)
TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?: ?(?:Z|UTC|[+-]\d\d:?\d\d))?")
DATED = re.compile(rf"(?:Date|Time): ({TIME.pattern})\Z", re.IGNORECASE)
NOT_PROSE = re.compile(r"#|<!--|[-*_=]{3}|[*_]{0,2}[\w ]{1,20}[*_]{0,2}:|\Z")
RULES = ("", "---", "***", "___")
THINKING = re.compile(r"^<think>.*?(?:</think>|\Z)", re.MULTILINE | re.DOTALL)
TOOL_USE = re.compile(r"^<tool-use\b.*?(?:</tool-use>|\Z)", re.MULTILINE | re.DOTALL)
WRAPPERS = ("system-reminder", "ide_opened_file", "ide_selection", "local-command-stdout", "task-notification")


class Label(Struct, frozen=True):
    index: int
    name: str
    style: int
    rest: str
    time: str
    sidechain: bool

    @property
    def side(self) -> Authority:
        return SIDES[self.name]


class LabelledMarkdown(TextReader):
    NAME = "markdown"

    @classmethod
    def recognises(cls, head: list[str], name: str) -> bool:
        labels = [label for label in _labels(head) if label.side in SPEAKERS]
        if labels and labels[0].style == SPECSTORY:
            return True
        if len({label.side for label in labels}) < 2:
            return False
        prose = sum(not NOT_PROSE.match(line.strip()) for line in head[: labels[0].index])
        return prose <= LONGEST_PREAMBLE and not _are_settings(labels)

    def read(self, lines: Iterator[tuple[int, str]], name: str) -> Iterator[Entry]:
        numbered = list(lines)
        texts = [text.rstrip() for _, text in numbered]
        labels = _labels(texts)
        starts = [*(label.index for label in labels), len(texts)]
        if preamble := _trimmed(texts[: starts[0]]):
            first = next(number for number, text in numbered if text.strip() not in RULES)
            wrapped, words = peel(preamble)
            yield Entry(System, Authority.HARNESS, wrapped, line=first)
            yield Entry(Artifact, Authority.EXTERNAL, words, line=first)
        for label, (start, stop) in zip(labels, pairwise(starts), strict=True):
            yield from _turn(label, texts[start + 1 : stop], numbered[start][0])


def _are_settings(labels: list[Label]) -> bool:
    """Fields such as "User: admin" and "Agent: nginx proxy" have values, not sentences."""
    names = {label.name for label in labels}
    if "assistant" in names or not all(label.rest[-1:].isalnum() for label in labels):
        return False
    return all(" " not in label.rest for label in labels) or (len(labels) == 2 and not names.isdisjoint(FIELD_NAMES))


def _labels(lines: Iterable[str]) -> list[Label]:
    """A file keeps to its own names and style, so a plainer label inside it is part of what somebody said."""
    found = list(_candidates(lines))
    speaking = [label for label in found if label.side in SPEAKERS]
    if not speaking:
        return []
    first = speaking[0]
    kept_up = first.style == SPECSTORY or any(x.side is not first.side and x.style >= first.style for x in speaking)
    found = [label for label in found if label.style >= (first.style if kept_up else PLAIN)]
    names = {label.side: label.name for label in reversed(found)}
    return [
        label
        for label in found
        if (label.name in UNMISTAKABLE or label.name == names[label.side] or label.style == SPECSTORY)
        and (label.side in SPEAKERS or label.index < first.index or not label.rest)
    ]


def _candidates(lines: Iterable[str]) -> Iterator[Label]:
    fences = Fences()
    for index, line in enumerate(map(str.rstrip, lines)):
        found = None if fences.open else LABEL.match(line)
        if found and (found["colon"] or found["heading"] or found["bold"]) and found["name"].lower() in SIDES:
            style = (
                SPECSTORY
                if found["bold"] == "_**"
                else HEADING
                if found["heading"]
                else BOLD
                if found["bold"]
                else PLAIN
            )
            line = line[found.end() :].strip()
            time = found["before"] or found["after"] or found["dashed"] or ""
            yield Label(index, found["name"].lower(), style, line, time, bool(found["sidechain"]))
        fences.feed(line)


def _turn(label: Label, lines: list[str], line: int) -> Iterator[Entry]:
    text, at = _trimmed([label.rest, *lines]), _time(label.time)
    opening, _, rest = text.partition("\n")
    if not label.rest and not at and rest and (dated := DATED.match(opening)):
        text, at = rest.strip(), _time(dated[1])
    if label.side is Authority.OPERATOR:
        wrapped, words = peel(text, WRAPPERS)
        yield Entry(System, Authority.HARNESS, wrapped, at=at, line=line)
        yield Entry(Message, Authority.ASSISTANT if label.sidechain else Authority.OPERATOR, words, at=at, line=line)
    elif label.side is Authority.ASSISTANT:
        text = THINKING.sub("", text)
        yield Entry(Message, Authority.ASSISTANT, _trimmed(TOOL_USE.sub("", text).split("\n")), at=at, line=line)
        yield from (Entry(ToolResult, Authority.TOOL, use, at=at, line=line) for use in TOOL_USE.findall(text))
    else:
        yield Entry(System if label.side is Authority.HARNESS else ToolResult, label.side, text, at=at, line=line)


def _trimmed(lines: list[str]) -> str:
    """Without the blank lines and rules that set turns apart."""
    kept = [n for n, line in enumerate(lines) if line.strip() not in RULES]
    return "\n".join(lines[kept[0] : kept[-1] + 1]).strip() if kept else ""


def _time(text: str) -> datetime | None:
    with suppress(Unreadable):  # a label is still a label with an impossible date in it
        if found := TIME.search(text):
            return moment(re.sub(r" (?=[Z+-])", "", found[0].replace("UTC", "Z")))
    return None
