"""A run of Certus. The record gains its result, its doubts and the cost of its calls, or on a failure only that cost."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from helm.continuity.certus.candidates import Offer, capsule_of, summary_by, tail_of, tightening_by
from helm.continuity.certus.corpus import Corpus, Window
from helm.continuity.certus.judging import sitting
from helm.continuity.certus.keys import Verdict
from helm.continuity.certus.records import Candidate, Doubt, Entry, Examined, Mark
from helm.continuity.certus.reports import Report, report_of
from helm.errors import BadInput
from helm.home.settings import Settings
from helm.projects.referrals import refer
from helm.prose import one_line
from helm.seats.consulting import Seat
from helm.seats.engines.choices import LOCAL, Choice, choice_for, engine_name
from helm.store.events import Authority, id_of
from helm.store.ledger import Store, Transaction, listed

MECHANICAL = "mechanical"
MOST_ENGINES = 5

Who = tuple[Candidate, str | None]


class Sat(NamedTuple):
    window: Window
    offer: Offer
    verdicts: list[Verdict]


def judge_for(store: Store, settings: Settings, sent: Sequence[str]) -> Seat | None:
    """The Judge seat, if an engine has been put in it and may see these."""
    seat = Seat(store, settings, "judge")
    return None if seat.engine_for(sent) == LOCAL else seat


def examine(
    store: Store,
    settings: Settings,
    corpus: Corpus,
    engines: Sequence[Choice] = (),
    mechanical: bool = False,
    on_progress: Callable[[int], None] = lambda windows_left: None,
) -> Report:
    sources, address = [event for window in corpus.windows for event in window.sources], settings.operator.addressed_as
    if store.any_erased(sources):
        raise BadInput("That corpus holds a message that Helm was told to forget. Delete its folder and freeze anew.")
    writers = _writers(store, settings, engines, sources)
    judge = None if mechanical else judge_for(store, settings, sources)
    sat, unquoted = defaultdict[Who, list[Sat]](list), 0
    for done, window in enumerate(corpus.windows):
        on_progress(len(corpus.windows) - done)
        capsule = capsule_of(window, store.schema, settings)
        offers: dict[Who, Offer] = {("capsule", None): Offer(capsule.body), ("tail", None): tail_of(window)}
        for engine, seat in writers.items():
            offers["summary", engine] = summary_by(seat, window, address)
            offers["tightened", engine] = tightening_by(seat, window, capsule, address)
        verdicts, missing = sitting(judge, window, [offer.text for offer in offers.values()])
        unquoted += missing
        for (who, offer), its in zip(offers.items(), verdicts, strict=True):
            sat[who].append(Sat(window, offer, its))
    judged_by = str(choice_for(settings, "judge")) if judge else MECHANICAL
    with store.write() as tx:
        doubts = Doubts(tx, corpus.digest)
        entries = tuple(_entry(who, windows, doubts, address) for who, windows in sat.items())
        blind = all(window.sheet.blind for window in corpus.windows)
        event = tx.append(Examined(corpus.digest, blind, judged_by, entries, unquoted), Authority.TEST)
    return report_of(store, event)


def _writers(store: Store, settings: Settings, engines: Sequence[Choice], sources: list[str]) -> dict[str, Seat]:
    if len(engines) > MOST_ENGINES:
        raise BadInput(f"One sitting takes at most {MOST_ENGINES} engines.")
    writers = {}
    for choice in engines:
        seat = writers[engine_name(settings, choice)] = Seat(store, settings, "judge", choice=choice, attempts=1)
        if seat.engine_for(sources) != choice:
            raise BadInput(f"That corpus comes from a local-only project, so it cannot be sent to {choice}.")
    return writers


class Doubts:
    """Puts each doubtful case to the operator once, without saying whose text it is."""

    def __init__(self, tx: Transaction, corpus: str) -> None:
        self._tx, self._corpus = tx, corpus
        self._asked: dict[str, str] = {}

    def about(self, window: Window, number: int, verdict: Verdict) -> Doubt | None:
        if verdict.if_rejected is None:
            return None
        key = id_of(self._corpus, window.name, number, verdict.passage)
        sql = "SELECT referral FROM certus_doubts JOIN referrals ON id = referral WHERE key = ?"
        self._asked[key] = self._asked.get(key) or self._tx.value(sql, key) or self._refer(window, number, verdict)
        return Doubt(key, self._asked[key], verdict.if_rejected)

    def _refer(self, window: Window, number: int, verdict: Verdict) -> str:
        probe = window.sheet.probe[number - 1]
        text = f"Certus asked “{probe.question}” Is this a right answer? “{one_line(verdict.passage, 800)}”"
        why = f"It can be read both ways. The test conversation “{window.name}” says: “{one_line(probe.quote, 400)}”"
        sql = "SELECT id FROM events WHERE id IN (SELECT value FROM json_each(?))"
        return refer(self._tx, "verdict", text, why, None, self._tx.column(sql, listed(window.sources)))


def _entry(who: Who, windows: list[Sat], doubts: Doubts, address: str) -> Entry:
    (candidate, engine), offers = who, [each.offer for each in windows]
    marks = tuple(
        Mark(window.name, number, probe.kind, verdict.score, doubts.about(window, number, verdict))
        for window, _, verdicts in windows
        for number, (probe, verdict) in enumerate(zip(window.sheet.probe, verdicts, strict=True), 1)
    )
    form = re.compile(rf"(?<!\w){re.escape(address)}(?!\w)", re.IGNORECASE)
    return Entry(
        candidate,
        marks,
        first_time=sum(offer.valid and offer.attempts == 1 for offer in offers),
        engine=engine,
        retries=sum(offer.attempts - 1 for offer in offers),
        failures=sum(not offer.valid for offer in offers),
        addressed=sum(bool(form.search(offer.remark)) for offer in offers) if engine and address else None,
    )
