"""Aider's chat history. Nothing in it is escaped, so a heading or a quotation in a reply looks like another speaker.

Aider ends its own lines and the human's with two spaces. Where an editor has stripped them, a line's place decides.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from enum import Enum, auto
from pathlib import PurePath

from msgspec import Struct
from msgspec.structs import replace

from helm.memory.words import Artifact, Message, Output, System
from helm.store.events import Authority
from helm.sweep.formats.fences import Fences
from helm.sweep.formats.reader import Entry, TextReader, Unreadable, moment
from helm.sweep.formats.wrappers import peel

HISTORY = ".aider.chat.history.md"
HEADER = re.compile(r"# aider chat started at (\d.{0,40})\Z", re.IGNORECASE)
INPUT = re.compile(r"####(?: |\Z)")
QUOTED = re.compile(r">(?: |\Z)")
REPORT = re.compile(
    r"> (?:Tokens: \d|Cost: \$|Applied edit to |Commit [0-9a-f]{7}|\^C |Creating empty file |Did not apply edit "
    r"|You can use /undo|The LLM did not conform|litellm\.|.{0,300}\(Y\)es/\(N\)o)"
)
HEADING = re.compile(r"#### (?:Step \d|\d+[.)] |[*`]|.*:\Z)")
SCRIPTED = re.compile(r"\s(?:-m|--msg|--message|-f|--message-file|--load)[\s=]")
BUILT = (
    "# Fix any errors below",
    "I ran this command:",
    "I've written your instructions in comments",
    "Here is the content of http",
)
CONFIRMATION = re.compile(r"\(Y\)es/\(N\)o.{0,80}\]: ?\S{0,5}\Z")
INSTRUCTIONS = re.compile(r"\(y/n/instructions\)(?: \[\w+\]:)? (?!(?:y|n|yes|no)$)(.+)", re.IGNORECASE)
ECHOING = re.compile(r"/(?:ask|code|architect|context|help)\s")  # these log their argument again as an input

Lines = list[tuple[int, str]]


class Voice(Enum):
    INPUT = auto()
    AIDER = auto()
    MODEL = auto()


class Block(Struct):
    voice: Voice
    line: int
    lines: list[str]


class Aider(TextReader):
    NAME = "aider"

    @classmethod
    def recognises(cls, head: list[str], name: str) -> bool:
        first = next((line.strip() for line in head if line.strip()), "")
        if HEADER.match(first) or PurePath(name).name == HISTORY:
            return True
        return any(line.startswith("> $ aider") for line in head) and any(map(INPUT.match, head))

    def read(self, lines: Iterator[tuple[int, str]], name: str) -> Iterator[Entry]:
        folder = str(PurePath(name).parent) if PurePath(name).name == HISTORY else None
        repeats: Counter[tuple[str, int, int]] = Counter()
        for header, run in _runs(lines):
            at, turn = _began(header), 0
            for entry in _entries(_blocks(run)):
                if not entry.text.strip():
                    continue
                turn += entry.authority is Authority.OPERATOR
                identity = None
                if header:
                    repeats[place := (header, turn, hash(entry.text))] += 1
                    identity = (header, turn, repeats[place], entry.text)
                yield replace(entry, identity=identity, conversation=header, at=at, folder=folder)


def _runs(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[str | None, Lines]]:
    header: str | None = None
    run: Lines = []
    for number, line in lines:
        if opening := HEADER.match(line.rstrip()):
            yield header, run
            header, run = opening[1], []
        else:
            run.append((number, line))
    yield header, run


def _began(header: str | None) -> datetime | None:
    with suppress(Unreadable):  # a header that was edited by hand must not cost the rest of the file
        return moment(header)
    return None


def _blocks(run: Lines) -> Iterator[Block]:
    """Each report stands alone: more may be appended after it, and a block that grew would be stored twice."""
    block, before = None, ""
    for (number, line), voice in zip(run, _voices([line for _, line in run]), strict=True):
        apart = (voice is Voice.INPUT and not before.strip()) or (
            voice is Voice.AIDER and bool(REPORT.match(line) or REPORT.match(before))
        )
        if voice and (block is None or block.voice is not voice or apart):
            yield from [block] if block else []
            block = Block(voice, number, [])
        if block:
            prefix = INPUT.match(line) if voice is Voice.INPUT else QUOTED.match(line) if voice is Voice.AIDER else None
            block.lines.append(line[prefix.end() if prefix else 0 :].rstrip())
        before = line
    yield from [block] if block else []


def _voices(lines: list[str]) -> Iterator[Voice | None]:
    """Whose each line is. A blank one is nobody's."""
    marked = next((line.endswith("  ") for line in lines if INPUT.match(line) or QUOTED.match(line)), False)
    # A version that counts tokens does so after every reply, which gives replies an end.
    counted = any(line.startswith("> Tokens: ") for line in lines)
    printed = _printed(lines)
    voice, said, code_ends, unclosed_until = Voice.AIDER, "", 0, 0
    unfinished = False  # of an output with several lines, only the first has a prefix and only the last its spaces
    for n, line in enumerate(lines):
        if not line.strip():
            unfinished &= marked or n in printed
            yield None
            continue
        replying, ended = voice is Voice.MODEL and bool(said), line.endswith("  ")
        adjoins = n > 0 and bool(lines[n - 1].strip())
        if n < code_ends:
            voice = Voice.MODEL
        elif INPUT.match(line) and (ended if marked else not replying or not (counted or _heading(line, said))):
            voice, unfinished = Voice.INPUT, False
        elif QUOTED.match(line) and (
            REPORT.match(line) or (marked and ended) or (not replying and (adjoins or not marked))
        ):
            voice, unfinished = Voice.AIDER, not ended and (marked or not REPORT.match(line))
        elif unfinished:
            unfinished = not ended or line.endswith("   ")
        else:
            voice = Voice.MODEL
            if n >= unclosed_until:
                stop, closed = _code_block(lines, n)
                code_ends, unclosed_until = stop if closed else 0, stop
        said = line if said or voice is not Voice.MODEL else ""
        yield voice


def _printed(lines: list[str]) -> set[int]:
    """The lines that lead up to Aider's asking what to do with a command's output."""
    found, asked = set(), False
    for n in reversed(range(len(lines))):
        if lines[n].startswith("> Add the output to the chat?"):
            asked = True
        elif REPORT.match(lines[n]) or INPUT.match(lines[n]):
            asked = False
        elif asked:
            found.add(n)
    return found


def _heading(line: str, said: str) -> bool:
    return bool(HEADING.match(line.rstrip())) or said.rstrip().endswith(":")


def _code_block(lines: list[str], start: int) -> tuple[int, bool]:
    """Where the code that opens on a line stops, and whether it was closed: a reply can be cut off."""
    fences = Fences()
    for n in range(start, len(lines)):
        if REPORT.match(lines[n]):
            return n, False
        fences.feed(lines[n])
        if not fences.open:
            return n + 1, True
    return len(lines), False


def _entries(blocks: Iterable[Block]) -> Iterator[Entry]:
    author, started, echo = Authority.OPERATOR, False, None
    for block in blocks:
        text = "\n".join(block.lines).strip()
        if block.voice is Voice.AIDER:
            if not started and SCRIPTED.search(block.lines[0]):
                author = Authority.EXTERNAL
            yield Entry(Output, Authority.TOOL, text, line=block.line)
            if answer := INSTRUCTIONS.match(text.rpartition("\n")[2]):
                yield Entry(Message, author, peel(answer[1])[1], line=block.line + text.count("\n"))
        elif block.voice is Voice.MODEL:
            kind, authority = (Message, Authority.ASSISTANT) if started else (Artifact, Authority.EXTERNAL)
            yield Entry(kind, authority, text, line=block.line)
            echo = None
            continue
        elif text in (echo, "<blank>"):
            echo = None
        elif text.startswith(BUILT) or ("\n" not in text and CONFIRMATION.search(text)):
            yield Entry(System, Authority.HARNESS, text, line=block.line)
        else:
            wrapped, words = peel(text)
            yield Entry(System, Authority.HARNESS, wrapped, line=block.line)
            yield Entry(Message, author, words, line=block.line)
            echo = text[command.end() :].strip() if (command := ECHOING.match(text)) else None
        started = True
