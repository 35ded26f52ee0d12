"""The Established Results Ledger. A result is never rewritten: what becomes of it is a later event beside it."""

import unicodedata
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from helm.errors import BadInput
from helm.memory.recall.passages import index_prose
from helm.memory.recall.research import RESULT, Confidence
from helm.memory.words import Words, checked
from helm.projects.lineage import may_read, owns
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader, Store, Transaction
from helm.store.schema import Feature


class Recorded(Words, frozen=True, kw_only=True):
    """Its event's id is the result's. It is not a message, so recall finds it but nothing banks it."""

    TYPE = RESULT
    order: str
    branch: str
    confidence: Literal["provisional", "established"]
    caveats: tuple[str, ...] = ()


class Rated(Payload, frozen=True):
    TYPE = "result.rated"
    result: str
    confidence: Literal["established", "retracted"]
    text: str = ""  # the grounds for a retraction
    order: str | None = None  # None: the operator's own
    caveats: tuple[str, ...] = ()  # of the run that established it, in place of the earlier ones


class Raised(Payload, frozen=True):
    TYPE = "question.raised"
    text: str
    order: str
    qualified: bool


class Settled(Payload, frozen=True):
    TYPE = "question.settled"
    question: str


class ResearchResult(Struct, frozen=True):
    id: str
    text: str
    confidence: Confidence
    session: str  # the order that first reached it
    branch: str
    caveats: tuple[str, ...]
    grounds: str | None  # for its retraction
    rated_by: str | None  # the later order that established or retracted it, or "operator"
    project: str | None
    at: datetime
    events: tuple[str, ...]  # whatever quotes it derives from these


class OpenQuestion(Struct, frozen=True):
    id: str
    text: str
    project: str | None
    order: str  # that raised it
    event: str
    qualified: bool  # whether that order's seats were


def results(store: Reader, project: str | None = None) -> list[ResearchResult]:
    """Oldest first, retracted ones included. No project means every project."""
    return results_where(store, may_read("?1"), project)


def results_where(store: Reader, condition: str, *values: Any) -> list[ResearchResult]:
    rows = store.rows(f"SELECT seq, rating FROM results WHERE {condition} ORDER BY seq", *values)
    made = store.events_at(Recorded, (seq for seq, _ in rows))
    ratings = store.events_at(Rated, (rating for _, rating in rows if rating))
    return [_result(made[seq], ratings.get(rating)) for seq, rating in rows if seq in made]


def open_questions(store: Reader, project: str | None = None) -> list[OpenQuestion]:
    """Oldest first. One that is raised again keeps its id. A grant gives none, since an agenda works on them."""
    clause = f"WHERE seq IN (SELECT seq FROM open_research_questions WHERE {owns('?1')}) ORDER BY seq"
    return [
        OpenQuestion(
            event.id, event.payload.text, event.project, event.payload.order, event.id, event.payload.qualified
        )
        for event in store.events(Raised, clause, project)
    ]


def retract(store: Store, beginning: str, grounds: str) -> ResearchResult:
    """The operator's retraction, which no later run undoes."""
    if not grounds.strip():
        raise BadInput("Say why it is retracted; later research is shown the grounds.")
    with store.write() as tx:
        (result,) = results_where(tx, "id = ?", tx.find_id(beginning, "result_rows", "result"))
        rated = Rated(result.id, "retracted", checked(grounds).strip())
        tx.append(rated, Authority.OPERATOR, project=result.project, parents=[result.id])
        return results_where(tx, "id = ?", result.id)[0]


def comparable(text: str) -> str:
    """Case, spacing and a closing stop aside. Signs stay, since "x < 5" is not "x > 5"."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".?! ")


def _result(event: Event[Recorded], rating: Event[Rated] | None) -> ResearchResult:
    made, rated = event.payload, rating.payload if rating else None
    return ResearchResult(
        id=event.id,
        text=made.text,
        confidence=rated.confidence if rated else made.confidence,
        session=made.order,
        branch=made.branch,
        caveats=rated.caveats if rated and rated.confidence == "established" else made.caveats,
        grounds=rated.text or None if rated else None,
        rated_by=rated.order or "operator" if rated else None,
        project=event.project,
        at=event.said_at,
        events=(event.id, rating.id) if rating else (event.id,),
    )


def _recorded(tx: Transaction, event: Event[Recorded]) -> None:
    made = event.payload
    values = event.seq, event.id, event.project, made.order, comparable(made.text), made.confidence
    tx.execute("INSERT INTO result_rows VALUES (?, ?, ?, ?, ?, ?)", *values)
    index_prose(tx, event)


def _rated(tx: Transaction, event: Event[Rated]) -> None:
    rated = event.payload
    tx.execute("INSERT INTO result_ratings VALUES (?, ?, ?, ?)", event.seq, rated.result, rated.order, rated.confidence)


def _raised(tx: Transaction, event: Event[Raised]) -> None:
    values = event.seq, event.id, event.project, comparable(event.payload.text)
    tx.execute("INSERT INTO research_questions VALUES (?, ?, ?, ?)", *values)


def _settled(tx: Transaction, event: Event[Settled]) -> None:
    tx.execute("INSERT INTO settled_questions VALUES (?, ?)", event.seq, event.payload.question)


RESULTS = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("result_rows", "result_ratings", "research_questions", "settled_questions"),
    projectors={Recorded: _recorded, Rated: _rated, Raised: _raised, Settled: _settled},
)
