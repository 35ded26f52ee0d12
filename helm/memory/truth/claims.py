"""A statement taken apart into what it is about and the values that it gives."""

import re
from functools import lru_cache
from typing import NamedTuple

from helm.memory.entities.lexicon import is_ordinary
from helm.memory.terms import FUNCTION_WORDS, stem, stems_of

_NUMBER = (
    r"(?:\d[\d,.]*\d|\d|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty|forty|fifty)"
)
_VALUES = re.compile(
    rf"""(?P<money>[$€£¥₹][ ]?{_NUMBER}k?|\b{_NUMBER}[ ]?(?:dollars|euros?|pounds|quid|bucks)\b)
    | (?P<address>\S+@\S+\w|\b\d{{1,3}}(?:\.\d{{1,3}}){{3}}\b) | (?P<phone>\+?\b\d{{3,5}}(?:[ -]\d{{3,6}}){{1,2}}\b)
    | (?P<time>\b\d\d?:\d\d(?:[ ]?[ap]m)?\b|\b\d\d?[ ]?[ap]m\b|\bnoon\b) | (?P<day>\b(?:mon|tues|wednes|thurs|fri|satur|sun)day(?=s?\b))
    | (?P<date>\b(?:\d\d?(?:st|nd|rd|th)?[ ](?:of[ ])?)?(?:january|february|(?-i:March|May)|april|june|july|august|september|october
        |november|december)(?:[ ]\d\d?(?:st|nd|rd|th)?)?\b|\b\d\d?(?:st|nd|rd|th)\b)
    | (?P<label>\b(?:room|invoice|order|flat|unit|ticket|issue|gate|port|plot|migration|pr)[ ]\#?\d+\b(?=[ ]\w))
    | (?P<number>(?<![\w-])v?{_NUMBER}(?:[a-z]{{1,2}}\b|%|\b))""",
    re.IGNORECASE | re.VERBOSE,
)
_CHANGE = re.compile(
    r"""\b(?:now|actually|correction|sorry|meant|scratch|instead|(?<!\ba[ ])new|(?<=have[ ]a[ ])new|update[d:]?|mistake|wrong
    |(?:from|starting)[ ](?:now|here|this|next|to\w+)|going[ ]forward|as[ ]of|no[ ]more|these[ ]days|any[ ]?more|no[ ]longer
    |(?:mov|chang|switch|rais|lower|bump|dropp|push|reschedul|postpon|renam|rebrand|upgrad|downgrad|migrat|increas|reduc
       |replac|upp|shift|extend|slipp|swapp|revis|reassign)(?:e[sd]?|ing)?
    |cut|(?:went|gone|going|goes|is|are|['’]s|['’]re)[ ](?:up|down)|(?:up|down)[ ]to|took[ ]over|taken[ ]over|make[ ]that)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_CORRECTS = re.compile(
    r"^\W*(?:sorry|oops|wait|no(?=,)|actually|correction|scratch that|my bad|make that|I meant?)\b", re.IGNORECASE
)
_ADDS = re.compile(r"\b(?:also|too|as well|another|second|other|extra|additional|plus|still)\b", re.IGNORECASE)
_ENDS = re.compile(
    r"\b(?:no longer|any ?more|stopped|quit|gave up|given up|cancell?ed|sold|left|ditched|closed|no more)\b",
    re.IGNORECASE,
)
_FORMER = re.compile(
    r"(?:, not|\bfrom(?=.{1,30} to )|instead of|rather than|\boff) (?:on |at |in |the |a )?([^,.;—]+?)(?= to |[,;—]|\.?$|\. )",
    re.IGNORECASE,
)
_EVENT = re.compile(
    r"\b(?:was|were|had|paid|spent|bought|ran|went|got|took|made|sent|saw|met|did|yesterday|today|last \w+|(?<!is )\w{3,}ed)\b"
)
_NAME = re.compile(r"\b[A-ZÀ-Þ][^\W_]+")
_ROLE = re.compile(r"\b(?:my|our) (?:new )?([a-z]+)", re.IGNORECASE)
# Attributes that have one value at a time and whose value is a name: the ways of stating one, and of changing it.
PLACED = {
    "home": r"(?:liv(?:es?|ing)|based|settled|relocated|mov(?:ed|ing))(?: \w+)?? (?:in|to|on|at)",
    "work": r"work(?:s|ing)?(?: \w+){0,3}? (?:at|for)|(?:job|started)(?: \w+)?? at|joined",
    "host": r"(?:runs?|running|hosted|is|are|lives?)(?: \w+)?? (?:on|with)(?: \w+ \w+ at)?|(?:mov|migrat|switch)ed(?: \S+){0,5}? to|uses?|using",
}
_PLACING = {name: re.compile(rf"\b(?:{how}) (?:the )?((?:[A-ZÀ-Þ][\w-]+ ?)+)") for name, how in PLACED.items()}
_EMPTY = stems_of(
    "go went gone up down get got make take put not no one per only ok oh turn out back over use said wrong oops wait btw finally"
)


class Claim(NamedTuple):
    values: dict[str, set[str]]  # by sort: money, day, number and so on, and the named attributes
    names: set[str]
    roles: set[str]  # "my sister", "our van"
    about: set[str]  # the stems that are neither values, names nor words of change
    former: set[str]  # what it says is no longer the value
    changes: bool
    event: bool
    adds: bool
    ends: bool
    corrects: bool
    text: str


@lru_cache(256)
def claim_of(text: str) -> Claim:
    former = {token for given in _FORMER.findall(text) for token in tokens_of(given)}
    values: dict[str, set[str]] = {}
    for value in _VALUES.finditer(text):
        if value[0].lower() not in former:
            values.setdefault(value.lastgroup or "", set()).add(value[0].lower())
    bare = _CHANGE.sub(" ", _VALUES.sub(" ", text))
    written = [(name[0].lower(), name.start() == 0) for name in _NAME.finditer(_VALUES.sub(" ", text))]
    names = {stem(word) for word, first in written if word not in FUNCTION_WORDS and not (first and is_ordinary(word))}
    for attribute, pattern in _PLACING.items():
        if (placed := pattern.search(text)) and (place := stems_of(placed[1]) & names - former):
            values[attribute] = place
    names |= values.pop("label", set())  # Room 101 is a subject, and no value of one
    roles = {stem(role.lower()) for role in _ROLE.findall(text)}
    changes = bool(_CHANGE.search(text)) and not _ADDS.search(text)
    return Claim(
        values,
        names,
        roles,
        stems_of(bare) - names - _EMPTY - {"s"},
        former,
        changes,
        event=bool(_EVENT.search(text)),
        adds=bool(_ADDS.search(text)),
        ends=bool(_ENDS.search(text)),
        corrects=bool(_CORRECTS.match(text)),
        text=text,
    )


def tokens_of(text: str) -> set[str]:
    return {value[0].lower() for value in _VALUES.finditer(text)} | stems_of(_VALUES.sub(" ", text)) - {"s"}
