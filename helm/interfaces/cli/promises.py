"""`helm owed`: what the operator owes and is owed."""

from typing import TYPE_CHECKING, Annotated

import typer

from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, say
from helm.prose import day, one_line
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.memory.promises.owed import Promise, Quote

app = typer.Typer(help="List what you owe and are owed; close, drop or reopen a promise.", invoke_without_command=True)
PromiseId = Annotated[str, typer.Argument(metavar="ID")]


@app.callback()
def listing(
    context: typer.Context,
    project: InProject = None,
    everything: Annotated[bool, typer.Option("--all", help="Closed and dropped ones too.")] = False,
    as_json: AsJson = False,
) -> None:
    if context.invoked_subcommand:
        return
    from helm.memory.promises.owed import promises
    from helm.projects.identity import require_project

    store = the_store()
    found = promises(store, require_project(store, project), closed=everything)
    if as_json:
        emit_json(found)
        return
    for direction, heading in (("owes", "You owe"), ("owed", "You are owed")):
        own = [promise for promise in found if promise.direction == direction]
        say(f"{heading}:" if own else f"{heading} nothing that Helm has a record of.")
        for promise in own:
            say(f"  {promise.id[:SHORT_ID]}  {_summary(promise)}")
            for quote in (promise.quotes[0], *promise.quotes[1:][-1:], *filter(None, [promise.closed_by])):
                dim(f"      {_cited(quote)}")


@app.command()
def done(promise: PromiseId, as_json: AsJson = False) -> None:
    """Close a promise as kept."""
    _mark(promise, "done", as_json)


@app.command()
def drop(promise: PromiseId, as_json: AsJson = False) -> None:
    """Drop a promise that was called off, or never was one."""
    _mark(promise, "dropped", as_json)


@app.command()
def reopen(promise: PromiseId, as_json: AsJson = False) -> None:
    """Put a closed or dropped promise back on its list."""
    _mark(promise, "open", as_json)


def _mark(beginning: str, state: str, as_json: bool) -> None:
    from helm.memory.promises.matters import State
    from helm.memory.promises.owed import mark

    promise = mark(the_store(), beginning, State(state))
    emit_json(promise) if as_json else say(f"{promise.id[:SHORT_ID]}  {_summary(promise)}")


def _summary(promise: "Promise") -> str:
    parts = [one_line(f"{promise.who}: {promise.what}" if promise.who else promise.what)]
    if promise.due:
        parts.append(f"due {promise.due:%a} {day(promise.due)}" + (f" {promise.due:%H:%M}" if promise.timed else ""))
    elif promise.due_phrase:
        parts.append(f"date unclear ({promise.due_phrase})")
    if promise.overdue or promise.state != "open":
        parts.append("OVERDUE" if promise.overdue else f"[{promise.state}]")
    return "  ".join(parts)


def _cited(quote: "Quote") -> str:
    return f"“{one_line(quote.text)}” ({quote.source.where}, {day(quote.said_at)}, {quote.event[:SHORT_ID]})"
