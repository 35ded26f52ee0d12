"""`helm service` and `helm logs`."""

import sys
from typing import Annotated

import typer

from helm.errors import BadInput
from helm.home.paths import find_home
from helm.interfaces.cli.output import AsJson, emit_json, note, say

app = typer.Typer(help="Start Helm at login, with systemd or launchd.", no_args_is_help=True)


@app.command()
def install(as_json: AsJson = False) -> None:
    """Start Helm now and at every login."""
    from helm.home import service

    installed = service.install(find_home())
    if as_json:
        emit_json(installed)
        return
    say(f"Helm is starting, and will start at every login. The service is {installed.file}.")
    if installed.file.endswith(".service"):
        note("To keep it running after you log out, run `loginctl enable-linger`.")


@app.command()
def uninstall(as_json: AsJson = False) -> None:
    """Stop the service and remove it. The home is kept."""
    from helm.home import service

    removed = service.uninstall(find_home())
    if as_json:
        emit_json(removed)
    else:
        say(f"Stopped the service and removed {removed.file}." if removed else "This home has no service installed.")


def logs(
    role: Annotated[str | None, typer.Argument(help="A role, or supervisord. All of them when left out.")] = None,
    lines: Annotated[int, typer.Option("--lines", "-n", min=0, help="How many earlier lines to show.")] = 40,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep showing new lines until Ctrl-C.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what Helm's processes logged."""
    from helm.home.logs import read_logs

    if as_json and follow:
        raise BadInput("--json prints one value and ends, so it cannot be used with --follow.")
    found = read_logs(find_home(), role, last=lines, follow=follow)
    if as_json:
        emit_json(list(found))
        return
    line = None
    for line in found:
        say(line.text if role else f"{line.process:<11} {line.text}")
        sys.stdout.flush()
    if line is None and lines:
        note("Nothing has been logged yet.")
