"""results: the Established Results Ledger."""

from typing import TYPE_CHECKING, Annotated

import typer

from helm.errors import NotAllowed
from helm.interfaces.cli.opening import launched_by_helm, the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, say
from helm.prose import day
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.tetraform.results import ResearchResult

app = typer.Typer()


@app.callback(invoke_without_command=True)
def listing(context: typer.Context, project: InProject = None, as_json: AsJson = False) -> None:
    """What research has found, and what it has retracted."""
    if context.invoked_subcommand:
        return
    from helm.projects.identity import project_names, require_project
    from helm.tetraform.results import results

    store = the_store()
    found, names = results(store, require_project(store, project)), project_names(store)
    if as_json:
        emit_json(found)
        return
    if not found:
        say('There are no results yet; `helm research "..."` starts a run.')
    for result in found:
        _show(result, names.get(result.project or ""))


@app.command()
def retract(
    result: Annotated[str, typer.Argument(metavar="ID")],
    grounds: Annotated[list[str], typer.Argument(help="Why it is wrong. Later research is shown this.")],
    as_json: AsJson = False,
) -> None:
    """Retract a result. It stays in the ledger, with your grounds."""
    from helm.tetraform import results

    if launched_by_helm():
        raise NotAllowed("Only the operator can retract a result.")
    retracted = results.retract(the_store(), result, " ".join(grounds))
    if as_json:
        emit_json(retracted)
    else:
        _show(retracted)


def _show(result: "ResearchResult", project: str | None = None) -> None:
    say(f"[{result.confidence}] {result.text}")
    if result.grounds:
        by = "you" if result.rated_by == "operator" else f"order {(result.rated_by or '')[:SHORT_ID]}"
        say(f"  retracted by {by}: {result.grounds}")
    for caveat in result.caveats:
        say(f"  caveat: {caveat}")
    origin = f"order {result.session[:SHORT_ID]}, branch {result.branch}, id {result.id[:SHORT_ID]}"
    dim(f"  {', '.join(filter(None, (day(result.at), project, origin)))}")
