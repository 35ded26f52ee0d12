"""Orders: hand work off, follow it, answer it and read what came of it."""

from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from helm.home.settings import load_settings
from helm.interfaces import ordering
from helm.interfaces.web.charts import friction_chart
from helm.interfaces.web.pages import Pages, done
from helm.orders import queue, reminders
from helm.orders.clock import explained, spelled
from helm.orders.events import EXTERNAL, OPEN, SETTLED, Caps
from helm.orders.records import filing, find_order, list_orders, status_of
from helm.projects.identity import project_names, require_project
from helm.store.events import Authority
from helm.tetraform.journal import session_of
from helm.tetraform.results import results_where, retract
from helm.tetraform.seating import seating
from helm.tetraform.session import FRICTION, TRUNK

RECENT = 10  # settled orders
UPCOMING = 40  # orders that are queued or running
RESULTS = 50  # on a page
GLIMPSED = 5  # results, under the orders

_LATEST = "seq IN (SELECT seq FROM result_rows ORDER BY seq DESC LIMIT ? OFFSET ?)"


class Dispatch(BaseModel):
    text: str = ""
    kind: Literal["research", "think"] = "research"
    project: str | None = None
    when: Annotated[str, Field(max_length=200)] | None = None
    cycles: int | None = None
    minutes: float | None = None
    dollars: float | None = None


class Said(BaseModel):
    text: str = ""


class Reply(Said):
    move: int  # that put the question which the page showed


def add(router: APIRouter, pages: Pages) -> None:
    store = pages.store

    def render(template: str, **values: object) -> Response:
        return pages.render(
            template, "orders", 200, projects=project_names(store), spelled=spelled, explained=explained, **values
        )

    @router.get("/orders")
    def listing() -> Response:
        warnings = seating(store, load_settings(store.home), None, []).warnings
        with store.snapshot():
            return render(
                "orders.html",
                waiting=list_orders(store, ("waiting",), most=UPCOMING),
                working=list_orders(store, ("running",), most=UPCOMING)
                + list_orders(store, ("queued",), most=UPCOMING),
                open=store.value("SELECT count(*) FROM orders WHERE status IN (?, ?, ?)", *OPEN),
                recent=list_orders(store, SETTLED, most=RECENT)[::-1],
                reminders=reminders.reminders(store),
                results=results_where(store, _LATEST, GLIMPSED, 0)[::-1],
                warnings=warnings,
                caps=Caps(),
            )

    @router.post("/orders")
    def dispatch(form: Dispatch) -> Response:
        caps = ordering.caps_of(form.cycles, form.minutes, form.dollars) if form.kind == "research" else None
        project = require_project(store, form.project)
        order = ordering.place_order(
            store, form.kind, form.text, Authority.OPERATOR, project, when=form.when, caps=caps
        )
        return done("Dispatched.", goto=f"orders/{order}")

    @router.get("/orders/results")
    def established(page: Annotated[int, Field(ge=0, le=1 << 32)] = 0) -> Response:
        found = results_where(store, _LATEST, RESULTS + 1, page * RESULTS)[::-1]
        return render("results.html", results=found[:RESULTS], page=page, older=len(found) > RESULTS)

    @router.post("/orders/results/{result}/retract")
    def retracted(result: str, form: Said) -> Response:
        retract(store, result, form.text)
        return done("Retracted. Later research is shown your grounds.")

    @router.post("/orders/reminders/{reminder}/cancel")
    def cancel_reminder(reminder: str) -> Response:
        reminders.cancel_reminder(store, reminder)
        return done("The reminder is cancelled.")

    @router.get("/orders/{beginning}")
    def show(beginning: str) -> Response:
        with store.snapshot():
            order = find_order(store, beginning)
            move, caps = status_of(store, order.id)[1], filing(store, order.id).payload.caps or Caps()
            session = session_of(store, order.id) if order.kind == "research" else None
        unseated = session and not session.seats and order.status in OPEN
        return render(
            "order.html",
            order=order,
            move=move,
            open=order.status in OPEN,
            external=order.kind == EXTERNAL,
            session=session,
            caps=caps,
            warnings=ordering.warnings_for(store, order.id) if unseated else session.warnings if session else (),
            friction=friction_chart(session.cycles) if session and session.cycles else None,
            levels=FRICTION,
            trunk=TRUNK,
        )

    @router.post("/orders/{order}/reply")
    def reply(order: str, form: Reply) -> Response:
        queue.reply(store, filing(store, order), form.text, form.move)
        return done("Sent. The order goes on.")

    @router.post("/orders/{order}/answer")
    def answer(order: str, form: Said) -> Response:
        ordering.answer_external(store, order, form.text, None)
        return done("The result is accepted.")

    @router.post("/orders/{order}/cancel")
    def cancel(order: str) -> Response:
        queue.cancel(store, filing(store, order))
        return done("The order is cancelled.")
