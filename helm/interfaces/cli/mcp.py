"""`helm mcp`."""

from pathlib import Path
from typing import Annotated

import typer

from helm.errors import BadInput
from helm.interfaces.cli.opening import the_store

app = typer.Typer()


@app.command()
def mcp(
    project: Annotated[
        str | None, typer.Option("--project", "-p", metavar="NAME", help="Otherwise, the working folder's project.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,  # the protocol is JSON already
) -> None:
    """Serve one project to an agent, over MCP on stdin and stdout."""
    from helm.interfaces.mcp.scope import Scope
    from helm.interfaces.mcp.server import server_for
    from helm.projects.identity import checked_name

    try:
        folder = Path.cwd()
    except FileNotFoundError:
        raise BadInput("The working folder no longer exists; start `helm mcp` in one that does.") from None
    server_for(Scope(the_store(), None if project is None else checked_name(project), folder)).run()
