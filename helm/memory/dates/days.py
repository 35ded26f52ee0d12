"""Phrases that name a day, a week, a month or a year. A rule returns None, or raises ValueError, for a lookalike."""

import re
from collections.abc import Callable
from datetime import date

from helm.memory.dates.holidays import HOLIDAY, holiday
from helm.memory.dates.periods import DAY, Days, Today, add_months, months_from, one_day, period_around, step_of
from helm.memory.dates.vocabulary import (
    MONTH,
    NO_NOUN,
    ORDINAL,
    WEEKDAY,
    YEAR,
    month_number,
    number,
    pattern,
    weekday_number,
)

Rule = Callable[[re.Match[str], Today], Days | None]
RULES: list[tuple[re.Pattern[str], Rule]] = []

_LEADS = re.compile(
    r"\b(?:on|by|in|for|until|till|since|before|after|from|to|through|during|between|and|of|due|every|around|early|mid|late)[ -]$",
    re.IGNORECASE,
)
_LEADS_FIRMLY = re.compile(r"\b(?:on|by|in|until|till|since|before|during|due|every)[ -]$", re.IGNORECASE)
_TO_MONTH = re.compile(rf"(?: ?[-–] ?| to | through )(?!may ){MONTH}", re.IGNORECASE)
_OF_YEAR = rf"(?:(?:\.? ?, ?|\.? of |\.? |[-/])(?P<year>{YEAR}|(?:next|last|this) year))?"
_ON_WEEKDAY = rf"(?:(?P<weekday>{WEEKDAY})\.?,? )?"
_NO_CLOCK = r"(?![\w%]|[:.,]\d| ?[ap]\.?m\b)"


def rule(source: str) -> Callable[[Rule], Rule]:
    def register(resolve: Rule) -> Rule:
        RULES.append((pattern(source), resolve))
        return resolve

    return register


def _led(found: re.Match[str], by: re.Pattern[str] = _LEADS) -> bool:
    return bool(by.search(found.string, max(0, found.start() - 9), found.start()))


@rule(r"(?:the )?day (?:after tomorrow|before yesterday)\b|(?:today|tomorrow|tomm?orr?ow|tmrw?|yesterday)\b")
def _near_day(found: re.Match[str], today: Today) -> Days:
    words = found[0].lower()
    step = 0 if words == "today" else -1 if "yester" in words else 1
    return one_day(today.date + step * (2 if " " in words else 1) * DAY)


@rule(r"eod\b|cob\b(?<!the cob)|(?<!at the )(?<!at )(?:the )?(?:end of (?:the )?day|close of (?:business|play))\b")
def _end_of_day(found: re.Match[str], today: Today) -> Days | None:
    return None if found[0].lower() == "the end of the day" and not _led(found) else one_day(today.date)


@rule(rf"(?:(?:this )?(?P<which>next|last|this|coming|past|previous|following) )?(?P<name>{WEEKDAY})")
def _weekday(found: re.Match[str], today: Today) -> Days | None:
    name, which = found["name"], (found["which"] or "").lower()
    if name.lower() in ("sat", "sun", "wed", "mon"):
        timed = re.match(r" (?:(?:at )?\d|morning|afternoon|evening|night)", found.string[found.end() :][:12])
        if not (
            which in ("next", "last")
            or _led(found, _LEADS_FIRMLY)
            or re.match(r" \d\d?(?:[:.]\d\d| ?[ap]m\b)", found.string[found.end() :][:8])
            or (name.istitle() and (timed or _led(found) or which))
        ):
            return None
    wanted, now = weekday_number(name), today.date
    ahead, behind = (wanted - now.weekday()) % 7, (now.weekday() - wanted) % 7
    if which in ("next", "following"):  # never tomorrow, which has its own word
        day = period_around(now, "week", 1).first + wanted * DAY
        return one_day(day + 7 * DAY if day == now + DAY else day)
    if step_of(which) < 0:
        return one_day(now - (behind + 7 if behind < (2 if which == "last" else 1) else behind) * DAY)
    if not ahead:
        away = now + (-7 if today.tense == "past" else 7) * DAY
        return one_day(now) if which == "this" else Days(away, away, or_today=not which)
    return one_day(now - behind * DAY if today.tense == "past" and which != "coming" else now + ahead * DAY)


@rule(
    r"(?:this )?(?P<which>next|last|this|coming|previous|current|(?<=this )past|the) (?:calendar )?(?P<unit>weekend|week|month|quarter|year)\b"
    r"(?: (?P<twice>after next|before last)\b)?(?! of\b)"
)
def _period(found: re.Match[str], today: Today) -> Days | None:
    which, unit = found["which"].lower(), found["unit"].lower()
    step = 2 * step_of(found["twice"].split()[1]) if found["twice"] else step_of(which)
    if unit == "weekend" and not found["twice"] and today.date.weekday() < 5:
        step = 0 if which == "coming" else -1 if not step and today.tense == "past" else step
    if (
        which == "the"
        and unit != "weekend"
        and not step
        and not found.string[: found.start()].lower().endswith((" of ", "later in ", "earlier in "))
    ):
        return None
    return period_around(today.date, unit, step)


@rule(r"eo[wmqy]\b|(?<=end of )(?:week|month|quarter|year)\b")
def _own_period(found: re.Match[str], today: Today) -> Days:
    word = found[0].lower()
    unit = {"w": "week", "m": "month", "q": "quarter", "y": "year"}[word.removeprefix("eo")[0]]
    days = period_around(today.date, unit)
    return end_of(days, today) if word.startswith("eo") else days


def end_of(days: Days, today: Today) -> Days:
    """A week's work ends on Friday, unless that has gone by."""
    friday = days.last - 2 * DAY
    return one_day(friday if days.last - days.first == 6 * DAY and not friday < today.date <= days.last else days.last)


@rule(rf"{_ON_WEEKDAY}(?:the )?(?P<day>{ORDINAL}|\d\d?)(?:(?: day)? of |[ /-]?)(?P<month>{MONTH}){_OF_YEAR}")
@rule(rf"{_ON_WEEKDAY}(?P<month>{MONTH})(?:\.? ?|[/-])(?:the )?(?P<day>{ORDINAL}|\d\d?{_NO_CLOCK}){_OF_YEAR}")
@rule(rf"(?P<weekday>)(?P<year>(?:19|20)\d\d)([ /-])(?P<month>{MONTH})\3(?P<day>\d\d?){_NO_CLOCK}")
def _day_of_month(found: re.Match[str], today: Today) -> Days | None:
    if found["month"].lower() in ("may", "march", "mar") and not (found["year"] or found["weekday"]):
        alone = re.compile(NO_NOUN, re.IGNORECASE).match(found.string, found.end())
        if not (alone or found["month"].istitle() or " of " in found[0]):  # "3 may fail", "march 5 miles"
            return None
    month, day = month_number(found["month"]), number(found["day"])
    return today.yearly(lambda year: one_day(date(year, month, day)), found["year"])


@rule(
    rf"(?:{WEEKDAY},? (?:the )?|the )(?P<day>{ORDINAL})(?:{NO_NOUN}|(?: day)?(?= of (?:this|next|last|the|every|each) month))"
)
def _ordinal_day(found: re.Match[str], today: Today) -> Days | None:
    if not found["day"][0].isdigit() and found[0].lower().startswith("the"):
        follows = found.string[found.end() :][:4].lower() == " of "
        if not (follows or re.search(r"\b(?:on|by|until) $", found.string[: found.start()][-7:], re.IGNORECASE)):
            return None
    day = number(found["day"])
    return today.choose(lambda step: one_day(add_months(today.date, step).replace(day=day)), range(-2, 3))


@rule(rf"(?P<weekday>{WEEKDAY}) (?P<day>{ORDINAL}|1[3-9]|2\d|3[01]){NO_NOUN}")
def _weekday_and_day(found: re.Match[str], today: Today) -> Days | None:
    days = _ordinal_day(found, today)
    return days if days and days.first.weekday() == weekday_number(found["weekday"]) else None


@rule(rf"(?P<first>{YEAR})(?: ?[-–] ?| to | and | through | until | till )(?P<last>{YEAR}){NO_NOUN}")
def _years(found: re.Match[str], today: Today) -> Days | None:
    first, last = int(found["first"]), int(found["last"])
    return months_from(first, 1, 12 * (last - first + 1)) if _led(found) and first < last else None


@rule(rf"(?:(?P<which>next|last|this) )?(?P<month>{MONTH}){_OF_YEAR}(?!['’]s|\w)")
def _month(found: re.Match[str], today: Today) -> Days | None:
    name = found["month"]
    if not (found["year"] or _TO_MONTH.match(found.string, found.end())):
        before = found.string[: found.start()][-8:].lower()
        firm = before.endswith(("in ", "until ", "since ", "during ", "end of ", "early ", "mid ", "mid-", "late "))
        if name.lower() in ("may", "march", "mar", "august", "dec") and not name.istitle():
            if not (firm or step_of(found["which"]) or before.endswith("by ")):
                return None
        elif name.lower() in ("jan", "april", "may", "june"):  # also people: "send it to April"
            if not (firm or found["which"] or before.endswith(("by ", "before ", "of ", "through ", "between "))):
                return None
        elif not (found["which"] or _led(found)):
            return None
    return today.yearly(lambda year: months_from(year, month_number(name)), found["year"], found["which"])


@rule(r"(?<!\w-)(?P<year>(?:19|20)\d\d)([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?=T\d|(?!\w|[./]\d))")
def _iso(found: re.Match[str], today: Today) -> Days:
    return one_day(date(int(found["year"]), int(found["month"]), int(found["day"])))


@rule(
    rf"(?<!\w-){_ON_WEEKDAY}(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?:(?P=mark)(?P<year>(?:19|20)?\d\d))?(?![\w/%]|[.:]\d)"
)
def _numeric(found: re.Match[str], today: Today) -> Days | None:
    a, b, year = int(found["a"]), int(found["b"]), found["year"]
    if found["mark"] != "/" and len(year or "") < 4:  # a version, a score, a range
        return None
    padded = len(found["a"]) == len(found["b"]) == 2
    if not (year or found["weekday"] or (a, b) != (24, 7)):
        return None
    dated = (padded or _led(found, _LEADS_FIRMLY)) and re.compile(NO_NOUN, re.IGNORECASE).match(
        found.string, found.end()
    )
    if not (year or found["weekday"] or dated):  # "3/4 of it"
        return None

    def reading(month: int, day: int) -> date:
        return today.yearly(lambda year: one_day(date(year, month, day)), year).first

    days = sorted({reading(month, day) for month, day in ((a, b), (b, a)) if 1 <= month <= 12})
    if found["weekday"]:
        days = [day for day in days if day.weekday() == weekday_number(found["weekday"])] or days
    return Days(days[0], days[0], other=days[1] if len(days) > 1 else None) if days else None


@rule(rf"q(?P<quarter>[1-4])\b{_OF_YEAR}")
def _quarter(found: re.Match[str], today: Today) -> Days | None:
    if not (found["year"] or (_led(found) and re.compile(NO_NOUN).match(found.string, found.end()))):  # "the Q3 report"
        return None
    return today.yearly(lambda year: months_from(year, 3 * int(found["quarter"]) - 2, 3), found["year"])


@rule(rf"(?<!\w-){YEAR}(?!-\d)")
def _year(found: re.Match[str], today: Today) -> Days | None:
    before = found.string[: found.start()][-8:].lower()
    named = before.endswith(("in ", "since ", "until ", "by ", "during ", "before ", "after ", "year ", "end of "))
    return (
        months_from(int(found[0]), 1, 12)
        if named and re.compile(NO_NOUN, re.IGNORECASE).match(found.string, found.end())
        else None
    )


@rule(rf"(?:(?P<which>next|last|this) )?(?P<name>{HOLIDAY})\b{_OF_YEAR}")
def _holiday(found: re.Match[str], today: Today) -> Days | None:
    if found.string[: found.start()][-4:].lower() == "the " and not re.compile(NO_NOUN).match(
        found.string, found.end()
    ):
        return None  # "the Christmas party"
    return today.yearly(lambda year: one_day(holiday(found["name"], year)), found["year"], found["which"])
