"""The agenda's events: the operator's leave to research a project's open questions, and what was done with it."""

from pathlib import Path

from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Transaction
from helm.store.schema import Feature


class Allowed(Payload, frozen=True):
    """It replaces the project's last allowance. One of no runs turns the agenda off."""

    TYPE = "agenda.allowed"
    budget: float = 0  # US dollars
    runs: int = 0


class Started(Payload, frozen=True):
    """The order is named here and not among its parents, so that forgetting it gives no run or money back."""

    TYPE = "agenda.started"
    order: str
    question: str


def _allowed(tx: Transaction, event: Event[Allowed]) -> None:
    if event.authority is Authority.OPERATOR:
        values = event.seq, event.project, event.payload.budget, event.payload.runs
        tx.execute("INSERT INTO allowances VALUES (?, ?, ?, ?)", *values)


def _started(tx: Transaction, event: Event[Started]) -> None:
    values = event.seq, event.project, event.payload.order, event.payload.question
    tx.execute("INSERT INTO agenda_runs VALUES (?, ?, ?, ?)", *values)


AGENDA = Feature(
    Path(__file__).with_name("migrations"), ("allowances", "agenda_runs"), {Allowed: _allowed, Started: _started}
)
