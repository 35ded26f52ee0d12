"""Telling a harness's text from the human's words in one `user` message.

A wrapper counts only at the start or the end of a block. People paste logs with the same markers in the middle.
"""

import re
from collections.abc import Collection

from helm.memory.echoes import HELM_TAG, part

__all__ = ["HELM_TAG", "inside", "peel"]

_OPENING = re.compile(r"\s*<([\w-]+)(?:\s[^<>]{0,500})?>")
_CLOSING = re.compile(r"</([\w-]+)>\Z")


def peel(text: str, tags: Collection[str] = ()) -> tuple[str, str]:
    """The harness's elements from around a block, and the words that remain."""
    echo, rest, _ = part(text)  # Helm's own marker counts anywhere, even when pasted
    wrapped, words = _peel(rest, tags)
    return f"{echo}\n{wrapped}".strip(), words


def _peel(text: str, tags: Collection[str]) -> tuple[str, str]:
    start, stop = 0, len(text.rstrip())
    while (opening := _OPENING.match(text, start)) and opening[1] in tags:
        end = text.find(closing := f"</{opening[1]}>", opening.end())
        if end < 0 and not text.startswith(("\n", "\r"), opening.end()):  # someone speaking of the tag
            break
        start = stop if end < 0 else end + len(closing)
    while start < stop and (last := _CLOSING.search(text, max(start, stop - 80), stop)) and last[1] in tags:
        if (begins := text.rfind(f"\n<{last[1]}", start, stop)) < 0:
            break
        stop = begins
        while stop > start and text[stop - 1].isspace():
            stop -= 1
    if start == 0 and not text[stop:].strip():
        return "", text
    return (text[:start] + text[stop:]).strip(), text[start:stop].strip()


def inside(text: str, tag: str) -> str:
    """The content of the first such element."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
