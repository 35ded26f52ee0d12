"""The dates given to recall's filters."""

import calendar
import re
from datetime import date, datetime, time

from helm.errors import BadInput


def first_moment(text: str | None) -> datetime | None:
    return _bounds(text)[0] if text else None


def last_moment(text: str | None) -> datetime | None:
    """A day, month or year includes all of itself."""
    return _bounds(text)[1] if text else None


def _bounds(text: str) -> tuple[datetime, datetime]:
    try:
        if not (found := re.fullmatch(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", text)):
            moment = datetime.fromisoformat(text).astimezone()
            return moment, moment
        year, month, day = (int(part) if part else None for part in found.groups())
        first = date(year or 0, 1 if month is None else month, 1 if day is None else day)
        last = date(first.year, month or 12, day or calendar.monthrange(first.year, month or 12)[1])
        return datetime.combine(first, time.min).astimezone(), datetime.combine(last, time.max).astimezone()
    except (ValueError, OverflowError) as error:
        raise BadInput(f"{text!r} is not a date; write it as 2025, 2025-03, 2025-03-14 or 2025-03-14T09:30.") from error
