"""How long the chat's replies took to begin, by route."""

from collections import defaultdict
from datetime import date, datetime
from math import ceil
from statistics import median

from msgspec import Struct

from helm.store.ledger import Reader


class Latency(Struct, frozen=True):
    """In seconds."""

    route: str
    turns: int
    median: float
    slow: float  # nineteen turns in twenty were no slower
    by_day: dict[date, float]  # the median


def latencies(store: Reader, since: datetime) -> list[Latency]:
    """The busiest route first."""
    sql = """SELECT route, date(at, 'unixepoch', 'localtime'), waited FROM chat_turns
             WHERE at >= ? AND waited NOT NULL"""
    waits: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for route, day, waited in store.rows(sql, since.timestamp()):
        waits[route][day].append(waited)
    return sorted((_summed(route, days) for route, days in waits.items()), key=lambda each: (-each.turns, each.route))


def _summed(route: str, days: dict[str, list[float]]) -> Latency:
    every = sorted(waited for waits in days.values() for waited in waits)
    by_day = {date.fromisoformat(day): median(waits) for day, waits in days.items()}
    return Latency(route, len(every), median(every), every[ceil(0.95 * len(every)) - 1], by_day)
