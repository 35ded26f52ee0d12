"""Which open promise a sentence is about. Every look-up is bounded, so a large store costs no more than a small one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from helm.memory.promises.matters import Matter, cues, deed_of, fit, terms
from helm.memory.promises.records import Reported
from helm.memory.promises.wording import people_in
from helm.memory.terms import words_of
from helm.store.events import Event
from helm.store.ledger import Reader, listed

NEAREST = 20  # mentions for each cue
LATER_REPORTS = 4  # for each cue
SEASON = 90 * 86400  # seconds; the same words said so much later are another promise


class Moment(NamedTuple):
    said: int
    message: int
    project: str | None


class Candidate(NamedTuple):
    promise: str
    mentions: tuple[str, ...]
    matter: Matter


def merged(matters: Sequence[Matter]) -> Matter:
    """Oldest first: the first that names each thing, and the last date."""
    fullest = next((matter for matter in matters if terms(matter.thing)), matters[0])
    who = next((matter.who for matter in matters if matter.who), None)
    due = next((matter.due for matter in reversed(matters) if matter.due), None)
    return msgspec.structs.replace(fullest, who=who, due=due, direction=matters[0].direction)


def open_at(store: Reader, matter: Matter, moment: Moment, also_later: bool = False) -> list[Candidate]:
    """The promises that share a cue with it and stood open when it was said."""
    seqs = _nearest(store, _cues(matter), False, "said <= ? ORDER BY said DESC", moment.said, NEAREST)
    if also_later:
        seqs |= _nearest(store, _cues(matter), False, "said > ? ORDER BY said", moment.said, NEAREST)
    rows = store.rows(
        """WITH near AS MATERIALIZED (SELECT DISTINCT promise FROM promise_mentions WHERE seq IN (SELECT value FROM json_each(?1))),
           standing AS MATERIALIZED (SELECT promise FROM near WHERE 'open' = coalesce((
               SELECT state FROM promise_endings AS ending WHERE ending.promise = near.promise AND (said, message) <= (?2, ?3)
               ORDER BY said DESC, message DESC, seq DESC LIMIT 1), 'open'))
           SELECT promise, statement, said, message, project, moves, matter FROM standing CROSS JOIN promise_mentions USING (promise)
           ORDER BY said, message, seq""",
        *(listed(seqs), moment.said, moment.message),
    )
    mentions = defaultdict(list)
    for promise, statement, said, message, project, moves, body in rows:
        mentions[promise].append((statement, Moment(said, message, project), moves, body))
    found = []
    for promise, own in mentions.items():
        statements, moments, moves, bodies = zip(*own, strict=True)
        made = moments[0][:2] <= moment[:2] or (also_later and moments[0].said - moment.said < SEASON)
        projects = {at.project for at in moments} - {None}
        if made and not all(moves) and (moment.project is None or projects <= {moment.project}):
            found.append(
                Candidate(promise, statements, merged([msgspec.json.decode(body, type=Matter) for body in bodies]))
            )
    return found


def reports_after(store: Reader, matter: Matter, moment: Moment) -> list[Event[Reported]]:
    """Those that have closed nothing yet, oldest first."""
    seqs = _nearest(store, cues(matter), True, "said > ? ORDER BY said", moment.said, LATER_REPORTS)
    unused = store.column(
        """SELECT seq FROM promise_report_rows AS report WHERE seq IN (SELECT value FROM json_each(?))
           AND EXISTS (SELECT 1 FROM current_readings WHERE current_readings.seq = report.reading)
           AND NOT EXISTS (SELECT 1 FROM promise_ending_rows AS ending WHERE ending.statement = report.statement
                           AND EXISTS (SELECT 1 FROM current_readings WHERE current_readings.seq = ending.reading))""",
        listed(seqs),
    )
    reports = store.events_at(Reported, unused).values()
    return sorted(
        (report for report in reports if fit(report.payload.matter, matter) is not None),
        key=lambda report: report.said_at,
    )


def has_closed(store: Reader, statement: str) -> bool:
    sql = """SELECT 1 FROM promise_ending_rows WHERE statement = ?
             AND EXISTS (SELECT 1 FROM current_readings WHERE current_readings.seq = reading) LIMIT 1"""
    return bool(store.value(sql, statement))


def choose(matter: Matter, candidates: Sequence[Candidate], before: Iterable[str]) -> Candidate | None:
    """The one that fits best, or None if several do. `before` is what was just said, nearest first."""
    scores = [(score, each) for each in candidates if (score := fit(matter, each.matter)) is not None]
    fitting = _best(scores)
    if not fitting or (len(fitting) == 1 and not matter.is_bare):
        return next(iter(fitting), None)
    if matter.is_bare or not terms(matter.thing):
        for text in before:
            if about := _best([(score, each) for each in fitting if (score := _touches(text, each.matter))]):
                return about[0] if len(about) == 1 else None
            if people_in(text) or matter.deed in {deed_of(word) for word in words_of(text)}:
                return None  # the talk was of something else, which is what "it" means
    if matter.deed is None or matter.deed == "finish":
        return None
    same_verb = [each for each in fitting if each.matter.deed in (matter.deed, None)]
    return same_verb[0] if matter.is_bare and len(same_verb) == 1 else None


def _best(scores: list[tuple[int, Candidate]]) -> list[Candidate]:
    top = max((score for score, _ in scores), default=0)
    return [candidate for score, candidate in scores if score == top]


def _touches(text: str, promise: Matter) -> int:
    """Talk of the same thing for somebody else is not about this promise."""
    words = terms(text)
    person, thing = bool(words & terms(promise.who)), bool(words & terms(promise.thing) - terms(promise.who))
    return 0 if promise.who and not person and people_in(text) else person + thing


def _cues(matter: Matter) -> set[str]:
    return cues(matter) if matter.is_bare else {cue for cue in cues(matter) if ":" not in cue}


def _nearest(store: Reader, words: set[str], report: bool, order: str, said: int, most: int) -> set[int]:
    sql = f"SELECT seq FROM promise_cues WHERE report = ? AND cue = ? AND {order} LIMIT {most}"
    return {seq for cue in words for seq in store.column(sql, report, cue, said)}
