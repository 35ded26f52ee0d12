"""`helm order`."""

from typing import TYPE_CHECKING, Annotated

import typer

from helm.interfaces.cli.opening import launched_by_helm, the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, note, say
from helm.prose import counted, one_line
from helm.store.events import SHORT_ID, Authority

if TYPE_CHECKING:
    from helm.orders.events import Caps
    from helm.orders.records import Order
    from helm.store.ledger import Store

app = typer.Typer(help="Hand work off, and follow it.", invoke_without_command=True)

Id = Annotated[str, typer.Argument(metavar="ID")]


@app.callback()
def listing(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Closed, failed and cancelled ones too.")] = False,
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    if context.invoked_subcommand:
        return
    from helm.orders.events import OPEN, SETTLED
    from helm.orders.records import list_orders
    from helm.projects.identity import require_project

    store = the_store()
    orders = list_orders(store, (*OPEN, *(SETTLED if everything else SETTLED[:1])), require_project(store, project))
    if as_json:
        emit_json(orders)
        return
    for order in orders:
        say(f"{order.id[:SHORT_ID]}  {order.status:<10}{order.kind:<9}{one_line(order.text, 100)}")
    if not orders:
        say("No order is open; `helm order add` hands work off.")


app.command("list", help="The same as `helm order`.")(listing)


@app.command()
def add(
    text: list[str],
    kind: Annotated[str, typer.Option(help="think, command, research or external.")] = "think",
    using: Annotated[str | None, typer.Option(help="For a command order: which of helm.toml's [commands].")] = None,
    when: Annotated[str | None, typer.Option(help='Such as "tonight at 11" or "every Monday at 8".')] = None,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="The chat that the result goes to.")] = None,
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    """File an order."""
    place(kind, text, project, as_json, conversation, when, using)


def place(
    kind: str,
    text: list[str],
    project: str | None,
    as_json: bool,
    conversation: str | None = None,
    when: str | None = None,
    using: str | None = None,
    caps: "Caps | None" = None,
) -> None:
    from helm.frontman.replies import conversation_id
    from helm.home.supervisor import is_running
    from helm.interfaces.ordering import place_order, warnings_for
    from helm.orders.events import EXTERNAL
    from helm.projects.identity import require_project

    store, chat = the_store(), conversation_id(conversation) if conversation else None
    by = Authority.ASSISTANT if launched_by_helm() else Authority.OPERATOR
    order = place_order(store, kind, " ".join(text), by, require_project(store, project), chat, using, when, caps)
    _tell(store, order, as_json)
    for warning in warnings_for(store, order):
        note(warning)
    if kind != EXTERNAL and not is_running(store.home):
        note("Helm is down; the order starts after `helm up`.")


@app.command()
def show(order: Id, as_json: AsJson = False) -> None:
    """Look at an order. Reading its result here delivers it; --json only looks."""
    from helm.orders.outbox import confirm, pending_about
    from helm.orders.records import filing

    store = the_store()
    waiting = pending_about(store, order := filing(store, order).id)
    _tell(store, order, as_json)
    if waiting and not as_json:
        print(end="", flush=True)
        confirm(store, waiting, "order show")


@app.command()
def log(order: Id, as_json: AsJson = False) -> None:
    """Print an order's steps, and its command's output."""
    import msgspec

    from helm.orders.events import Logged, StepDone
    from helm.orders.records import events_of, filing

    store = the_store()
    order = filing(store, order).id
    entries = sorted(
        [*events_of(store, order, StepDone), *events_of(store, order, Logged)], key=lambda event: event.seq
    )
    if as_json:
        emit_json([event.payload for event in entries])
        return
    for entry in (event.payload for event in entries):
        if isinstance(entry, StepDone):
            dim(f"--- {entry.name}")
            shown = (
                {k: v for k, v in entry.value.items() if k != "original"}
                if isinstance(entry.value, dict)
                else entry.value
            )
            say(shown if isinstance(shown, str) else msgspec.json.encode(shown).decode())
        elif isinstance(entry, Logged):
            say(entry.text.rstrip("\n"))


@app.command()
def claim(
    holder: Annotated[str, typer.Option("--as", help="The agent's name.")] = "agent",
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    """For an outside agent: take the next external order, on a lease of 15 minutes."""
    from helm.interfaces.ordering import claim_external
    from helm.projects.identity import require_project

    store = the_store()
    if as_json:
        emit_json(claim_external(store, holder, require_project(store, project)))
    elif taken := claim_external(store, holder, require_project(store, project)):
        say(f"{taken.text}\n\nAnswer with: helm order answer {taken.id[:SHORT_ID]} --fence {taken.fence} TEXT")
    else:
        say("No external order is waiting.")


@app.command()
def renew(order: Id, fence: Annotated[int, typer.Option(help="From `claim`.")], as_json: AsJson = False) -> None:
    """For an outside agent: keep a claim for another 15 minutes."""
    from helm.orders import queue
    from helm.orders.records import filing

    store = the_store()
    queue.renew(store, queue.Claim(filing(store, order), fence))
    _tell(store, order, as_json)


@app.command()
def answer(
    order: Id,
    text: list[str],
    fence: Annotated[int | None, typer.Option(help="From `claim`.")] = None,
    as_json: AsJson = False,
) -> None:
    """Submit an external order's result."""
    from helm.interfaces.ordering import answer_external

    store = the_store()
    answer_external(store, order, " ".join(text), fence)
    emit_json(_found(store, order)) if as_json else say(
        "Accepted. The order closes once the result reaches the operator."
    )


@app.command()
def reply(order: Id, text: list[str], as_json: AsJson = False) -> None:
    """Answer the question that an order is waiting on."""
    from helm.orders import queue
    from helm.orders.records import filing

    store = the_store()
    queue.reply(store, filing(store, order), " ".join(text))
    _tell(store, order, as_json)


@app.command()
def cancel(order: Id, as_json: AsJson = False) -> None:
    """Stop an order and all that it started. Cancelling a recurring order ends its series."""
    from helm.orders import queue
    from helm.orders.records import filing

    store = the_store()
    queue.cancel(store, filing(store, order))
    _tell(store, order, as_json)


def _found(store: "Store", order: str) -> "Order":
    from helm.orders.records import find_order

    return find_order(store, order)


def _tell(store: "Store", order_id: str, as_json: bool) -> None:
    from helm.orders.clock import explained, spelled

    order = _found(store, order_id)
    if as_json:
        emit_json(order)
        return
    say(f"{order.id[:SHORT_ID]}  {order.status}  {order.kind}: {one_line(order.text)}")
    if order.cycles:
        dim(f"  {counted(order.cycles, 'cycle')} finished" + (f"; {order.outcome}" if order.outcome else ""))
    if order.due:
        dim(f"  starts {spelled(order.due)}" + (f", and recurs {explained(order.cron)}" if order.cron else ""))
    for text in filter(None, (order.question, order.result, order.error)):
        say(f"\n{text}")
    if order.question:
        dim(f"\n  helm order reply {order.id[:SHORT_ID]} TEXT")
    for rejected in order.rejected_results:
        dim(f"  not applied ({rejected.reason}): {one_line(rejected.text)}")
