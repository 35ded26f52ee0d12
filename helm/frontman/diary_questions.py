"""Which questions are for the calendar. The whole of one must fit, so "what's on TV tonight?" is not."""

import re
from datetime import datetime
from typing import NamedTuple

from helm.memory.dates.finding import When, find_times

LONGEST = 200  # characters

_DIARY = r"(?:my|the) (?:calendar|schedule|agenda|diary)"
_EVENT = r"(?:meeting|call|appointment|event|1:1|one[- ]on[- ]one|catch[- ]?up)s?"
_HAVE = r"(?:do i have|have i got|have i|did i have)"
_ON = rf"(?: (?:on|in) {_DIARY}| going on| on| planned| scheduled| booked| lined up| coming up| happening)"
_WITH = r"(?: with (?P<who>.+))?"
_POLITE = re.compile(
    r"^(?:(?:hey|hi|helm|ok|okay|so|and|please|(?:can|could) you|tell me|check) )+"
    r"|(?: (?:please|again|helm|then|at all))+$"
)
_TIME = re.compile(
    r"(?: (?:on|for|at|in|during|from|between|around|about|and|or|later|the|rest|of|all|this))* @(?:'s)?"
)
_LOOK = r"(?: look(?:ing)?)?(?: like)?"
_PURPOSE = r"(?: for \w+| for an? [\w ]+)?"
_FORMS = [
    ("free", rf"(?:(?:when )?am i|will i be) (?:still )?(?:free|busy|available|booked){_PURPOSE}"),
    ("free", rf"{_HAVE} (?:any |some |a )?(?:free )?(?:time|slots?|gaps?)(?: free)?{_PURPOSE}"),
    ("free", rf"is(?: my| {_DIARY})? (?:free|clear|busy|open)|how busy (?:am i|is(?: my)?)"),
    ("clash", rf"(?:(?:{_HAVE}|are there|is there) )?(?:any|a) (?:clash(?:es)?|overlaps?|(?:calendar|scheduling) conflicts?){_ON}?"),
    ("clash", r"am i double[- ]booked"),
    ("on", rf"what(?: else)? is{_ON}|what(?: else)? {_HAVE}{_ON}?|what am i (?:doing|up to)"),
    ("on", rf"(?:is there |{_HAVE} )?(?:anything|much)(?: else)?{_ON}|{_HAVE} (?:anything|(?:any )?plans)"),
    ("on", rf"(?:(?:what|how) (?:is|does)|(?:show|read)(?: me)?) (?:{_DIARY}|my day){_LOOK}"),
    ("on", r"(?:what|how) (?:does|is)(?: my)? look(?:ing)?(?: like)?"),
    ("on", rf"(?:what|which|how many) {_EVENT} (?:{_HAVE}|are there|are){_ON}?{_WITH}"),
    ("on", rf"(?:(?:{_HAVE}|are there|is there)(?: any| an?)?|any|(?:what are|list|show(?: me)?) my) {_EVENT}{_ON}?{_WITH}"),
    ("on", r"who am i (?:meeting|seeing)(?: with)?|am i (?:meeting|seeing)(?: with)? (?P<who>.+)"),
    ("next", rf"(?:when|what time|what|where|who) is (?:in )?(?:my|our|the) (?P<which>next |first |last )?{_EVENT}{_WITH}"),
    ("next", rf"what is next (?:on|in) {_DIARY}"),
    ("next", r"(?:when|what time) (?:am i|do i|will i|are we)(?: next)? (?:meet(?:ing)?|see(?:ing)?)(?: with)? (?P<who>.+?)(?: next)?"),
    ("named", r"(?:when|what time|where) is (?:my |our |the )?(?:next )?(?P<who>.+)"),
]  # fmt: skip


class Asked(NamedTuple):
    form: str  # one of _FORMS
    times: list[When]
    who: str  # a person, or words of a title
    last: bool


def asked_of(text: str, now: datetime) -> Asked | None:
    if len(text) > LONGEST or "@" in text:
        return None
    past = re.search(r"\bdid i\b", text, re.IGNORECASE)
    times = find_times(text, now, "past" if past else "future")
    for when in reversed(times):
        text = f"{text[: when.span.start]} @{text[when.span.stop :]}"
    text = " ".join(re.sub(r"[?!.,]", " ", text.lower().replace("’", "'")).split())
    text = re.sub(r"\b(?:if|whether) i(?:'m| am)\b", "am i", re.sub(r"\b(?:if|whether) i have\b", "do i have", text))
    text = re.sub(r"\b(what|when|where|who|how)'?s\b", r"\1 is", _POLITE.sub("", text))
    # The "on" of "what's on Friday" belongs to the question, and that of "am I free on Friday" to the time.
    for rest in _TIME.sub("", f" {text}").strip(), re.sub(r"(?: for)? @", "", text):
        for form, pattern in _FORMS:
            if found := re.fullmatch(pattern, rest):
                parts = found.groupdict()
                timeless = form in ("next", "named", "clash") or re.search(
                    rf"{_DIARY}|my day|{_EVENT}|meeting|seeing", rest
                )
                if (times or timeless) and (form != "named" or not re.fullmatch("on|it|that", parts["who"])):
                    return Asked(form, times, parts.get("who") or "", parts.get("which") == "last ")
    return None
