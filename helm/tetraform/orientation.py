"""ORIENT and LEDGER_QUERY: what a run is told of its project. Code assembles it, so no model can drop a retraction."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from helm.continuity.knowtext import CORRECTIONS, DELTA, FIELDS, Entry, knowtext
from helm.memory.decisions.rulings import Decision, decisions_where
from helm.memory.recall.hits import Query
from helm.memory.recall.research import RESULT
from helm.memory.recall.search import MOST_HITS, Recall
from helm.memory.terms import stems_of
from helm.orders.asking import engine_of
from helm.orders.run import Run
from helm.projects.policy import must_stay_local
from helm.prose import day, one_line
from helm.seats.encoders import Embedder
from helm.seats.engines.choices import LOCAL
from helm.store.events import SHORT_ID
from helm.tetraform.results import ResearchResult, results_where

ROOM, LOCAL_ROOM = 12_000, 1400  # characters: no more than a brief passes on whole
FEW = 8  # results that need no search to rank them
NOTHING = "Nothing is on record for this project yet."
CUT = "({:,} more lines are not shown.)"
READERS = ("researcher", "challenger", "parietal")
ROLES = (*READERS, "friction", "projenius")


class Quoted(NamedTuple):
    text: str
    events: tuple[str, ...]


class _Section(NamedTuple):
    heading: str
    items: Sequence[Quoted]  # the most needed first


def orientation(run: Run, request: str) -> str:
    room = LOCAL_ROOM if any(engine_of(run, role) == LOCAL for role in READERS) else ROOM
    width, fields = max(room // 20, 140), knowtext(run.store, run.order.project)
    found = ledger_query(run, request)
    corrections = sorted(fields[CORRECTIONS], key=lambda entry: (entry.by_operator, entry.id), reverse=True)
    sections = [
        _Section("Retracted results (do not rely on these)", [_result(r, width) for r in found if r.grounds]),
        _Section("Corrections", _entries(corrections, width)),
        _Section("The operator's decisions in force", [_decision(made, width) for made in _decisions(run, request)]),
        _Section("Results of earlier research", [_result(r, width) for r in found if not r.grounds]),
        *(
            _Section(f"Knowtext: {field}", _entries(fields[field][:: -1 if field == DELTA else 1], width))
            for field in FIELDS
            if field != CORRECTIONS
        ),
    ]
    return _fitted(run, [section for section in sections if section.items], room) or NOTHING


def ledger_query(run: Run, request: str) -> list[ResearchResult]:
    """The results of the run's own project, the most relevant first. Having no project is a scope too."""
    found = results_where(run.store, "project IS ?", run.order.project)[::-1]
    if len(found) <= FEW:
        wanted = stems_of(request)
        return sorted(found, key=lambda result: -len(wanted & stems_of(result.text)))
    recall = Recall(run.store, Embedder(run.settings.models.embedder))
    hits = recall.search(Query(request, MOST_HITS, run.order.project, kind=RESULT))
    places = {hit.id: place for place, hit in enumerate(hits)}
    return sorted(found, key=lambda result: places.get(result.id, len(hits)))


def _result(result: ResearchResult, width: int) -> Quoted:
    text = f"- [{result.id[:SHORT_ID]}, {result.confidence}] {one_line(result.text, width)}"
    if result.grounds:
        text += f" Grounds: {one_line(result.grounds, width)}"
    elif result.caveats:
        text += f" Caveats: {one_line(' '.join(result.caveats), width // 2)}"
    return Quoted(text, result.events)


def sendable(run: Run) -> Callable[[Iterable[str]], bool]:
    """Whether this run may be shown some events. To one with a hosted seat, what must stay local does not exist."""
    hosted = any(engine_of(run, role).hosted for role in ROLES)
    return lambda events: not (hosted and must_stay_local(run.store, None, list(events)))


def _decisions(run: Run, request: str) -> list[Decision]:
    """Outside a project they have no subject in common, so only those that touch the request are given."""
    wanted = stems_of(request)
    made = decisions_where(run.store, "project IS ? AND status = 'in_force'", run.order.project)[::-1]
    shared = {each.id: len(wanted & stems_of(f"{each.matter or ''} {each.text}")) for each in made}
    return sorted((each for each in made if run.order.project or shared[each.id]), key=lambda each: -shared[each.id])


def _decision(made: Decision, width: int) -> Quoted:
    reason = f"Reason: {made.reason}" if made.reason and made.reason not in made.text else None
    text = " ".join(filter(None, (made.matter, made.text, reason)))
    return Quoted(f"- {day(made.at)}: {one_line(text, width)}", (made.event, made.message))


def _entries(entries: Iterable[Entry], width: int) -> list[Quoted]:
    return [Quoted(one_line(entry.text, 2 * width), (entry.event,)) for entry in entries if entry.text]


def _fitted(run: Run, sections: Sequence[_Section], room: int) -> str:
    """The sections take a line each in turn, so that a long one cannot crowd out another. A cut is stated."""
    may_send, shown = sendable(run), [list[str]() for _ in sections]
    waiting = [list(section.items[::-1]) for section in sections]
    room -= len(CUT.format(1 << 30))
    full: set[int] = set()
    while turns := [n for n, items in enumerate(waiting) if items and n not in full]:
        for n in turns:
            item = waiting[n][-1]
            text = f"{'' if shown[n] else sections[n].heading + ':'}\n{item.text}"
            if (size := len(text) + (0 if shown[n] else 2)) > room:
                full.add(n)
            elif may_send(waiting[n].pop().events):
                room -= size
                shown[n].append(text)
                run.saw(*item.events)
    left = sum(map(len, waiting))
    return "\n\n".join(["".join(lines) for lines in shown if lines] + ([CUT.format(left)] if left else []))
