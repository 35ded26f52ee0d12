"""Resolving a statement's dates against when it was said."""

import re

from helm.memory.dates.dated import Dated, StatementDate
from helm.memory.dates.finding import When, find_times
from helm.memory.dates.periods import Tense
from helm.memory.statements.heard import Banking, Conclusion, Heard, Sentence
from helm.memory.statements.readings import Kind
from helm.store.events import Authority

_TENSES: dict[Kind | None, Tense] = {Kind.OBJECTIVE: "future", Kind.COMPLETED: "past", Kind.FAILED_APPROACH: "past"}
_RECURS = re.compile(r"\b(?:every|each|daily|weekly|monthly|usually|always|\w+days)\b", re.IGNORECASE)
_ARRANGES = re.compile(r"\b(?:book|reserv|schedul|arrang|order)ed\b.*\bfor\b", re.IGNORECASE)
_YEAR = re.compile(r"\d{4}")


class DateNoticer:
    def notice(self, heard: Heard) -> Conclusion | None:
        message = heard.message
        if message.authority not in (Authority.OPERATOR, Authority.PERSON) and message.type != "artifact":
            return None
        if message.authority is Authority.ASSISTANT:
            return None
        dates = tuple(
            StatementDate(
                statement.id, int(when.start.timestamp()), int(when.end.timestamp()), when.span.of(statement.text)
            )
            for statement in heard.statements
            for when in find_times(statement.text, message.said_at, _tense_of(statement))
            if is_certain(when, statement.text, message.payload.undated)
        )

        def conclude(banking: Banking) -> None:
            banking.conclude(Dated(dates))

        return conclude if dates else None


def _tense_of(statement: Sentence) -> Tense:
    """The booking is done, but what was booked is still to come."""
    return "future" if _ARRANGES.search(statement.text) else _TENSES.get(statement.kind)


def is_certain(when: When, text: str, undated: bool) -> bool:
    """A habit has no one date, and "tomorrow" has none if nobody knows when it was said."""
    habit = _RECURS.search(text, max(0, when.span.start - 24), when.span.start)
    return not (when.ambiguous or habit or (undated and not _YEAR.search(when.span.of(text))))
