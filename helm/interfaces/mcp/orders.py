"""The tools for orders. None replies to an order's question, since a reply is the operator's approval."""

from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from helm.errors import NotAllowed
from helm.home.supervisor import is_running
from helm.interfaces import ordering
from helm.interfaces.mcp import wording
from helm.interfaces.mcp.memory import client_name
from helm.interfaces.mcp.scope import Scope, the_one
from helm.memory.words import checked
from helm.orders import queue
from helm.orders.events import EXTERNAL, OPEN, SETTLED, Posted
from helm.orders.records import events_of, filing, find_order, list_orders
from helm.store.events import SHORT_ID, Authority

LISTED = 40

Id = Annotated[str, Field(max_length=200, description="The order's id.")]
Fence = Annotated[int, Field(ge=0, lt=1 << 62, description="From `claim_order`.")]


class Orders:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._store = scope, scope.store

    def orders(self, id: Id | None = None) -> str:
        """List this project's latest orders. With an id, show where that one stands, and its result if it has one."""
        store, project = self._store, self._scope.to_read()
        if id is None:
            latest = reversed(list_orders(store, (*OPEN, *SETTLED), project, LISTED))
            entries = (wording.order_entry(order) for order in latest if self._scope.may_leave(order.id))
            return wording.fitted(entries, "No more fit.") or "This project has no orders."
        order = find_order(store, self._own(id))
        posts = {event.payload.kind: event.id for event in events_of(store, order.id, Posted)}
        if not self._scope.may_leave(order.id, *posts.values()):
            raise NotAllowed("That order draws on local-only words, which Helm gives to no agent.")
        return wording.order_in_full(order, posts.get("result"))

    def file_order(
        self,
        text: Annotated[str, Field(description="The whole task. Whoever does it cannot see this conversation.")],
        kind: Literal["think", "research", "external", "command"] = "think",
        using: Annotated[str | None, Field(max_length=200, description="For `command`: which program.")] = None,
    ) -> str:
        """Hand work to Helm, to be done in the background. The result goes to the operator, and `orders` shows it.

        `think` is one considered answer. `research` is a run of hours that may cost money, so file it only when asked to.
        `external` waits for another agent to claim it. `command` runs a program that the operator has configured.
        No command runs, and no file is written, until the operator allows it.
        """
        text = checked(text)
        order = ordering.place_order(self._store, kind, text, Authority.ASSISTANT, self._scope.to_write(), using=using)
        notes = [f"Filed, as order [{order[:SHORT_ID]}].", *ordering.warnings_for(self._store, order)]
        if kind != EXTERNAL and not is_running(self._store.home):
            notes.append("Helm is down; the order starts once the operator runs `helm up`.")
        return " ".join(notes)

    def claim_order(self, context: Context) -> str:
        """Take the next `external` order of this project, to do yourself. Claim one only when the operator asks you to.

        The claim lasts 15 minutes. Keep it with `renew_order`, and finish with `answer_order`.
        """
        taken = ordering.claim_external(self._store, client_name(context), self._scope.to_read())
        if taken is None:
            return "No external order is waiting."
        order = filing(self._store, taken.id)
        if not self._scope.may_leave(order.id):
            queue.release(self._store, queue.Claim(order, taken.fence), "It draws on local-only words.")
            raise NotAllowed("The next order draws on local-only words, which Helm gives to no agent.")
        return (
            f"Order [{taken.id[:SHORT_ID]}] is yours for {taken.seconds // 60} minutes, with fence {taken.fence}. "
            f"Filed by: {wording.voice(order.authority, None)}.\n{wording.page(taken.text, 0)}"
        )

    def renew_order(self, id: Id, fence: Fence) -> str:
        """Keep your claim on an order for another 15 minutes."""
        queue.renew(self._store, queue.Claim(filing(self._store, self._own(id)), fence))
        return f"It is yours for another {queue.LEASE // 60} minutes."

    def answer_order(self, id: Id, fence: Fence, text: Annotated[str, Field(description="The whole result.")]) -> str:
        """Submit the result of an order that you claimed. It cannot answer a question that waits on the operator."""
        ordering.answer_external(self._store, self._own(id), text, fence, by=Authority.ASSISTANT)
        return "Accepted. The order closes once the result reaches the operator."

    def _own(self, beginning: str) -> str:
        """A grant lets a project read another's memory, and not handle its orders."""
        found = self._scope.ids(beginning, "orders")
        return the_one([each for each in found if filing(self._store, each).project == self._scope.found()], "order")
