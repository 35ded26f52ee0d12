"""`helm capsule`."""

from typing import Annotated

import typer

from helm.errors import BadInput
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, emit_json, say

app = typer.Typer()


@app.command()
def capsule(
    project: InProject = None,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Only this conversation.")] = None,
    budget: Annotated[int, typer.Option(help="The most characters.")] = 10_000,
    as_json: AsJson = False,
) -> None:
    """Print the text with which another session can carry on."""
    from helm.continuity.capsule.building import build_capsule
    from helm.continuity.certus.tightening import tightened
    from helm.home.settings import load_settings
    from helm.projects.identity import require_project

    store = the_store()
    if conversation and not store.rows("SELECT 1 FROM events WHERE conversation = ? LIMIT 1", conversation):
        raise BadInput(f"There is no conversation {conversation!r}; `helm show ID` gives a message's.")
    made = build_capsule(store, require_project(store, project), conversation, budget)
    made = tightened(store, load_settings(store.home), made)
    emit_json({"text": made.text, "sources": made.sources}) if as_json else say(made.text)
