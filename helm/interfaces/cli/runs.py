"""`helm run`."""

import sys
import time
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from helm.errors import BadInput
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, note, say
from helm.prose import printable

if TYPE_CHECKING:
    from rich.console import Console

    from helm.orders.records import Order
    from helm.store.ledger import Store
    from helm.tetraform.session import Session

app = typer.Typer(help="Follow research, export it, and see how its seats behave.")

Run = Annotated[str | None, typer.Argument(metavar="[ID]", help="A research order; the latest if none is given.")]

POLL = 0.25  # seconds


@app.command()
def show(run: Run = None, project: InProject = None, as_json: AsJson = False) -> None:
    """Print a run as it stands, in full."""
    from helm.interfaces.cli.run_view import draw

    store = the_store()
    order, session = _read(store, _research(store, run, project))
    if as_json:
        emit_json({"order": order, "session": session})
    else:
        _console().print(draw(order, session))


@app.command()
def watch(run: Run = None, project: InProject = None) -> None:
    """Follow a run until it ends. Ctrl-C leaves it running."""
    from rich.live import Live

    from helm.home.supervisor import is_running
    from helm.interfaces.cli.run_view import draw, draw_within
    from helm.orders.events import OPEN

    store, console = the_store(), _console()
    order, session = _read(store, _research(store, run, project))
    if order.status in OPEN and not is_running(store.home):
        note("Helm is down; the run goes on after `helm up`.")
    if not sys.stdout.isatty() or console.is_dumb_terminal:
        console.print(draw(order, session))
        return
    seen = None
    with Live(console=console, auto_refresh=False, transient=True) as live:
        while order.status in OPEN:
            if seen != (seen := (store.db.pragma("data_version"), console.size)):
                order, session = _read(store, order.id)
                live.update(draw_within(console, order, session), refresh=True)
            time.sleep(POLL)
    console.print(draw(order, session, latest=len(session.cycles)))


@app.command()
def trace(run: Run = None, project: InProject = None, as_json: AsJson = False) -> None:
    """Print every step, call and cost of a run, in order, as JSON Lines."""
    from helm.tetraform.trace import trace_of

    store = the_store()
    entries = trace_of(store, _research(store, run, project))
    for value in [entries] if as_json else entries:
        emit_json(value)


@app.command()
def behaviour(project: InProject = None, as_json: AsJson = False) -> None:
    """How each model has behaved in each role, and each cycle's friction, across runs."""
    from rich.table import Column, Table
    from rich.text import Text

    from helm.projects.identity import require_project
    from helm.store.events import SHORT_ID
    from helm.tetraform.behaviour import behaviour_in

    store = the_store()
    found = behaviour_in(store, require_project(store, project))
    if as_json:
        emit_json(found)
        return
    if not found.seats:
        say("No research has run yet; `helm research` starts some.")
        return
    heads = "role and model", "runs", "cycles", "upheld/\nraised", "valid/\nreplies", "mean\nfriction", "statuses"
    table = Table(*(Column(head, overflow="fold") for head in heads), box=None, pad_edge=False, collapse_padding=True)
    for seat in found.seats:
        cells = (
            f"{seat.role}\n{seat.model.partition('@http')[0]}",
            *(seat.runs, seat.cycles, f"{seat.upheld}/{seat.challenges}", f"{seat.valid}/{seat.replies}"),
            "unknown" if seat.mean_friction is None else f"{seat.mean_friction:.1f}",
            "\n".join(f"{status} {count}" for status, count in seat.statuses.items()),
        )
        table.add_row(*(Text(printable(str(cell))) for cell in cells))
    _console().print(table)
    say("\nFriction by cycle (? is unknown)")
    for order, cycles in groupby(found.cycles, lambda cycle: cycle.order):
        say(f"{order[:SHORT_ID]}  " + " ".join("?" if c.friction is None else str(c.friction) for c in cycles))
    dim("\nThese count what happened on different problems. They do not rank models.")


def _research(store: "Store", run: str | None, project: str | None) -> str:
    from helm.orders.records import filing
    from helm.projects.identity import require_project
    from helm.tetraform.trace import research_orders

    scope = require_project(store, project)
    if run is None:
        if not (orders := research_orders(store, scope)):
            raise BadInput("There is no research yet; `helm research` starts some.")
        return orders[-1]
    if (order := filing(store, run, scope)).payload.kind != "research":
        raise BadInput(f"That is not research; `helm order show {run}` shows it.")
    return order.id


def _read(store: "Store", order: str) -> tuple["Order", "Session"]:
    from helm.orders.records import find_order
    from helm.tetraform.journal import session_of

    with store.snapshot():
        return find_order(store, order), session_of(store, order)


def _console() -> "Console":
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False)
