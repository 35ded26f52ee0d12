"""Small turns of phrase that every part of Helm shares."""

import re
from datetime import datetime

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub("", text)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def one_line(text: str, width: int = 160) -> str:
    line = " ".join(text[: 8 * width].split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def day(moment: datetime) -> str:
    local = moment.astimezone()
    return f"{local.day} {local:%b %Y}"


def abridged(text: str, most: int) -> str:
    """Its beginning and its end. Mask it first: a cut through a credential leaves a part that nothing recognises."""
    half = most // 2
    return (
        text if len(text) <= most else f"{text[:half]}\n[… {len(text) - most:,} characters not kept …]\n{text[-half:]}"
    )
