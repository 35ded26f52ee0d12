"""A result as it stands today: the operator's rulings replace the scores that were in doubt."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from statistics import fmean
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from helm.continuity.certus.records import RIGHT, Candidate, Class, Entry, Examined, Mark
from helm.store.events import Event
from helm.store.ledger import Reader

BAR, WINDOW_BAR = 90, 80


class Standing(Struct, frozen=True):
    candidate: Candidate
    engine: str | None
    overall: float  # the mean of the windows
    passes: bool
    windows: dict[str, float]
    classes: dict[str, float]
    reliability: float  # the share of windows with a valid first attempt
    retries: int
    failures: int
    register: str
    waiting: int  # scores that await a ruling
    marks: list[Mark]


class Report(Struct, frozen=True):
    id: str
    at: datetime
    corpus: str
    blind: bool
    judge: str
    unquoted: int
    candidates: list[Standing]


def report_of(store: Reader, event: Event[Examined]) -> Report:
    result = event.payload
    standings = [_standing(store, entry) for entry in result.entries]
    return Report(event.id, event.said_at, result.corpus, result.blind, result.judge, result.unquoted, standings)


def reports_where(store: Reader, runs: str, *values: object) -> list[Report]:
    """Oldest first. `runs` selects their sequence numbers."""
    return [report_of(store, event) for event in store.events(Examined, f"WHERE seq IN ({runs}) ORDER BY seq", *values)]


def tightens_well(store: Reader) -> set[str]:
    """The engines whose tightening beat the plain capsule, each in its own latest run."""
    found = set()
    for engine, seq in store.rows("SELECT engine, max(seq) FROM certus_engines GROUP BY engine"):
        [report] = reports_where(store, "?", seq)
        scores = {(each.candidate, each.engine): each.overall for each in report.candidates}
        if scores["tightened", engine] > scores["capsule", None]:
            found.add(engine)
    return found


def _standing(store: Reader, entry: Entry) -> Standing:
    marks = [_settled(store, mark) for mark in entry.marks]
    windows, classes = _means(marks, lambda mark: mark.window), _means(marks, lambda mark: mark.kind)
    overall = round(fmean(windows.values()), 6)
    if entry.addressed is None:
        register = "not applicable"
    else:
        register = "held" if entry.addressed == len(windows) else f"slipped in {len(windows) - entry.addressed}"
    return Standing(
        candidate=entry.candidate,
        engine=entry.engine,
        overall=overall,
        passes=overall >= BAR and min(windows.values()) >= WINDOW_BAR,
        windows=windows,
        classes={kind: classes[kind] for kind in get_args(Class) if kind in classes},
        reliability=entry.first_time / len(windows),
        retries=entry.retries,
        failures=entry.failures,
        register=register,
        waiting=sum(mark.doubt is not None for mark in marks),
        marks=marks,
    )


def _settled(store: Reader, mark: Mark) -> Mark:
    if mark.doubt is None:
        return mark
    match store.column("SELECT accepted FROM referrals WHERE id = ?", mark.doubt.referral):
        case [None]:
            return mark
        case [accepted]:
            return replace(mark, score=RIGHT if accepted else mark.doubt.if_rejected, doubt=None)
    return replace(mark, doubt=None)  # the question was forgotten


def _means(marks: Sequence[Mark], group: Callable[[Mark], str]) -> dict[str, float]:
    scores = defaultdict(list)
    for mark in marks:
        scores[group(mark)].append(100 * mark.score)
    return {name: fmean(values) for name, values in scores.items()}
