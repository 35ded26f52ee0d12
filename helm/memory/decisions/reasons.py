"""The reason and the rejected alternatives that a ruling names, cut from its own words."""

import re

_BECAUSE = re.compile(
    r"\b(?:because|'?cause|cuz|since(?! (?:\d|last|then|\w+day))|given that|so that|otherwise|the reason is|reason:)[ ,]+(.{4,})",
    re.IGNORECASE | re.DOTALL,
)
_THING = r"((?:(?! (?:because|since|so|as|for|and|but|from|which|when|to)\b)(?![.,;:!?] )[^\n(—]){2,80}?)(?=[.,;:!?]?(?:$|\n)|[.,;:!?] | (?:because|since|so|as|for|and|but|from|which|when|to)\b| ?[(—])"  # noqa: E501
_REJECTED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:instead of|rather than|in place of|as opposed to|ruled out|ruling out|decided against|rejected|passed on) {_THING}",
        rf"(?:,| and| but) not (?!yet|now|sure|that|just){_THING}",
        rf"\b(?:pick(?:ed|ing)?|cho(?:o?se|osing)|go(?:ing)? with|went with|prefer)\b.{{1,60}}? over {_THING}",
        rf"\b(?:switch|mov|migrat)\w* (?:[\w'’-]+ ){{0,4}}?(?:away )?(?:from|off) {_THING}",
        rf"\b(?:considered|tried|weighed|(?:looked|thought) (?:\w+ )?(?:at|into|about)) {_THING}(?=,? (?:and (?:ruled|dropped|rejected)|but)\b)",
        r"^(?:and |but |so )?([\w .+#'’-]{2,40}?) (?:is|are) (?:out|off the table|ruled out)\b(?! of)",
    )
]


def reason_in(text: str) -> str | None:
    found = _BECAUSE.search(text[:2000])
    return found[1].strip().rstrip(".") if found else None


def rejected_in(text: str) -> tuple[str, ...]:
    found = (match[1].strip() for pattern in _REJECTED for match in pattern.finditer(text[:2000]))
    return tuple(dict.fromkeys(thing for thing in found if thing.lower() not in ("it", "that", "this", "them")))
