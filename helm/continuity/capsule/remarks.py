"""A message cut into remarks: its sentences, list items and table rows, without their Markdown."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from helm.memory.sentences import Span, sentences
from helm.memory.statements.extractor import prose_of
from helm.prose import one_line

LONGEST = 360  # characters of one remark
LONGEST_CODE = 110  # a command is an exact value; a listing is not
MOST_ERRORS = 3  # lines of one paste

_MARKER = re.compile(r"(?:#{1,6} |> ?|[-*+•] (?:\[[ x]\] )?|(?:\*\*)?\d{1,2}[.)] )+")
_ITEM = re.compile(r"([ \t]*)(?:[-*+•]|\d{1,2}[.)]) ")
_HEADING = re.compile(r"#{1,6} |\*\*[^*]+\*\*:?$")
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\s]{1,500}\)")
_DECORATION = re.compile(r"\*\*|[\ufe0f\u26a0\u2728\U0001f300-\U0001faff]")
_CHEER = re.compile(
    r"(?:(?:perfect|done|found it|interesting|honestly|(?:good|great) (?:question|point|observation|news|idea)"
    r"|great|excellent|awesome|good|nice|ok(?:ay)?|alright|ah+|oh|hm+|aha|got it|i see|sure)(?:[!.,]+| [—–-])\s*)+",
    re.I,
)
_LEANS = re.compile(r"(?:that|this|these|those|it|they|so|but|which|instead|otherwise|both)\b(?<!so,)", re.I)
_ERROR = re.compile(r"\b(?:FAIL(?:ED)?|fatal|panic|\w*(?:Error|Exception)|error|should (?:not )?have|expected)\b", re.I)
_LONG_PATH = re.compile(r"(?<![\w.~/:])(?:/[\w.@-]{1,80}){3,20}(?=/[^/\s]+/[^/\s])")
_QUOTED_WORD = re.compile(r"`([^`]+)`")
_RULE = re.compile(r"[\s|:-]*")


class Remark(NamedTuple):
    span: Span
    text: str
    lead: int | None = None  # the earlier remark without which it makes no sense
    depth: int = 0  # in lists
    pasted: bool = False
    stressed: bool = False  # its author put some of it in bold


def remarks_in(text: str, typed: bool) -> list[Remark]:
    """`typed` is a human's message, in which whatever is not prose was pasted."""
    own = set(prose_of(text)) if typed else None
    found: list[Remark] = []
    leads: dict[int, int] = {}  # by indentation, the remark that introduces a list there
    header: list[str] = []
    errors = 0
    for span in sentences(text):
        raw, start = span.of(text), text.rfind("\n", 0, span.start) + 1
        opens, last = not text[start : span.start].strip(), len(found) - 1 if found else None
        if own is not None and span not in own:
            for line in _errors_in(raw):
                if (errors := errors + 1) <= MOST_ERRORS:
                    found.append(Remark(span, f"(pasted) {one_line(line, 180)}", pasted=True))
        elif raw.startswith("```"):
            if code := _command_in(raw):
                found.append(Remark(span, f"`{code}`", last))
        elif text.startswith("|", start):
            cells = [_plain(cell) for cell in text[start:].partition("\n")[0].strip("| \r").split("|")] if opens else []
            if not _RULE.fullmatch("".join(cells)):
                found += [Remark(span, _row(header, cells), depth=1)] if header else []
                header = header or cells
        elif words := _plain(raw):
            item, header = _ITEM.match(text, start), []
            if opens and not item:
                leads = {}
            depth = len(item[1]) if item else -1
            leads = {indent: lead for indent, lead in leads.items() if indent < depth}
            lead = last if _LEANS.match(words) or (item and not opens) else leads[max(leads)] if leads else None
            if (titles := bool(opens and _HEADING.match(raw))) or words.endswith(":"):
                leads[depth] = len(found)
            words = f"{words.rstrip(':.')}:" if titles else words
            found.append(Remark(span, one_line(words, LONGEST), lead, bool(item) + (depth > 0), False, "**" in raw))
    return found


def _plain(text: str) -> str:
    text = text.strip()
    text = _DECORATION.sub("", _LINK.sub(r"\1", text[marker.end() :] if (marker := _MARKER.match(text)) else text))
    text = _QUOTED_WORD.sub(lambda code: code[0] if " " in code[1] else code[1], _LONG_PATH.sub("…", text))
    if cheer := _CHEER.match(text := text.strip()):
        text = text[cheer.end() : cheer.end() + 1].upper() + text[cheer.end() + 1 :]
    return text if any(map(str.isalnum, text)) else text.replace("✅", "yes").replace("❌", "no").strip("-—_* ")


def _row(header: list[str], cells: list[str]) -> str:
    named = [f"{name} {cell}" if len(cell) < 12 else cell for name, cell in zip(header[1:], cells[1:], strict=False)]
    return one_line(f"{cells[0]}: {', '.join(named)}", LONGEST)


def _command_in(fence: str) -> str:
    lines = [line.strip() for line in fence.splitlines()[1:] if not line.strip().startswith(("```", "#", "//"))]
    code = re.sub(r"(?<=[\w)])\n(?=\w)", "; ", "\n".join(filter(None, lines)))
    return " ".join(code.split()) if len(code) <= LONGEST_CODE else ""


def _errors_in(pasted: str) -> Iterator[str]:
    return (line.strip("-= \t") for line in pasted.splitlines() if _ERROR.search(line[:400]))
