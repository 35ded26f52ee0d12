"""`helm tokens`: API tokens for other programs."""

from enum import StrEnum
from typing import Annotated

import typer

from helm.home import tokens
from helm.home.paths import find_home
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, emit_json, note, say

app = typer.Typer(help="List, add and revoke API tokens for other programs.", invoke_without_command=True)


class SpeaksAs(StrEnum):
    assistant = "assistant"
    external = "external"
    operator = "operator"


@app.callback()
def listing(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    from helm.projects.identity import project_names

    store = the_store()
    names, callers = project_names(store), [tokens.OPERATOR, *tokens.issued(store.home).values()]
    if as_json:
        emit_json(callers)
        return
    for caller in callers:
        scope = names.get(caller.project, "a forgotten project") if caller.project else "every project"
        reach = f"only posts returns to {scope}" if caller.inbox else f"speaks as {caller.authority}, sees {scope}"
        say(f"{caller.name}: {reach}")


@app.command()
def add(
    name: str,
    authority: Annotated[
        SpeaksAs, typer.Option(help="Use operator only for a client that you type into.")
    ] = SpeaksAs.assistant,
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    """Make a token and print it, this once."""
    from helm.projects.identity import require_project

    store = the_store()
    hand_out(tokens.Caller(name, authority.value, require_project(store, project)), as_json)


def hand_out(caller: tokens.Caller, as_json: bool) -> None:
    token = tokens.issue(find_home(), caller)
    emit_json({"name": caller.name, "token": token}) if as_json else say(token)
    note("Helm keeps only a digest of this token, so it cannot be shown again.")


@app.command()
def revoke(name: str, as_json: AsJson = False) -> None:
    """End a token, at once."""
    tokens.revoke(find_home(), name)
    emit_json({"name": name}) if as_json else say(f"Revoked {name}.")
