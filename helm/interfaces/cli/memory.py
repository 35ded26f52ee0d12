"""remember and recall."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from helm.home.paths import find_home
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, say
from helm.prose import one_line
from helm.store.events import SHORT_ID, Authority

if TYPE_CHECKING:
    from helm.memory.recall.hits import Hit

app = typer.Typer()


@app.command()
def remember(text: list[str], project: InProject = None, as_json: AsJson = False) -> None:
    """Keep something, in your own words."""
    from helm.memory import words
    from helm.store.masking import MASK

    event = words.remember(the_store(), " ".join(text), Authority.OPERATOR, project)
    if as_json:
        emit_json({"id": event.id, "text": event.payload.text})
    else:
        masked = " A credential in it was masked." if MASK in event.payload.text else ""
        say(f"Kept, with id {event.id[:SHORT_ID]}.{masked}")


@app.command()
def recall(
    query: list[str],
    k: Annotated[int, typer.Option("-k", help="How many hits.")] = 10,
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    """Search everything on record, by keyword and by meaning."""
    hits = _search(" ".join(query), k, project)
    if as_json:
        emit_json(hits)
        return
    if not hits:
        say("Nothing is on record yet; try `helm import` or `helm remember`.")
    for hit in hits:
        say(one_line(hit.text, 400))
        dim(f"  {hit.who}, {hit.when}, {hit.where}, id {hit.id[:SHORT_ID]}")


def _search(text: str, k: int, project: str | None) -> "list[Hit]":
    from helm.interfaces.cli import client
    from helm.memory.recall.hits import Hit, Query

    with suppress(client.Unreachable):
        return client.get(find_home(), "/api/recall", list[Hit], q=text, k=k, project=project)

    from helm.home.settings import load_settings
    from helm.memory.recall.search import Recall
    from helm.memory.recall.vectors import adopt, embed_next
    from helm.projects.identity import require_project
    from helm.seats.encoders import Embedder

    store = the_store()
    embedder = Embedder(load_settings(store.home).models.embedder)
    if not store.alarm_reason():  # what was remembered while Helm was down has no vector yet
        adopt(store, embedder)
        embed_next(store, embedder)
    return Recall(store, embedder).search(Query(text, k, require_project(store, project)))
