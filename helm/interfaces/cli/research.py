"""`helm research`."""

from typing import Annotated

import typer

from helm.interfaces.cli.orders import place
from helm.interfaces.cli.output import AsJson, InProject

app = typer.Typer()


@app.command()
def research(
    text: list[str],
    max_cycles: Annotated[int | None, typer.Option(metavar="N", help="20 by default.")] = None,
    max_minutes: Annotated[
        float | None, typer.Option(metavar="N", help="Of work, not waiting; 240 by default.")
    ] = None,
    max_dollars: Annotated[float | None, typer.Option(metavar="N", help="10 by default, within the daily cap.")] = None,
    when: Annotated[str | None, typer.Option(help='Such as "tonight at 11".')] = None,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="The chat that the report goes to.")] = None,
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    """File a long piece of research, in which each step is challenged."""
    from helm.interfaces.ordering import caps_of

    caps = caps_of(max_cycles, max_minutes, max_dollars)
    place("research", text, project, as_json, conversation, when, caps=caps)
