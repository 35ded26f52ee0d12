"""`helm inbox`: what has come back from other tools, and the ways in."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, note, say
from helm.prose import counted, day, one_line
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.continuity.inbox.records import Return

app = typer.Typer(help="What other tools have sent back. It can propose; you decide.", invoke_without_command=True)

Id = Annotated[str, typer.Argument(metavar="ID")]
ForProject = Annotated[str, typer.Option("--project", "-p", metavar="NAME", help="The project that it returns to.")]


@app.callback()
def listing(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Settled returns and plain commits too.")] = False,
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    if context.invoked_subcommand:
        return
    from helm.continuity.inbox.collecting import collect, places, problems_at
    from helm.continuity.inbox.records import returns
    from helm.projects.identity import project_names, require_project

    store = the_store()
    scope, names = require_project(store, project), project_names(store)
    collect(store)
    found = returns(store, scope, open_only=not everything)
    if as_json:
        emit_json(found)
        return
    for came in found:
        status = "" if came.status == "open" else f"[{came.status}] "
        say(f"{came.id[:SHORT_ID]}  {day(came.at):>11}  {status}{one_line(came.text)}")
        _say_proposals(came)
        answers = f", answering handoff {came.handoff[:SHORT_ID]}" if came.handoff else ""
        dim(f"  {one_line(came.origin)}, for {names.get(came.project or '', 'a forgotten project')}{answers}")
    if not found:
        say("Nothing is waiting. `helm inbox sources` shows the ways in.")
    elif any(came.status == "open" for came in found):
        dim("None of this is decided until you run `helm inbox accept ID`. `helm inbox dismiss ID` clears one.")
    if unread := sum(len(problems_at(store, place)) for place in places(store) if scope in (None, place.project)):
        note(f"{counted(unread, 'thing')} could not be read; `helm inbox sources` says why.")


app.command("list", help="The same as `helm inbox`.")(listing)


@app.command()
def show(return_id: Id, as_json: AsJson = False) -> None:
    """One return in full, with where it came from."""
    from helm.continuity.inbox.records import find_return

    came = find_return(the_store(), return_id)
    if as_json:
        emit_json(came)
        return
    say(came.text + "\n")
    _say_proposals(came)
    dim(f"  a return, {came.status}; {day(came.at)}, by {came.source.via}, authority {came.authority}")
    mark = {"drop": "sha-256", "commit": "commit"}.get(came.source.via, "sender's id")
    details = [("from", came.sender), ("path", came.source.path), (mark, came.source.message_id)]
    for label, value in (*details, ("handoff", came.handoff), *(("decision", made) for made in came.decisions)):
        if value:
            dim(f"  {label}: {one_line(value, 1000)}")


@app.command()
def accept(
    return_id: Id,
    text: Annotated[list[str] | None, typer.Argument(help="The decision in your own words.")] = None,
    pick: Annotated[int | None, typer.Option(metavar="N", help="Which proposal, if it has several.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a return's proposal your decision."""
    from helm.continuity.inbox import settling

    made = settling.accept(the_store(), return_id, " ".join(text) if text else None, pick)
    emit_json(made) if as_json else say(f"Decided ({made.id[:SHORT_ID]}): {made.text}")


@app.command()
def dismiss(return_id: Id, as_json: AsJson = False) -> None:
    """Clear a return from the inbox. It stays on record."""
    from helm.continuity.inbox import settling

    came = settling.dismiss(the_store(), return_id)
    emit_json(came) if as_json else say(f"Dismissed: {one_line(came.text)}")


@app.command()
def connect(folder: Path, project: ForProject, as_json: AsJson = False) -> None:
    """Make a folder a project's drop folder."""
    from helm.continuity.inbox import drops

    path = drops.connect(the_store(), folder, project)
    if as_json:
        emit_json({"path": str(path), "project": project})
    else:
        say(f"Each text file in {path} is now a return to {project}.")


@app.command()
def disconnect(folder: Path, as_json: AsJson = False) -> None:
    """Stop reading a drop folder. What came from it stays."""
    from helm.continuity.inbox import drops

    path = drops.disconnect(the_store(), folder)
    emit_json({"path": str(path)}) if as_json else say(f"No longer reading {path}. It stays excluded from the sweep.")


@app.command()
def token(name: str, project: ForProject, as_json: AsJson = False) -> None:
    """Make a token that can only post returns to one project, and print it, this once."""
    from helm.home.tokens import Caller
    from helm.interfaces.cli.tokens import hand_out
    from helm.projects.identity import require_project

    hand_out(Caller(name, "external", require_project(the_store(), project), inbox=True), as_json)


@app.command()
def sources(as_json: AsJson = False) -> None:
    """The drop folders, repositories and tokens, and what could not be read."""
    from helm.continuity.inbox.collecting import places, problems_at
    from helm.home.tokens import issued
    from helm.projects.identity import project_names

    store = the_store()
    ways: list[tuple[str, str, str | None, list[str]]] = [
        *((place.kind, place.path, place.project, problems_at(store, place)) for place in places(store)),
        *(("token", caller.name, caller.project, []) for caller in issued(store.home).values() if caller.inbox),
    ]
    if as_json:
        emit_json([dict(zip(("kind", "name", "project", "problems"), way, strict=True)) for way in ways])
        return
    names = project_names(store)
    for kind, name, project, problems in ways:
        say(f"{kind} {name}, for {names.get(project or '', 'a forgotten project')}")
        for problem in problems:
            say(f"  Not read: {problem}.")
    if not ways:
        say("There is no way in yet: see `helm inbox connect`, `helm inbox token` and `helm project bind`.")


def _say_proposals(came: "Return") -> None:
    for number, proposal in enumerate(came.proposals, 1):
        say(f"  proposes{f' ({number})' if len(came.proposals) > 1 else ''}: {proposal}")
