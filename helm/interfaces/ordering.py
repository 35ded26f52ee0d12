"""Filing, claiming and answering orders, as the command line and the API both do it."""

from datetime import UTC, datetime
from math import inf

from msgspec import Struct, convert

from helm.errors import BadInput
from helm.home.settings import load_settings
from helm.memory.words import checked
from helm.orders import queue
from helm.orders.events import EXTERNAL, Caps, Filed
from helm.orders.records import filing
from helm.orders.schedules import read_schedule
from helm.store.events import Authority
from helm.store.ledger import Store
from helm.wiring import ORDER_KINDS

MOST_CYCLES = 500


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
    caps: Caps | None = None,
) -> str:
    """What can be seen to be wrong is refused now, not when the order runs. Returns its id."""
    if kind not in (*ORDER_KINDS, EXTERNAL):
        raise BadInput(f"An order's kind is one of {', '.join(ORDER_KINDS)} and {EXTERNAL}.")
    if kind == "command":
        from helm.orders.kinds.command import command_for

        command_for(store, load_settings(store.home), using, project)
    if caps and kind != "research":
        raise BadInput("Only a research order takes caps.")
    due, cron, unread = read_schedule(when, datetime.now(UTC))[:3] if when else (None, None, "")
    if unread:
        raise BadInput(f"Helm did not understand {unread!r} as part of a time.")
    with store.write() as tx:
        return queue.file_order(tx, Filed(kind, text, using, due, cron, caps), by, project, conversation).id


def caps_of(cycles: int | None, minutes: float | None, dollars: float | None) -> Caps | None:
    asked = {"cycles": cycles, "minutes": minutes, "dollars": dollars}
    given = {name: cap for name, cap in asked.items() if cap is not None}
    if not all(0 < cap < inf for cap in given.values()) or (cycles or 0) > MOST_CYCLES:
        raise BadInput(f"Research takes 1 to {MOST_CYCLES} cycles, and caps on time and money that are above zero.")
    return convert(given, Caps) if given else None


def warnings_for(store: Store, order: str) -> tuple[str, ...]:
    """What whoever files an order should know at once."""
    filed = filing(store, order)
    if filed.payload.kind != "research":
        return ()
    from helm.tetraform.seating import seating

    return seating(store, load_settings(store.home), filed.project, [filed.id]).warnings


def claim_external(store: Store, holder: str, project: str | None) -> Taken | None:
    queue.expire_leases(store)
    claim = queue.claim_next(store, holder, external=True, project=project)
    return Taken(claim.order.id, claim.order.payload.text, claim.fence, queue.LEASE) if claim else None


def answer_external(
    store: Store,
    order: str,
    text: str,
    fence: int | None,
    project: str | None = None,
    by: Authority = Authority.EXTERNAL,
) -> None:
    """Whoever submits it, a result is an outside claim and never the operator's words."""
    filed = filing(store, order, project)
    # A fence is only a number, so it must not let a caller answer for the worker.
    queue.accept_result(store, filed, checked(text), by, fence if filed.payload.kind == EXTERNAL else None)
