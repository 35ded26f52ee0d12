"""Putting together the pieces that stand side by side: "next Tuesday" "at 3", "the end of" "March"."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from helm.memory.dates.clock import Clock, Part, clocks, parts
from helm.memory.dates.days import RULES, end_of
from helm.memory.dates.lengths import Elapsed, Length, lengths
from helm.memory.dates.periods import DAY, Days, Today, nth_weekday, one_day, period_around
from helm.memory.dates.vocabulary import ORDINAL, WEEKDAY, number, weekday_number
from helm.memory.sentences import Span

_BESIDE = re.compile(r"\.?,? ?(?:(?:on|by|around|about|before|after|from|between|of|-) )?", re.IGNORECASE)
_THROUGH = re.compile(r" ?[-–~] ?| (?:to|through|thru|until|till) ", re.IGNORECASE)
_WEEKDAY = re.compile(WEEKDAY, re.IGNORECASE)
_ORDINAL = re.compile(rf"the ({ORDINAL})(?: day)?", re.IGNORECASE)
_WITHIN = re.compile(
    r"\b(?:(?:the )?(?P<edge>end|start|beginning|middle) of |(?P<third>early|mid|late|later|earlier)(?: in |[ -])"
    rf"|(?:the )?(?P<nth>first|second|third|fourth|last|1st|2nd|3rd|4th) (?P<unit>day|week|{WEEKDAY}) (?:of|in) "
    r"|(?P<week>(?:the )?week of )|(?:the )?(?<!a )(?P<next>day after|day before) |(?P<from>\d\d?)(?:st|nd|rd|th)?(?: ?[-–] ?| to | and ))$",
    re.IGNORECASE,
)
_TO_DAY = re.compile(r"(?: ?[-–] ?| (?:to|through) )(\d\d?)(?:st|nd|rd|th)?(?![\w:]| ?[ap]m)", re.IGNORECASE)


@dataclass(frozen=True)
class Phrase:
    span: Span
    days: Days | None = None
    clock: Clock | None = None
    until: Clock | None = None
    part: Part | None = None
    elapsed: Elapsed | None = None
    length: Length | None = None


def phrases(text: str, today: Today) -> list[Phrase]:
    found = _longest(_pieces(text, today))
    for join in (_nest, _count_from, _range, _beside):
        joined: list[Phrase] = []
        for phrase in found:
            both = None
            if joined and phrase.span.start - joined[-1].span.stop < 12:
                with suppress(ValueError, OverflowError):
                    both = join(joined[-1], phrase, text, today)
            if both:
                joined[-1] = replace(both, span=Span(joined[-1].span.start, phrase.span.stop))
            else:
                joined.append(phrase)
        found = [_narrow(phrase, text, today) for phrase in joined] if join is _nest else joined
    return found


def _pieces(text: str, today: Today) -> list[Phrase]:
    pieces = []
    for pattern, resolve in RULES:
        for found in pattern.finditer(text):
            try:
                if days := resolve(found, today):
                    pieces.append(Phrase(Span(*found.span()), days))
            except ValueError:  # 30 February holds its place, so that it is not read as February
                pieces.append(Phrase(Span(*found.span())))
    for span, value in lengths(text, today):
        if isinstance(value, Days):
            pieces.append(Phrase(span, value))
        else:
            pieces.append(Phrase(span, elapsed=value) if isinstance(value, Elapsed) else Phrase(span, length=value))
    pieces += [Phrase(span, clock=clock) for span, clock in clocks(text)]
    return pieces + [Phrase(span, part=part) for span, part in parts(text)]


def _longest(pieces: list[Phrase]) -> list[Phrase]:
    taken: set[int] = set()
    kept = []
    for piece in sorted(pieces, key=lambda p: (bool(p.clock and p.clock.weak), p.span.start - p.span.stop)):
        if taken.isdisjoint(range(*piece.span)):
            taken.update(range(*piece.span))
            kept.append(piece)
    return sorted(kept, key=lambda piece: piece.span)


def _gap(a: Phrase, b: Phrase, text: str) -> str:
    return text[a.span.stop : b.span.start].lower()


def _nest(a: Phrase, b: Phrase, text: str, today: Today) -> Phrase | None:
    """ "Tuesday next week", "the 3rd of next month", "end of day Friday"."""
    if not (a.days and b.days and _gap(a, b, text) in (" ", ", ", " (", " of ", " on ")):
        return None
    for day, period in ((a, b.days), (b, a.days)):
        words, size = day.span.of(text), (period.last - period.first).days + 1
        if _WEEKDAY.fullmatch(words) and size <= 7:
            if size == 1 and day is a and not b.span.of(text).lower().startswith("in "):
                return b
            return Phrase(a.span, one_day(period_around(period.first, "week").first + weekday_number(words) * DAY))
        if (nth := _ORDINAL.fullmatch(words)) and 28 <= size <= 31:
            return Phrase(a.span, one_day(period.first.replace(day=number(nth[1]))))
    if re.fullmatch(rf"(?:last )?{WEEKDAY}", a.span.of(text), re.IGNORECASE) and _gap(a, b, text) == " of ":
        lead = _WITHIN.search(text, max(0, a.span.start - 12), b.span.start)
        if lead and lead["nth"]:
            return Phrase(a.span, _inside(lead, b.days, today))
    return b if re.search("eod|cob|end of|close of", a.span.of(text), re.IGNORECASE) else None


def _narrow(phrase: Phrase, text: str, today: Today) -> Phrase:
    if not (days := phrase.days) or days.other:
        return phrase
    span, named = phrase.span, phrase.span.of(text)
    if (to := _TO_DAY.match(text, span.stop)) and named[0].isalpha() and days.first.day < int(to[1]) <= 31:
        last = days.first + (int(to[1]) - days.first.day) * DAY
        if re.search(r"\d", named) and last.month == days.first.month:
            return Phrase(Span(span.start, to.end()), Days(days.first, last))
    lead = _WITHIN.search(text, max(0, span.start - 28), span.start)
    if lead and (named[0].isdigit() or not lead["from"]) and (inside := _inside(lead, days, today)):
        return Phrase(Span(lead.start(), span.stop), inside)
    return phrase


def _inside(lead: re.Match[str], days: Days, today: Today) -> Days | None:
    first, last, size = days.first, days.last, (days.last - days.first).days + 1
    if lead["from"]:
        return Days(first.replace(day=int(lead["from"])), last) if 0 < int(lead["from"]) < first.day else None
    if lead["week"]:
        return period_around(first, "week")
    if lead["next"]:
        return one_day(last + DAY if "after" in lead["next"].lower() else first - DAY)
    if lead["nth"]:
        nth, unit = number(lead["nth"]) or -1, lead["unit"].lower()
        if unit not in ("day", "week"):
            return one_day(nth_weekday(days, weekday_number(unit), nth))
        width = 7 if unit == "week" else 1
        start = last - (width - 1) * DAY if nth < 0 else first + (nth - 1) * width * DAY
        return Days(start, start + (width - 1) * DAY)
    word, third = (lead["edge"] or lead["third"]).lower(), size // 3 * DAY
    if size < 7:
        return days
    if word in ("later", "earlier") and first <= today.date <= last:
        return Days(today.date, last) if word == "later" else Days(first, today.date)
    if word.startswith("mid"):
        return Days(first + third, last - third - (2 * DAY if size == 7 else 0 * DAY))
    if word.startswith("late"):
        return Days(last - third - (DAY if size == 7 else 0 * DAY), last)
    return (
        end_of(days, today) if word == "end" else Days(first, first + third - DAY) if word[0] == "e" else one_day(first)
    )


def _count_from(a: Phrase, b: Phrase, text: str, today: Today) -> Phrase | None:
    """ "Two weeks from Friday", "a week tomorrow"."""
    gap, british = _gap(a, b, text), a.span.of(text).lower() in ("a week", "a fortnight")
    if not (a.length and b.days) or a.length.by_the_clock or b.days.other:
        return None
    if gap == " before ":
        return Phrase(a.span, one_day(a.length.after(b.days.first, -1)))
    if gap in (" from ", " after ") or (british and gap in (" ", " on ")):
        return Phrase(a.span, one_day(a.length.after(b.days.last, 1)))
    return None


def _range(a: Phrase, b: Phrase, text: str, today: Today) -> Phrase | None:
    before, gap = text[max(0, a.span.start - 40) : a.span.start].lower(), _gap(a, b, text)
    moved = gap == " to " and re.search(r"\b(?:mov|push|chang|reschedul|postpon|shift|bump|slip)\w+", before)
    if moved or not (_THROUGH.fullmatch(gap) or (gap == " and " and before.endswith("between "))):
        return None
    if a.clock and b.clock and not a.until:
        return Phrase(a.span, clock=a.clock._replace(weak=a.clock.weak and b.clock.weak), until=b.clock)
    if not (a.days and b.days) or a.days.other or b.days.other:
        return None
    first, last = a.days.first, b.days.last
    if last < first and _WEEKDAY.fullmatch(b.span.of(text)):
        last += 7 * DAY
    if re.search(r"\d{4}$", b.span.of(text)) and not re.search(r"\d{4}|day|now|morrow", a.span.of(text)):
        first = first.replace(year=last.year - ((first.month, first.day) > (last.month, last.day)))
    return Phrase(a.span, Days(first, last)) if first <= last else None


def _beside(a: Phrase, b: Phrase, text: str, today: Today) -> Phrase | None:
    gap, weekday = _gap(a, b, text), _WEEKDAY.match(a.span.of(text))
    if weekday and (a.clock or a.part) and gap == " " and b.days and b.days.last - b.days.first == 6 * DAY:
        return replace(a, days=one_day(b.days.first + weekday_number(weekday[0]) * DAY))  # "Friday evening next week"
    if not _BESIDE.fullmatch(gap) or (a.days and b.days) or (a.clock and b.clock) or (a.part and b.part):
        return None
    if gap.startswith(". ") and text[a.span.stop - 1].lower() != "m":  # a new sentence
        return None
    if not all(side.days or side.clock or side.part for side in (a, b)):
        return None
    days, clock, until = a.days or b.days, a.clock or b.clock, a.until or b.until
    if days and days.first != days.last:
        return None
    if clock and clock.weak:
        led = text[: (a if a.clock else b).span.start][-8:].lower().endswith(("from ", "between ", "around "))
        words = (a if a.clock else b).span.of(text).lower()
        if not (
            led
            or until
            or ":" in words
            or words.startswith("at ")
            or (a.clock and b.part and b.span.of(text)[:2] in ("in", "to"))
        ):
            return None
        clock = clock._replace(weak=False)
    return Phrase(a.span, days, clock, until, a.part or b.part)
