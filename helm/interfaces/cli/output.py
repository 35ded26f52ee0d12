"""What commands print. Stored text is data, so nothing in it reaches the terminal as an escape sequence."""

import sys
from typing import Annotated

import msgspec
import typer

from helm.prose import printable

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
InProject = Annotated[str | None, typer.Option("--project", "-p", help="Only this project.", metavar="NAME")]
OffRecord = Annotated[bool, typer.Option("--off-record", help="Keep nothing that is said.")]


def emit_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def say(text: str = "") -> None:
    print(printable(text))


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def dim(text: str) -> None:
    """A line of detail under what was just said."""
    typer.secho(printable(text), dim=True)
