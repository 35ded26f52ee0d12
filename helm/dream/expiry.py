"""When a statement stops being news: a plan once its date has passed, and a reading of the moment after a while."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from helm.memory.dates.vocabulary import MONTH, WEEKDAY
from helm.memory.statements.readings import Kind
from helm.prose import day

DAY = 86_400

_RECURS = re.compile(
    r"\b(?:birthday|b-?day|anniversary|born|every|each|annual(?:ly)?|yearly|monthly|weekly|daily|usually|always|never|year ends"
    r"|turns \d+|(?:morning|afternoon|evening)s|day nights|(?-i:[A-Z][\w'’]+ (?:Day|Night|Eve)) (?:is|falls)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun|week)days|an? (?:day|week|month|year) (?:on|at|in))\b",
    re.IGNORECASE,
)
# Such a date is when something begins to hold.
_OPENS = re.compile(
    r"\b(?:from|starting|beginning|effective|as of|as from|after|since)(?: on| in| the)* ", re.IGNORECASE
)
_CLOSES = re.compile(r"\b(?:until|till|through)\b|\bfrom\b.{1,30}\bto\b", re.IGNORECASE)
_AHEAD = re.compile(
    r"['’]ll\b|\b(?:will|going to|gonna|about to|plan(?:s|ning)? to|needs? to|ha(?:ve|s) to|due)\b", re.IGNORECASE
)
_BEHIND = re.compile(r"\b(?:was|were|had|did|went|ago|last|yesterday)\b", re.IGNORECASE)
_REPORTS = re.compile(r"\W*(?:(?:I|we) )?(?:just )?\w{2,}[^e\W]ed\b", re.IGNORECASE)
_PRESENT = re.compile(r"\b(?:I['’]?m|we['’]re|am|is|are) (?:\w+ing|in|at|on|off|away|out|closed)\b", re.IGNORECASE)
_NAMES_A_DAY = re.compile(
    rf"(?<!mid)(?:day|night)|morrow|tmr|this|week|month|year|quarter|eo[dwmqy]|christmas|easter|\b(?:{MONTH}|{WEEKDAY})\b"
    r"|\d(?:st|nd|rd|th)\b|\d/\d|\d{4}",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(
    r"\b(?:if|when(?:ever)?|once|unless|until|whether|while|should|would|will|must|sure|ensure|verify|check|always|usually|often)\b",
    re.IGNORECASE,
)

_IS = r"(?: is| are|['’]s| isn['’]t| aren['’]t)(?: (?:still|now|all|currently|not|back))*"
_SUM = r"(?:[$€£¥₹] ?\d|\d[\d,.]*k? ?(?:dollars|euros?|pounds|quid|usd|eur|gbp)\b)"


class _Volatile(NamedTuple):
    pattern: str
    days: int
    reason: str


_VOLATILE = (
    _Volatile(
        rf"\b(?:it|weather){_IS} (?:\w+ )?(?:raining|snowing|pouring|sunny|foggy|-?\d+ ?(?:°|degrees))"
        rf"|{_IS} .{{1,20}} outside\W*$|\bforecast (?:is|says)\b.*\b(?:rain|snow|sun|storm)",
        2,
        "the weather on {}",
    ),
    _Volatile(
        rf"\b(?:build|ci|pipeline|tests?|suite|checks|(?:main|master)(?={_IS}| branch)|deploy(?:ment)?|pr|lint)(?: \S+){{0,3}}?{_IS} "
        r"(?:red|green|failing|passing|broken|pending|stuck)\b"
        rf"|\b(?:server|site|service|api|staging|prod(?:uction)?|database|internet|wi-?fi|vpn){_IS} (?:down|offline|unreachable)\b(?! to)"
        r"|^\W*all (?:\S+ ){0,3}tests (?:now |still )?pass(?:ing)?\b",
        7,
        "a status on {}",
    ),
    _Volatile(
        rf"\b(?:balance|savings|portfolio|overdraft)\b.{{0,30}}(?:{_IS}|stands at) (?:\w+ ){{0,2}}(?:{_SUM}|\d)"
        rf"|(?:\bha(?:ve|s)|['’]ve got|\bthere is|\bthere['’]s) (?:\w+ )?{_SUM}.{{0,25}}\b(?:account|savings|bank|left)\b"
        rf"|{_IS} trading at\b|\b(?:exchange rate|(?:share|stock) price){_IS}\b.*\d|{_IS} (?:at )?\d+ ?% full\b",
        30,
        "a figure from {}",
    ),
    _Volatile(r"\b(?:right now|at the moment|at the minute)\b", 30, "as things stood on {}"),
    _Volatile(rf"\b(?:currently|at present|for the time being)\b|{_IS} temporarily\b", 90, "as things stood on {}"),
)


class Date(NamedTuple):
    start: int
    stop: int
    phrase: str


class Expiry(NamedTuple):
    due: int  # Unix time
    reason: str


def expiry_of(text: str, kind: Kind, said: int, dates: Sequence[Date]) -> Expiry | None:
    if kind is Kind.PREFERENCE or _RECURS.search(text):
        return None
    if ahead := [date for date in dates if _is_ahead(date, text, kind, said)]:
        if any(_opens(date, text) for date in ahead) and not _CLOSES.search(text):
            return None
        last = max(max(date.start, date.stop - 1) for date in ahead)
        return Expiry(last + 1, f"its date, {_day(last)}, has passed")
    if kind in (Kind.FACT, Kind.ASSUMPTION, Kind.COMPLETED, Kind.FAILED_APPROACH):
        for pattern, days, reason in _VOLATILE:
            if (found := re.search(pattern, text, re.IGNORECASE)) and not _SUPPOSES.search(text, 0, found.end()):
                return Expiry(said + days * DAY, reason.format(_day(said)))
    return None


def _is_ahead(date: Date, text: str, kind: Kind, said: int) -> bool:
    """Words such as "today" lie on both sides of the moment of speaking, so the verb has to say which."""
    if date.stop <= said or _BEHIND.search(text):
        return False
    intended = kind in (Kind.OBJECTIVE, Kind.COMMITMENT) or bool(_AHEAD.search(text))
    if not _NAMES_A_DAY.search(date.phrase):  # "the shop opens at 8" holds on any day
        return intended and not _REPORTS.match(text)
    return date.start > said or ((intended or bool(_PRESENT.search(text))) and not _REPORTS.match(text))


def _opens(date: Date, text: str) -> bool:
    start = text.find(date.phrase)
    return any(word.start() <= start <= word.end() for word in _OPENS.finditer(text))


def _day(moment: int) -> str:
    return day(datetime.fromtimestamp(moment, UTC))
