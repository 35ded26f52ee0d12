"""`helm conflicts`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, say
from helm.prose import day, one_line
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.memory.truth.conflicts import Keep

app = typer.Typer(help="List the statements that cannot both be true, and settle them.", invoke_without_command=True)

ConflictId = Annotated[str, typer.Argument(metavar="ID")]


class Which(StrEnum):
    FIRST = "1"
    SECOND = "2"
    BOTH = "both"


_KEPT: "dict[Which, Keep]" = {Which.FIRST: "earlier", Which.SECOND: "later", Which.BOTH: "both"}


@app.callback()
def listing(context: typer.Context, project: InProject = None, as_json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    from helm.memory.truth.conflicts import conflicts
    from helm.projects.identity import require_project

    store = the_store()
    found = conflicts(store, require_project(store, project))
    if as_json:
        emit_json(found)
        return
    for conflict in found:
        say(conflict.id[:SHORT_ID] + ("  goes against a decision" if conflict.against_decision else ""))
        for number, side in enumerate(conflict.statements, 1):
            say(f"  {number}  “{one_line(side.text, 400)}”")
            dim(f"     {day(side.at)}, {side.source.where}")
    say(
        "Settle one with `helm conflicts keep ID 1|2|both`, or all with `helm review`."
        if found
        else "No open conflicts."
    )


@app.command()
def keep(conflict: ConflictId, which: Which, as_json: AsJson = False) -> None:
    """Keep the earlier statement, the later or both. You will not be asked again."""
    from helm.memory.truth.conflicts import settle

    settled, kept = settle(the_store(), conflict, _KEPT[which]), _KEPT[which]
    outcome = "Both stand." if kept == "both" else f"The {kept} one stands."
    emit_json({"id": settled, "keep": kept}) if as_json else say(
        f"{outcome} `helm conflicts undo {settled[:SHORT_ID]}` opens it again."
    )


@app.command()
def undo(conflict: ConflictId, as_json: AsJson = False) -> None:
    """Open a settled conflict again."""
    from helm.memory.truth.conflicts import reopen

    opened = reopen(the_store(), conflict)
    emit_json({"id": opened}) if as_json else say("It is open again.")
