"""Seeded damage to JSON values and to bytes."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from random import Random
from typing import Any

# Stand-ins for what json.dumps cannot write.
_RAW = {
    "@deep-list": "[" * 900 + "]" * 900,
    "@deep-object": '{"a":' * 400 + "1" + "}" * 400,
    "@too-deep": "[" * 20_000 + "]" * 20_000,
    "@digits": "9" * 5000,
    "@overflow": "1e999",
}
DATES = (
    *("0001-01-01T00:00:00+23:59", "0001-01-02T00:00:00Z", "0001-01-01", "9999-12-31T23:59:59-23:59", "9999-12-31"),
    *("9999-12-30T00:00:00Z", "1969-12-31T23:59:59Z", "0999-01-01", "2026-02-30", "2026-01-01T00:00:00+00:00:01.5"),
    *("in 99999999999 days", "every 0 minutes", "February 30", "at 25:61", "in 7973 years", "0 0 30 2 *"),
)
TEXTS = (
    *("", " ", "\0", "a\0b", "\ud800", "a\udfffb", "a\r\nb", "\x1b[2J", "\u202e\u0130ß😀", "²", "-1", "9" * 30, "nan"),
    *("'\"%_*\\", '" OR (', "<b>{{x}}", "/", "/a\0b", "/" + "a" * 300, "~nobody-at-all/a", "a" * 5000),
)
RUNS = tuple(unit * (30_000 // len(unit)) for unit in ("a", " ", "\n", "<a>", "`", "[", "1.", "Ab ", "<helm-context>"))
NUMBERS = (0, -1, 0.5, 2**31, 2**63, -(2**63) - 1, 10**400, 1e308, 1e-320, float("nan"), 253402214400000, -62135510400)
SHAPES = (None, None, True, False, [], {}, [None], [[]], [{}], {"a": None}, {"\ud800": 1}, ["\ud800"], [1, "a"], *_RAW)
_SPLICES = (b"\0", b"\xff", b"\xed\xa0\x80", b"\\ud800", b"\r", b"\n", b'"', b"{", b"]", b"\xef\xbb\xbf", b"\n```\n")
_LINK = re.compile(r"parent|current|leaf", re.IGNORECASE)
_ID = re.compile(r"(?:uu)?id")
_TIME = re.compile(r"time|_at$|^(?:at|when|since|until|as_of|on)$", re.IGNORECASE)


def odd_text(random: Random) -> str:
    return random.choice(random.choices((TEXTS, DATES, RUNS), (8, 2, 1))[0])


def odd_value(random: Random, name: object, old: object) -> object:
    """More often than not of the type that was there, which gets further in."""
    if _TIME.search(str(name)) and random.random() < 0.6:
        return random.choice((*DATES, *NUMBERS))
    if isinstance(old, str) and random.random() < 0.6:
        return random.choice(("", "", old + " ")) + odd_text(random)
    if isinstance(old, int | float) and random.random() < 0.6:
        return random.choice(NUMBERS)
    return deepcopy(random.choice((*SHAPES, *SHAPES, *NUMBERS, *TEXTS)))


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def restructure(random: Random, value: Any) -> list[str]:
    """Change a list or an object in place, and say how."""
    told = []
    for _ in range(random.choice((1, 1, 2, 3))):
        if not (places := list(_places(value))):
            break
        (holder, key), how = random.choice(places), random.random()
        ids = [each[name] for each, name in places if _ID.fullmatch(str(name))]
        links = [place for place in places if _LINK.search(str(place[1]))]
        if how < 0.1 and ids and links:  # which makes cycles
            holder, key = random.choice(links)
            holder[key] = deepcopy(random.choice(ids))
        elif how < 0.25:
            del holder[key]
            told.append(f"no {key!a}")
            continue
        elif how < 0.32:
            holder[key] = [holder[key]]
        elif how < 0.36 and isinstance(holder, dict):
            holder[odd_text(random)] = deepcopy(holder[key])
        else:
            holder[key] = odd_value(random, key, holder[key])
        told.append(f"{key!a:.30}={holder[key]!a:.50}")
    return told


def encoded(value: object) -> bytes:
    text = json.dumps(value)
    for name, raw in _RAW.items():
        text = text.replace(f'"{name}"', raw)
    return text.encode()


def corrupt(random: Random, data: bytes) -> bytes:
    for _ in range(random.choice((1, 1, 2, 5))):
        at, length = random.randrange(len(data) + 1), random.choice((1, 2, 8, 200))
        before, after = data[:at], data[at:]
        data = random.choice(
            (
                before,
                before + after[length:],
                before + after[:length] + after,
                before + random.choice(_SPLICES) + after,
                before + odd_text(random).encode(errors="surrogatepass") + after,
                before + random.randbytes(1) + after[1:],
                before + random.randbytes(length) + after[length:],
            )
        )
    return data
