"""The `helm` command."""

import os
import sys
from typing import Annotated

import typer

from helm.errors import BadInput, HelmError, NotAllowed
from helm.home.paths import NAME
from helm.interfaces.cli.contents import Contents
from helm.interfaces.cli.opening import launched_by_helm
from helm.interfaces.cli.output import InProject, OffRecord, note, say

_FOR_AGENTS = {("order", command) for command in ("add", "claim", "renew", "answer")}

app = typer.Typer(
    cls=Contents,
    help="Helm keeps what you and your AI tools said, and answers from it. With no command, it opens the chat.",
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which hold conversations
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def open_chat(
    context: typer.Context,
    project: InProject = None,
    off_record: OffRecord = False,
    version: Annotated[bool, typer.Option("--version", help="Print Helm's version.")] = False,
) -> None:
    if version:
        from importlib import metadata

        say(f"{NAME} {metadata.version(NAME)}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from helm.interfaces.cli.chat import chat

        chat(project=project, off_record=off_record)
    elif project is not None or off_record:
        raise BadInput("Put that option after the command's name.")


def main() -> None:
    os.umask(0o077)
    try:
        arguments = _project_last(sys.argv[1:])
        if launched_by_helm() and tuple(arguments[:2]) not in _FOR_AGENTS:
            raise NotAllowed(
                "A program that an order started may only run `helm order add`, `claim`, `renew` and `answer`."
            )
        sys.exit(app(arguments, standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except Exception as error:
        if (sentence := _explained(error)) is None:
            raise
        note(sentence)
        sys.exit(getattr(error, "exit_code", 1))


def _project_last(arguments: list[str]) -> list[str]:
    """`helm --project P log` is `helm log --project P`."""
    return [*arguments[2:], *arguments[:2]] if arguments[:1] in (["--project"], ["-p"]) else arguments


def _explained(error: Exception) -> str | None:
    if isinstance(error, HelmError):
        return str(error)
    if hasattr(error, "format_message"):  # Typer's usage errors, whose base class it keeps private
        return " ".join(f"{error.format_message()} See `--help`.".split())
    if isinstance(error, UnicodeEncodeError):
        return "An argument is not valid UTF-8."
    if (apsw := sys.modules.get("apsw")) and isinstance(error, apsw.CorruptError | apsw.NotADBError | apsw.IOError):
        return f"The store cannot be read ({error}); run `helm verify`."
    return None
