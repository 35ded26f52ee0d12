"""remember and recall."""

from contextlib import suppress
from typing import Annotated

import typer

from helm.errors import HelmError
from helm.home.paths import find_home
from helm.interfaces.cli.opening import catch_up, the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, say
from helm.prose import day, one_line
from helm.store.events import SHORT_ID, Authority

app = typer.Typer()

SOON_DONE = 500
WIDTH = 400  # characters shown of a hit


@app.command()
def remember(text: list[str], project: InProject = None, as_json: AsJson = False) -> None:
    """Keep something, in your own words."""
    from helm.home.supervisor import is_running
    from helm.memory import words
    from helm.memory.indexing import backlog
    from helm.store.masking import MASK

    store = the_store()
    event = words.remember(store, " ".join(text), Authority.OPERATOR, project)
    if not is_running(store.home) and backlog(store) <= SOON_DONE:  # or `who` and `owed` would not know of it yet
        with suppress(HelmError):  # it is kept even if the models are not fetched
            catch_up(store)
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
    person: Annotated[
        str | None, typer.Option(help="Said by them, or naming them; `me` is you.", metavar="NAME")
    ] = None,
    kind: Annotated[str | None, typer.Option(help="Such as message, tool_result, decision, fact or result.")] = None,
    since: Annotated[str | None, typer.Option(help="Said on or after this date.", metavar="DATE")] = None,
    until: Annotated[str | None, typer.Option(help="Said on or before this date.", metavar="DATE")] = None,
    as_of: Annotated[str | None, typer.Option(help="Search as if it were this date.", metavar="DATE")] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Slower: a second model rereads the best matches.")] = False,
    as_json: AsJson = False,
) -> None:
    """Search everything on record, by keyword and by meaning."""
    from helm.interfaces.searching import Searcher
    from helm.memory.recall.excerpts import excerpt
    from helm.memory.recall.hits import Query
    from helm.memory.recall.moments import first_moment, last_moment

    text, times = " ".join(query), (first_moment(since), last_moment(until), last_moment(as_of))
    hits = Searcher(find_home()).search(Query(text, k, None, False, person, kind, *times, deep), project)
    if as_json:
        emit_json(hits)
        return
    if not hits and any((project, person, kind, *times)):
        say("Nothing on record matches within those filters.")
    elif not hits:
        say("Nothing is on record yet; try `helm import` or `helm remember`.")
    for hit in hits:
        say(excerpt(hit.text, text, WIDTH))
        if hit.research and hit.research.grounds:
            say(f"  retracted: {one_line(hit.research.grounds, WIDTH)}")
        for standing in hit.statements:
            if later := standing.superseded_by:
                say(f"  superseded on {day(later.at)} by: {one_line(later.text)}")
            elif standing.status == "revoked":
                say(f"  revoked: {one_line(standing.text)}")
            elif standing.status == "in_force":
                say(f"  decision: {one_line(standing.text)}" if standing.text != hit.text else "  a decision in force")
            if other := standing.disputed_by:
                say(f"  disputed: on {day(other.at)} it was “{one_line(other.text)}”")
            if standing.stale:
                say(f"  may be out of date: {standing.stale}")
        dim(f"  {hit.who}, {hit.when}, {hit.where}, id {hit.id[:SHORT_ID]}")
