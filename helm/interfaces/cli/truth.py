"""`helm changes`."""

from typing import Annotated

import typer

from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, say
from helm.prose import day, one_line
from helm.store.events import SHORT_ID

app = typer.Typer(help="List the statements that newer ones superseded, or undo that.", invoke_without_command=True)


@app.callback()
def listing(context: typer.Context, project: InProject = None, as_json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    from helm.memory.truth.changes import changes
    from helm.projects.identity import require_project

    store = the_store()
    found = changes(store, require_project(store, project))
    if as_json:
        emit_json(found)
        return
    for change in found:
        say(f"{change.id[:SHORT_ID]}  {day(change.at):>11}  {one_line(change.new)}")
        dim(f"{'replaced':>23}  {one_line(change.old)}")
    if not found:
        say("Nothing has been superseded.")


@app.command()
def undo(change: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Let both statements stand."""
    from helm.memory.truth.changes import undo_change

    undone = undo_change(the_store(), change)
    emit_json({"id": undone}) if as_json else say("Both statements now stand.")
