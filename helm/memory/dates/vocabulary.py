"""The English words for numbers, months and weekdays."""

import re

_SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_WEEKDAYS = "mon tue wed thu fri sat sun"
NUMBERS = {
    **{word: n for n, word in enumerate(_SMALL.split(), 1)},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
    **{word: n for n, word in enumerate(_ORDINALS.split(), 1)},
    "thirtieth": 30,
}


def _either(words: str, first: int | None = None) -> str:
    return f"(?:{'|'.join(words.split()[:first])})"


HOUR_WORD = rf"{_either(_SMALL, 12)}\b"
NUMBER_WORD = rf"(?:{_either(_TENS)}(?:[ -]{_either(_SMALL, 9)})?|{_either(_SMALL)})\b"
ORDINAL = rf"(?:\d\d?(?:st|nd|rd|th)|(?:twenty|thirty)[ -]{_either(_ORDINALS, 9)}|{_either(_ORDINALS)}|thirtieth)\b"
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug"
    r"(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
WEEKDAY = r"(?:mon(?:day)?|tue(?:s|sday)?|wed(?:s|nesday)?|thu(?:r|rs|rsday)?|fri(?:day)?|sat(?:urday)?|sun(?:day)?)\b"
YEAR = r"(?:19|20)\d\d(?![\w:%]|[.,]\d)"

# What can follow a date. Any other word makes a bare number a count or a rank: "at 5 dollars", "the 3rd floor".
NO_NOUN = (
    r"(?=\s*(?:$|[!?;)\n–—]|[.,:](?!\d)|-\s)|\s+(?:to|on|at|in|for|and|or|but"
    r"|so|if|then|with|when|about|that|because|before|after|until|till|from|by"
    r"|around|between|i|we|you|he|she|they|it|the|is|was|will|would|works|please|instead|sharp|latest|now|not|as|too|though|remind"
    rf"|today|tonight|tomorrow|yesterday|this|next|last|morning|afternoon|evening|{WEEKDAY})\b)"
)


def pattern(source: str) -> re.Pattern[str]:
    """It never starts inside a word, a price, a version, a path or a longer number."""
    return re.compile(rf"(?<![\w$£€#@/+=])(?<!\w[.:])(?:{source})", re.IGNORECASE | re.ASCII)


def number(text: str) -> int:
    if digits := re.match(r"\d+", text):
        return int(digits[0])
    return sum(NUMBERS.get(word, 0) for word in re.split(r"[ -]", text.lower()))


def month_number(name: str) -> int:
    return _MONTHS.split().index(name[:3].lower()) + 1


def weekday_number(name: str) -> int:
    return _WEEKDAYS.split().index(name[:3].lower())
