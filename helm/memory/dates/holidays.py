"""The feast days that people use as dates. Those whose day depends on the country are left out."""

import re
from collections.abc import Callable
from datetime import date

from dateutil.easter import easter

from helm.memory.dates.periods import DAY, months_from, nth_weekday


def _thanksgiving(year: int) -> date:
    return nth_weekday(months_from(year, 11), 3, 4)


_HOLIDAYS: dict[str, Callable[[int], date]] = {
    r"(?:christmas|xmas) eve": lambda year: date(year, 12, 24),
    r"(?:christmas|xmas)(?: day)?": lambda year: date(year, 12, 25),
    r"boxing day": lambda year: date(year, 12, 26),
    r"new year['’]?s eve": lambda year: date(year, 12, 31),
    r"new year['’]?s(?: day)?|(?<!the )(?<!a )new year": lambda year: date(year, 1, 1),
    r"valentine['’]?s(?: day)?": lambda year: date(year, 2, 14),
    r"(?:st\.?|saint) patrick['’]?s day": lambda year: date(year, 3, 17),
    r"hallowe['’]?en": lambda year: date(year, 10, 31),
    r"good friday": lambda year: easter(year) - 2 * DAY,
    r"easter monday": lambda year: easter(year) + DAY,
    r"easter(?: sunday| day)?(?! egg)": easter,
    r"thanksgiving(?: day)?": _thanksgiving,
    r"black friday": lambda year: _thanksgiving(year) + DAY,
}
HOLIDAY = "|".join(_HOLIDAYS)


def holiday(name: str, year: int) -> date:
    return next(day for source, day in _HOLIDAYS.items() if re.fullmatch(source, name, re.IGNORECASE))(year)
