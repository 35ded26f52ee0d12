"""Which engine sits in each seat, and what its audition found."""

from msgspec import Struct

from helm.home.settings import Settings
from helm.seats.auditions import Auditioned, latest_audition
from helm.seats.engines.choices import SEATS, choice_for, engine_name
from helm.store.ledger import Reader


class Sitting(Struct, frozen=True):
    seat: str
    engine: str
    hosted: bool
    verdict: str
    audition: Auditioned | None


def roster(store: Reader, settings: Settings) -> list[Sitting]:
    found = []
    for seat in SEATS:
        choice = choice_for(settings, seat)
        audition = latest_audition(store, engine := engine_name(settings, choice))
        found.append(Sitting(seat, engine, choice.hosted, verdict(audition, seat), audition))
    return found


def verdict(result: Auditioned | None, seat: str) -> str:
    if result is None:
        return "not auditioned"
    return f"fell short on {', '.join(short)}" if (short := result.shortfalls(seat)) else "qualified"


def scores(result: Auditioned) -> str:
    shares = (f"{test} {getattr(result, test):.0%}" for test in ("content", "structure", "grounding", "tools"))
    return f"first content {result.first_content:.2f} s, {', '.join(shares)}"
