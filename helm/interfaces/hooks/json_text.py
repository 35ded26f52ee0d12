"""Adding to and removing from a JSON text, while every other character of it stays, comments included."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\r\n]*|/\*.*?\*/|\A\ufeff', re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    start: int
    value: int
    end: int


def parsed(text: str) -> Any:
    return json.loads(_bare(text), object_pairs_hook=_unambiguous)


def with_member(text: str, container: Keys, key: str | None, value: object) -> str:
    """It goes first, so that no comment is parted from its line. A list's member has no key."""
    bare = _bare(text)
    inside = _opening(bare, container) + 1
    step = found[0] if (found := _INDENT.search(bare)) else "  "
    margin = ("\r\n" if "\r\n" in text else "\n") + step * len(container)
    member = ("" if key is None else f"{json.dumps(key)}: ") + json.dumps(value, indent=step, ensure_ascii=False)
    ending = "," if _members(bare, inside - 1) else margin if text[inside] in "]}" else ""
    return text[:inside] + f"\n{member}".replace("\n", margin + step) + ending + text[inside:]


def without_member(text: str, keys: Keys) -> str:
    bare = _bare(text)
    opening = _opening(bare, keys[:-1])
    members = _members(bare, opening)
    start, _, end = members[keys[-1]]
    if len(members) == 1:
        closing = len(bare) - len(bare[end:].lstrip())
        left = text[opening + 1 : start].rstrip(" \t") + text[end:closing]
        return text[: opening + 1] + (left if left.strip() else "") + text[closing:]
    comma = bare.index(",", end) if bare[end:].lstrip().startswith(",") else bare.rindex(",", 0, start)
    if not bare[len(text[:start].rstrip()) - 1].isspace():  # a comment before it needs its line's end
        start = len(text[:start].rstrip())
    if comma < start:
        return text[:comma] + text[comma + 1 : start] + text[end:]
    return text[:start] + text[end:comma] + text[comma + 1 :]


def _bare(text: str) -> str:
    """With spaces in place of comments."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or " " * len(found[0]), text)


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return members


def _opening(bare: str, keys: Keys) -> int:
    place = _next(bare, 0)
    for key in keys:
        place = _members(bare, place)[key].value
    return place


def _members(bare: str, opening: int) -> dict[str | int, _Member]:
    members, end = dict[str | int, _Member](), opening + 1
    while bare[start := _next(bare, end)] not in "]}":
        key, end = _DECODER.raw_decode(bare, start) if bare[opening] == "{" else (len(members), start)
        end = _DECODER.raw_decode(bare, value := _next(bare, end))[1]
        members[key] = _Member(start, value, end)
    return members


def _next(bare: str, place: int) -> int:
    return found.end() if (found := _BETWEEN.match(bare, place)) else place
