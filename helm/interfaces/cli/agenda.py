"""`helm agenda`."""

from typing import TYPE_CHECKING, Annotated

import typer

from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, note, say
from helm.prose import counted, one_line
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.store.ledger import Store

app = typer.Typer(help="Let Helm research a project's open questions, within a budget.", invoke_without_command=True)

Project = Annotated[str, typer.Option("--project", "-p", metavar="NAME")]


@app.callback()
def listing(context: typer.Context, project: InProject = None, as_json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    from helm.projects.identity import require_project
    from helm.tetraform.agenda.planning import projects_on

    store = the_store()
    scope = require_project(store, project)
    _tell(store, [scope] if scope else projects_on(store), as_json)


@app.command()
def on(
    project: Project,
    budget: Annotated[float, typer.Option(metavar="DOLLARS", help="The most that its runs may cost in all.")],
    runs: Annotated[int, typer.Option(metavar="N", help="The most runs that it may file.")] = 3,
    as_json: AsJson = False,
) -> None:
    """Turn a project's agenda on. The budget and the runs count from now, in place of any earlier ones."""
    from helm.home.supervisor import is_running
    from helm.projects.identity import require_project
    from helm.tetraform.agenda.planning import turn_on

    store = the_store()
    turn_on(store, scope := str(require_project(store, project)), budget, runs)
    _tell(store, [scope], as_json)
    if not is_running(store.home):
        note("Helm is down; the agenda starts after `helm up`.")


@app.command()
def off(project: Project, as_json: AsJson = False) -> None:
    """File no more. A run that has been filed goes on until you cancel it."""
    from helm.projects.identity import require_project
    from helm.tetraform.agenda.planning import turn_off

    store = the_store()
    turn_off(store, scope := str(require_project(store, project)))
    _tell(store, [scope], as_json)


def _tell(store: "Store", projects: list[str], as_json: bool) -> None:
    from helm.home.settings import load_settings
    from helm.tetraform.agenda.planning import plan

    settings = load_settings(store.home)
    agendas = [plan(store, settings, project) for project in projects]
    if as_json:
        emit_json(agendas)
        return
    if not agendas:
        say("No agenda is on; `helm agenda on --project NAME --budget DOLLARS` starts one.")
    for agenda in agendas:
        used = f", {agenda.runs} of {counted(agenda.most_runs, 'run')}, ${agenda.spent:.2f} of ${agenda.budget:.2f}"
        say(f"{agenda.name}: {'on' + used if agenda.on else 'off'}")
        if agenda.next:
            say(f"  next  {one_line(agenda.next.text)}")
        if agenda.held:
            say(f"  held  {agenda.held}")
        if agenda.running:
            dim(f"  helm run watch {agenda.running[:SHORT_ID]}  or  helm order cancel {agenda.running[:SHORT_ID]}")
