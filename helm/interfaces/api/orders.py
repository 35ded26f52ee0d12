"""The routes for orders and deliveries. Only the operator's authority can approve anything, or confirm a delivery."""

from typing import Annotated

from fastapi import FastAPI, Response
from msgspec.structs import replace
from pydantic import BaseModel, Field

from helm.errors import NotAllowed
from helm.frontman.replies import conversation_id
from helm.home.tokens import Caller
from helm.interfaces import ordering
from helm.interfaces.api.plumbing import From, as_json, refuse_local, within_reach
from helm.orders import outbox, queue
from helm.orders.events import Filed
from helm.orders.records import filing, find_order
from helm.projects.policy import local_only, must_stay_local
from helm.store.events import Authority, Event
from helm.store.ledger import Store

Name = Annotated[str, Field(max_length=200)]
Fence = Annotated[int, Field(ge=0, lt=1 << 62)]


class NewOrder(BaseModel):
    text: str
    kind: Name = "think"
    project: Name | None = None
    conversation: Name | None = None
    using: Name | None = None
    when: Name | None = None
    max_cycles: int | None = None
    max_minutes: float | None = None
    max_dollars: float | None = None


class Answer(BaseModel):
    text: str
    fence: Fence | None = None


class Renewal(BaseModel):
    fence: Fence


class Receipts(BaseModel):
    ids: Annotated[list[Name], Field(max_length=100)]
    channel: Name = "api"


def add_orders(app: FastAPI, store: Store) -> None:
    def seen_by(caller: Caller, order: str, warnings: tuple[str, ...] = ()) -> Response:
        return as_json(replace(find_order(store, order, caller.project), warnings=warnings))

    def reached(caller: Caller, order: str) -> Event[Filed]:
        filed = filing(store, order, caller.project)
        if must_stay_local(store, filed.project, [filed.id]):
            refuse_local(store, caller, filed.project if filed.project in local_only(store) else None)
        return filed

    @app.post("/api/orders")
    def place(body: NewOrder, caller: From) -> Response:
        project, chat = (
            within_reach(store, caller, body.project),
            conversation_id(body.conversation) if body.conversation else None,
        )
        by = Authority(caller.authority)
        caps = ordering.caps_of(body.max_cycles, body.max_minutes, body.max_dollars)
        order = ordering.place_order(store, body.kind, body.text, by, project, chat, body.using, body.when, caps)
        return seen_by(caller, order, ordering.warnings_for(store, order))

    @app.post("/api/orders/claim")
    def claim(caller: From) -> Response:
        refuse_local(store, caller, caller.project)
        return as_json(ordering.claim_external(store, caller.name, caller.project))

    @app.get("/api/orders/{order}")
    def show(order: str, caller: From) -> Response:
        return seen_by(caller, reached(caller, order).id)

    @app.post("/api/orders/{order}/renew")
    def renew(order: str, body: Renewal, caller: From) -> Response:
        queue.renew(store, queue.Claim(reached(caller, order), body.fence))
        return seen_by(caller, order)

    @app.post("/api/orders/{order}/answer")
    def answer(order: str, body: Answer, caller: From) -> Response:
        ordering.answer_external(store, reached(caller, order).id, body.text, body.fence, caller.project)
        return seen_by(caller, order)

    @app.post("/api/orders/{order}/reply")
    def reply(order: str, body: Answer, caller: From) -> Response:
        queue.reply(store, filing(store, order, _operator(caller).project), body.text)
        return seen_by(caller, order)

    @app.post("/api/orders/{order}/cancel")
    def cancel(order: str, caller: From) -> Response:
        queue.cancel(store, filing(store, order, _operator(caller).project))
        return seen_by(caller, order)

    @app.get("/api/deliveries")
    def deliveries(caller: From, conversation: Name | None = None) -> Response:
        scope = _operator(caller).project
        return as_json(outbox.waiting(store, conversation_id(conversation) if conversation else None, scope))

    @app.post("/api/deliveries/receipts")
    def receipts(body: Receipts, caller: From) -> Response:
        return as_json(outbox.confirm(store, body.ids, body.channel, _operator(caller).project))


def _operator(caller: Caller) -> Caller:
    if caller.authority != Authority.OPERATOR:
        raise NotAllowed("Only the operator can do that.")
    return caller
