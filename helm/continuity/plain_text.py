"""Knowtext as a file. What `written` gives, `read` takes back unchanged; it also takes what people and editors save."""

import codecs
import re
from collections.abc import Mapping, Sequence

from helm.continuity.knowtext import FIELDS, Knowtext, trimmed
from helm.errors import BadInput

LARGEST = 2_000_000  # bytes
TITLE = "# Knowtext"

_NAMED = {name.lower().replace(" ", ""): name for name in FIELDS}
_NAMES = "|".join(name.replace(" ", r"[\s_-]*") for name in FIELDS)
_DRESS = r"[\s#*_=\[\]-]*"
_HEADING = re.compile(rf"(?!\s*[-*]\s){_DRESS}(?:\d[.)]{_DRESS})?({_NAMES}){_DRESS}(?::{_DRESS})?", re.I | re.A)
_RUN_IN = re.compile(rf"(?:\d[.)] )?[*_]*({_NAMES})[*_]*\s*(?::|—|–)[*_]*\s*(\S.*)", re.I)
_RULE = re.compile(r"\s*(?:[-=]{3,}|```\w*)?")
_TITLE = re.compile(rf"{_DRESS}knowtext\b.*", re.I)


def written(fields: Knowtext) -> str:
    parts = [TITLE]
    for field, entries in fields.items():
        lines = [f"\\{line}" if _heading(line.lstrip("\\")) else line for line in trimmed(e.text for e in entries)]
        parts.append("\n".join([f"## {field}", *lines]))
    return "\n\n".join(parts) + "\n"


def read(data: bytes) -> Mapping[str, Sequence[str]]:
    """The fields that the file has. Nothing in it is dropped unsaid, apart from a title."""
    lines = [line.rstrip() for line in re.split(r"\r\n|\r|\n", _decoded(data))]
    while lines and not lines[-1]:
        lines.pop()
    if lines and lines[-1] == "```" and next(filter(None, lines)).startswith("```"):  # as copied from a chat
        lines.pop()
    run_in = not any(map(_heading, lines))  # "Identity: ..." is a heading only in a file that has no others
    fields: dict[str, list[str]] = {}
    body: list[str] | None = None
    stray, underlined = None, 0
    for number, line in enumerate(lines, 1):
        if found := _RUN_IN.fullmatch(line) if run_in else _heading(line):
            if (field := _NAMED[re.sub(r"[\s_-]", "", found[1].casefold())]) in fields:
                raise BadInput(f"Line {number} is a second heading for {field}; join the two, or begin it with \\.")
            body = fields[field] = list(found.groups()[1:])
            underlined = 0 if line.startswith("#") else number + 1
        elif body is None:
            stray = stray or (None if _RULE.fullmatch(line) or _TITLE.fullmatch(line) else number)
        elif not (number == underlined and re.fullmatch(r"[-=]{3,}", line)):
            body.append(line[1:] if line.startswith("\\") and _heading(line.lstrip("\\")) else line)
    if not fields:
        raise BadInput(f"It has no Knowtext heading; each field begins with a line such as “## {FIELDS[0]}”.")
    if stray:
        raise BadInput(f"Line {stray} is under no heading; move it under one of {', '.join(FIELDS)}.")
    return {field: trimmed(body) for field, body in fields.items()}


def _heading(line: str) -> re.Match[str] | None:
    return _HEADING.fullmatch(line.replace("\xa0", " ").replace("\ufeff", "")) if len(line) < 120 else None


def _decoded(data: bytes) -> str:
    if len(data) > LARGEST:
        raise BadInput(f"It is over {LARGEST // 1_000_000} MB, which is too large for a Knowtext.")
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        text = data.decode(encoding)
        if "\0" not in text:
            return text
    except UnicodeDecodeError:
        pass
    raise BadInput("It is not text in the UTF-8 encoding; save it as plain UTF-8 text.")
