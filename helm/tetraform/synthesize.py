"""SYNTHESIZE: a session's claims become results. Code copies their words and sets their confidence.

The seat may only add caveats, and point at earlier results and questions that a claim overturns or answers.
"""

from collections.abc import Iterator
from functools import partial

from msgspec import Struct

from helm.memory.words import Source
from helm.orders.asking import consult, sent_by
from helm.orders.run import Run
from helm.prose import counted, one_line
from helm.seats.engines.protocol import Ask, Line
from helm.store.events import SHORT_ID, Authority, Payload
from helm.store.ledger import Transaction
from helm.store.masking import mask
from helm.tetraform.debrief import WIDTH, brief, listing, prompt, standing
from helm.tetraform.orientation import ledger_query, sendable
from helm.tetraform.results import (
    Raised,
    Rated,
    Recorded,
    ResearchResult,
    Settled,
    comparable,
    open_questions,
    results_where,
)
from helm.tetraform.session import Claim, Session
from helm.tetraform.writing import writing

MOST_EARLIER = 40


class Caveat(Struct, frozen=True):
    claim: str
    caveat: str


class Retraction(Struct, frozen=True):
    result: str
    claim: str  # that overturns it
    grounds: str


class Synthesis(Struct, frozen=True):
    retractions: tuple[Retraction, ...]
    caveats: tuple[Caveat, ...] = ()
    answered: tuple[str, ...] = ()


class _Earlier(Struct, frozen=True):
    """What the seat was shown, by id. It can touch nothing else."""

    results: dict[str, str] = {}
    questions: dict[str, str] = {}


def synthesize(run: Run, session: Session, consulting: bool) -> tuple[list[str], list[str]]:
    """Notes for the report, and a line for each earlier result that this run retracted."""
    earlier, said, notes = _Earlier(), None, []
    if consulting and standing(session):
        earlier = run.step("earlier results", _Earlier, partial(_earlier, run, session), Authority.HARNESS)
        if not (said := consult(run, "synthesize", "projenius", Synthesis, _ask(session, earlier))):
            notes.append("Projenius gave no usable reply, so no earlier result was reconsidered.")
    keep = partial(_keep, run, session, earlier, said or Synthesis(()))
    kept, retractions = run.step("results kept", tuple[list[str], list[str]], keep, Authority.HARNESS)
    return [*kept, *retractions, *notes], retractions


def _earlier(run: Run, session: Session) -> _Earlier:
    may_send, subject = sendable(run), " ".join([session.objective or session.request, session.answer])
    found = [r for r in ledger_query(run, subject) if not r.grounds and may_send(r.events)][:MOST_EARLIER]
    asked = [q for q in open_questions(run.store, run.order.project) if q.project == run.order.project]
    asked = [question for question in asked[-MOST_EARLIER:] if may_send([question.event])]
    run.saw(*(result.id for result in found), *(question.event for question in asked))
    return _Earlier({result.id: result.text for result in found}, {question.id: question.text for question in asked})


def _ask(session: Session, earlier: _Earlier) -> Ask:
    lists = [
        listing(heading, (f"[{name[:SHORT_ID]}] {text}" for name, text in texts.items()))
        for heading, texts in (("Earlier results", earlier.results), ("Earlier open questions", earlier.questions))
    ]
    return Ask((Line("system", prompt("synthesize")), Line("user", "\n\n".join([brief(session), *lists]))))


def _keep(run: Run, session: Session, earlier: _Earlier, said: Synthesis) -> tuple[list[str], list[str]]:
    """Each event is checked against the ledger as it is written, so doing this again writes nothing."""
    sound = {claim.id: claim for claim in standing(session) if _sound(session, claim)}
    with writing(run) as tx:

        def add(payload: Payload) -> None:
            tx.append(payload, Authority.ASSISTANT, project=run.order.project, parents=sent_by(run))

        for claim in standing(session):
            caveats = tuple(dict.fromkeys(_caveats(session, claim, said)))
            if entry := _entry(run, tx, claim, caveats, _certifies(session) and claim.id in sound):
                add(entry)
        own = {known.id for claim in standing(session) if (known := _same(run, tx, claim.text))}
        for retraction in said.retractions:
            result, grounds = _named(retraction.result, earlier.results), one_line(retraction.grounds, 2 * WIDTH)
            live = tx.rows("SELECT 1 FROM results WHERE id = ? AND confidence != 'retracted'", result)
            if result and live and grounds and result not in own and retraction.claim in sound:
                add(Rated(result, "retracted", grounds, run.order.id))
        for name in said.answered if _certifies(session) else ():
            if tx.rows("SELECT 1 FROM open_research_questions WHERE id = ?", asked := _named(name, earlier.questions)):
                add(Settled(str(asked)))
        for text in filter(str.strip, session.open_questions):
            sql = "SELECT 1 FROM research_questions WHERE project IS ? AND folded = ?"
            if not tx.rows(sql, run.order.project, _stored(run, text)):
                add(Raised(text, run.order.id, session.qualified))
        return _notes(run, tx, own)


def _entry(run: Run, tx: Transaction, claim: Claim, caveats: tuple[str, ...], established: bool) -> Payload | None:
    """A repeat adds nothing, unless it establishes what was not. What the operator retracted stays retracted."""
    if not (known := _same(run, tx, claim.text)):
        return Recorded(
            claim.text,
            Source("research"),
            order=run.order.id,
            branch=claim.branch,
            confidence="established" if established else "provisional",
            caveats=caveats,
        )
    if established and known.confidence != "established" and known.rated_by != "operator":
        return Rated(known.id, "established", order=run.order.id, caveats=caveats)
    return None


def _certifies(session: Session) -> bool:
    return session.qualified and session.outcome == "complete"


def _sound(session: Session, claim: Claim) -> bool:
    return claim.reviewed and all(branch.kept for branch in session.branches if branch.name == claim.branch)


def _caveats(session: Session, claim: Claim, said: Synthesis) -> Iterator[str]:
    yield from claim.caveats
    yield from (one_line(each.caveat, WIDTH) for each in said.caveats if each.claim == claim.id and each.caveat.strip())
    if not session.qualified:
        yield "Its seats were unqualified."
    elif session.outcome != "complete":
        yield "Its run was incomplete."
    if not _sound(session, claim):
        yield "Its branch was never compared with the other." if claim.reviewed else "It was not reviewed."


def _same(run: Run, tx: Transaction, text: str) -> ResearchResult | None:
    return next(iter(results_where(tx, "project IS ? AND folded = ?", run.order.project, _stored(run, text))), None)


def _stored(run: Run, text: str) -> str:
    return comparable(mask(text, run.store.secrets())[0])


def _named(name: str, shown: dict[str, str]) -> str | None:
    return next((each for each in shown if each[:SHORT_ID] == name.strip("[] ")[:SHORT_ID]), None)


def _notes(run: Run, tx: Transaction, own: set[str]) -> tuple[list[str], list[str]]:
    """Read back from the ledger, so that they are the same after a kill."""
    order, notes = run.order.id, []
    mine = [result for name in sorted(own) for result in results_where(tx, "id = ?", name)]
    retracted = results_where(tx, "id IN (SELECT result FROM result_ratings WHERE order_id = ?)", order)
    retracted = [result for result in retracted if result.grounds and result.rated_by == order]
    new = [result.confidence for result in mine if order in (result.session, result.rated_by)]
    if counts := [f"{new.count(kind)} {kind}" for kind in ("established", "provisional") if kind in new]:
        notes.append(f"Results kept: {', '.join(counts)}; see `helm results`.")
    if repeats := len(mine) - len(new):
        notes.append(f"{counted(repeats, 'result was', 'results were')} already in the ledger.")
    may_send = sendable(run)
    for result in mine:
        if result.grounds and may_send(result.events):
            run.saw(*result.events)
            notes.append(f"“{result.text}” was retracted before, and still is: {result.grounds}")
    return notes, [f"Retracted: “{result.text}” Grounds: {result.grounds}" for result in retracted]
