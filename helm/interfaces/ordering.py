"""Filing, claiming and answering orders, as the command line and the API both do it."""

from datetime import UTC, datetime

from msgspec import Struct

from helm.errors import BadInput
from helm.home.settings import load_settings
from helm.memory.words import checked
from helm.orders import queue
from helm.orders.events import EXTERNAL, Filed
from helm.orders.records import filing
from helm.orders.schedules import read_schedule
from helm.store.events import Authority
from helm.store.ledger import Store
from helm.wiring import ORDER_KINDS


class Taken(Struct, frozen=True):
    id: str
    text: str
    fence: int
    seconds: int  # until the lease runs out


def place_order(
    store: Store,
    kind: str,
    text: str,
    by: Authority,
    project: str | None = None,
    conversation: str | None = None,
    using: str | None = None,
    when: str | None = None,
) -> str:
    """What can be seen to be wrong is refused now, not when the order runs. Returns its id."""
    if kind not in (*ORDER_KINDS, EXTERNAL):
        raise BadInput(f"An order's kind is one of {', '.join(ORDER_KINDS)} and {EXTERNAL}.")
    if kind == "command":
        from helm.orders.kinds.command import command_for

        command_for(store, load_settings(store.home), using, project)
    due, cron, unread = read_schedule(when, datetime.now(UTC))[:3] if when else (None, None, "")
    if unread:
        raise BadInput(f"Helm did not understand {unread!r} as part of a time.")
    with store.write() as tx:
        return queue.file_order(tx, Filed(kind, text, using, due, cron), by, project, conversation).id


def claim_external(store: Store, holder: str, project: str | None) -> Taken | None:
    queue.expire_leases(store)
    claim = queue.claim_next(store, holder, external=True, project=project)
    return Taken(claim.order.id, claim.order.payload.text, claim.fence, queue.LEASE) if claim else None


def answer_external(store: Store, order: str, text: str, fence: int | None, project: str | None = None) -> None:
    """Whoever submits it, a result is an outside claim and never the operator's words."""
    filed = filing(store, order, project)
    # A fence is only a number, so it must not let a caller answer for the worker.
    queue.accept_result(
        store, filed, checked(text), Authority.EXTERNAL, fence if filed.payload.kind == EXTERNAL else None
    )
