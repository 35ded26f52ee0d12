"""`helm project`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from helm.errors import BadInput
from helm.interfaces.cli import lineage, revival
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, emit_json, say

app = typer.Typer(help="A project's names, lineage, policy, bindings and state. `helm projects` lists them.")
app.add_typer(lineage.app)
app.add_typer(revival.app)


class Tier(StrEnum):
    write = "write"
    command = "command"
    tools = "tools"


@app.command("set")
def set_(
    name: str,
    local_only: Annotated[
        bool | None, typer.Option("--local-only/--no-local-only", help="Keep its text from hosted seats.")
    ] = None,
    workspace: Annotated[Path | None, typer.Option(help="The folder that its orders may read.")] = None,
    no_workspace: Annotated[bool, typer.Option("--no-workspace", help="Take that folder away.")] = False,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="COMMAND", help="Add a command line to the allow-list.")
    ] = None,
    disallow: Annotated[list[str] | None, typer.Option(metavar="COMMAND", help="Remove one.")] = None,
    grant: Annotated[list[Tier] | None, typer.Option(help="Stop asking before this.")] = None,
    revoke: Annotated[list[Tier] | None, typer.Option(help="Ask again.")] = None,
    as_json: AsJson = False,
) -> None:
    """Change a project's policy, and show it. A project that does not exist is made."""
    from helm.projects.identity import find_project
    from helm.projects.policy import change_policy, policy_of

    store = the_store()
    old = policy_of(store, find_project(store, name))
    if workspace and not (workspace := workspace.expanduser().resolve()).is_dir():
        raise BadInput(f"There is no folder at {workspace}.")
    if unknown := set(disallow or ()) - set(old.commands):
        raise BadInput(f"{unknown.pop()!r} is not on the allow-list.")
    policy = change_policy(
        store,
        name,
        local_only=old.local_only if local_only is None else local_only,
        workspace=None if no_workspace else str(workspace) if workspace else old.workspace,
        commands=tuple(
            line
            for line in dict.fromkeys([*old.commands, *map(_runnable, allow or ())])
            if line not in (disallow or ())
        ),
        grants=tuple(sorted({*old.grants, *map(str, grant or ())} - set(revoke or ()))),
    )
    if as_json:
        emit_json({field: getattr(policy, field) for field in policy.__struct_fields__})
        return
    say(f"local-only  {'yes' if policy.local_only else 'no'}\nworkspace   {policy.workspace or 'none'}")
    say(f"allow-list  {'; '.join(policy.commands) or 'empty'}\ngranted     {', '.join(policy.grants) or 'nothing'}")


def _runnable(line: str) -> str:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise BadInput(f"{line!r} has an unclosed quote.") from error
    if not words or {"|", "&&", "||", ";", ">", "<"} & set(words):
        raise BadInput(f"{line!r} needs a shell, and orders have none; put it in a script.")
    return line
