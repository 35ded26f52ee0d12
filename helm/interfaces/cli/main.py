"""The `helm` command."""

import os
import sys

import typer

from helm.errors import HelmError
from helm.interfaces.cli import chat, doctor, ledger, memory, models, running, service, sweeping, tokens
from helm.interfaces.cli.output import InProject, note

app = typer.Typer(
    help="Helm keeps what you and your AI tools said, and answers from it. With no command, it opens the chat.",
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which hold conversations
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (chat, memory, sweeping, ledger, running, doctor):
    app.add_typer(commands.app)
app.command()(service.logs)
for name, group in (("models", models), ("service", service), ("tokens", tokens)):
    app.add_typer(group.app, name=name)


@app.callback(invoke_without_command=True)
def open_chat(context: typer.Context, project: InProject = None) -> None:
    if context.invoked_subcommand is None:
        chat.chat(project=project)
    elif project is not None:
        context.default_map = {context.invoked_subcommand: {"project": project}}


def main() -> None:
    os.umask(0o077)
    try:
        app()
    except HelmError as error:
        note(str(error))
        sys.exit(1)
    except Exception as error:
        if (apsw := sys.modules.get("apsw")) and isinstance(error, apsw.CorruptError | apsw.NotADBError | apsw.IOError):
            note(f"The store cannot be read ({error}); run `helm verify`.")
            sys.exit(1)
        raise
