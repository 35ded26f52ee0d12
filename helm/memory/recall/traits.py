"""What a passage is like, whatever is asked. Worked out once, as it is stored."""

import re
from typing import NamedTuple

from helm.memory.sentences import is_question, sentences

_TIME = re.compile(
    r"\b(?:(?:yester|to|mon|tues|wednes|thurs|fri|satur|sun)day|tonight|tomorrow|ago|recently|since|(?:19|20)\d\d"
    r"|(?:last|next|this|past) (?:\w+ )?(?:week|weekend|month|year|night|morning|spring|summer|autumn|fall|winter)"
    r"|(?:day|week|month|year)s|january|february|march|april|june|july|august|(?:septem|octo|novem|decem)ber)\b"
)
_NAME_OR_NUMBER = re.compile(r" [a-z]+ [A-Z][a-z]{2}|\d")


class Traits(NamedTuple):
    asking: int = 0  # the percentage of it that is questions
    timely: bool = False  # it says when something is or was
    specific: bool = False  # it holds a name or a number


def traits_of(text: str) -> Traits:
    if "?" in text or "？" in text:
        asked = sum(span.stop - span.start for span in sentences(text) if is_question(span.of(text)))
        asking = -(-100 * asked // len(text))
    else:
        asking = 100 * is_question(text)
    return Traits(asking, bool(_TIME.search(text.lower())), bool(_NAME_OR_NUMBER.search(text)))
