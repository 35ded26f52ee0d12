"""What a project's agenda does next, or why it is held."""

import math

from msgspec import Struct
from msgspec.structs import replace

from helm.errors import BadInput
from helm.home.settings import Settings
from helm.orders.events import OPEN, Caps, Filed
from helm.orders.queue import file_order
from helm.projects.identity import project_names
from helm.seats.spending import spent_on
from helm.store.events import SHORT_ID, Authority
from helm.store.ledger import Reader, Store, listed
from helm.tetraform.agenda import Allowed, Started
from helm.tetraform.results import OpenQuestion, Raised, comparable, open_questions
from helm.tetraform.seating import seating

MOST_RUNS = 1000
LEAST = 0.01  # dollars that are worth a run
NEAR, SAME = 0.7, 0.95  # cosines: below one, two questions differ; above the other, they are one
ENTAILED = 0.5


class Agenda(Struct, frozen=True):
    name: str  # its project's
    on: bool
    budget: float
    spent: float
    most_runs: int
    runs: int
    running: str | None  # its open order
    held: str | None  # why nothing is filed now
    next: OpenQuestion | None = None


def projects_on(store: Reader) -> list[str]:
    return store.column("SELECT project FROM agendas ORDER BY seq")


def turn_on(store: Store, project: str, budget: float, runs: int) -> None:
    if not (math.isfinite(budget) and budget >= LEAST):
        raise BadInput(f"The budget is a number of dollars, at least {LEAST}.")
    if not 1 <= runs <= MOST_RUNS:
        raise BadInput(f"The number of runs is between 1 and {MOST_RUNS:,}.")
    with store.write() as tx:
        tx.append(Allowed(budget, runs), Authority.OPERATOR, project=project)


def turn_off(store: Store, project: str) -> None:
    with store.write() as tx:
        if project in projects_on(tx):
            tx.append(Allowed(), Authority.OPERATOR, project=project)


def standing(store: Store, settings: Settings, project: str) -> Agenda:
    """All that can be known without a model, so not what is next."""
    allowed = store.rows("SELECT seq, budget, runs FROM agendas WHERE project = ?", project)
    since, budget, most = allowed[0] if allowed else (store.head().seq, 0.0, 0)
    orders = store.column("SELECT order_id FROM agenda_runs WHERE project = ? AND seq > ?", project, since)
    spent = sum(spent_on(store, order) for order in orders)
    sql = """SELECT id, status FROM agenda_runs JOIN orders ON id = order_id
             WHERE agenda_runs.project = ? AND status IN (SELECT value FROM json_each(?))"""
    running, status = next(iter(store.rows(sql, project, listed(OPEN))), (None, None))
    if not allowed:
        held = "It is off; `helm agenda on` starts it."
    elif running:
        held = f"Order {running[:SHORT_ID]} is {status}{' on you' * (status == 'waiting')}, and one runs at a time."
    elif len(orders) >= most:
        held = "Its runs are used up; `helm agenda on` allows more."
    elif budget - spent < LEAST:
        held = "Its budget is spent; `helm agenda on` allows more."
    elif not seating(store, settings, project, []).qualified:
        held = "The research seats are not qualified; see `helm seats set` and `helm seats audition`."
    else:
        held = None
    name = project_names(store).get(project, project)
    return Agenda(name, bool(allowed), budget, spent, most, len(orders), running, held)


def unasked(store: Reader, project: str) -> list[OpenQuestion]:
    """Oldest first. What unqualified seats wondered is not worth the operator's money."""
    asked = {comparable(text) for text in _asked(store, project)}
    return [q for q in open_questions(store, project) if q.qualified and comparable(q.text) not in asked]


def plan(store: Store, settings: Settings, project: str) -> Agenda:
    agenda = standing(store, settings, project)
    question = _first_new(settings, unasked(store, project), _asked(store, project))
    idle = None if question else "There is no open question from qualified seats that has not been researched."
    return replace(agenda, next=question, held=agenda.held or idle)


def advance(store: Store, settings: Settings, project: str) -> str | None:
    """File the next question, unless the agenda is held. The order is Helm's, so it has no standing grant."""
    if not (question := plan(store, settings, project).next):
        return None
    with store.write() as tx:  # choosing took a while, in which the operator may have changed anything
        if (agenda := standing(store, settings, project)).held or question not in unasked(tx, project):
            return None
        filed = Filed("research", question.text, caps=Caps(dollars=agenda.budget - agenda.spent))
        order = file_order(tx, filed, Authority.HARNESS, project, parents=[question.event])
        tx.append(Started(order.id, question.event), Authority.HARNESS, project=project)
    return order.id


def _asked(store: Reader, project: str) -> list[str]:
    """By the agenda or by anyone, however it ended. The agenda's count even once their orders are forgotten."""
    clause = "WHERE seq IN (SELECT seq FROM orders WHERE kind = 'research' AND project = ?)"
    taken = store.events_named(Raised, store.column("SELECT question FROM agenda_runs WHERE project = ?", project))
    texts = [order.payload.text for order in store.events(Filed, clause, project)] + [q.payload.text for q in taken]
    return list(dict.fromkeys(texts))


def _first_new(settings: Settings, questions: list[OpenQuestion], asked: list[str]) -> OpenQuestion | None:
    """Embeddings alone take "how much memory" for "how much disk", so near ones are read side by side."""
    if not (questions and asked):
        return next(iter(questions), None)
    from helm.seats.encoders import Embedder, Entailment

    embedder, entailment = Embedder(settings.models.embedder), Entailment()
    earlier = embedder.embed(asked)
    for question in questions:
        cosines = earlier @ embedder.embed([question.text])[0]
        near = [text for text, cosine in zip(asked, cosines, strict=True) if cosine >= NEAR]
        pairs = [pair for text in near for pair in ((text, question.text), (question.text, text))]
        if cosines.max() < SAME and not (pairs and entailment.chances(pairs)[:, 1].max() >= ENTAILED):
            return question
    return None
