"""import, watch, unwatch and sweep."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from helm.errors import BadInput, HelmError
from helm.interfaces.cli.exporting import take_in
from helm.interfaces.cli.opening import catch_up, the_store
from helm.interfaces.cli.output import AsJson, emit_json, note, say
from helm.prose import counted

if TYPE_CHECKING:
    from helm.sweep.intake import Tally

MOST_PROBLEMS = 10

app = typer.Typer()

IntoProject = Annotated[
    str | None,
    typer.Option("--project", "-p", metavar="NAME", help="Otherwise each transcript's working directory decides."),
]
Mine = Annotated[bool, typer.Option("--mine", help="Plain notes there are your own words, not just documents.")]


@app.command("import")
def import_(paths: list[Path], project: IntoProject = None, mine: Mine = False, as_json: AsJson = False) -> None:
    """Read files, folders, zips or Helm's own export into the record, and return when they are recallable."""
    from helm.continuity.exchange.importing import export_at
    from helm.home.priority import lower_priority
    from helm.home.settings import load_settings
    from helm.interfaces.cli.progress import progress_bar
    from helm.sweep.importing import import_paths

    store = the_store()
    settings = load_settings(store.home)
    if file := next(filter(None, map(export_at, paths)), None):
        if len(paths) > 1 or project is not None or mine:
            raise BadInput(f"{file} is Helm's own export; import it alone, without --project or --mine.")
        take_in(store, file, as_json)
        return
    lower_priority()
    try:
        with progress_bar("Reading") as show:
            tally, failure = import_paths(store, paths, project, settings.operator.names, show, mine)
        catch_up(store)
    except KeyboardInterrupt:
        note("Stopped. What was read is kept; run the same command to carry on.")
        raise typer.Exit(130) from None
    if failure and not (tally.added or tally.duplicates):
        raise HelmError(failure)
    report(tally, as_json)
    if failure:
        raise typer.Exit(1)


@app.command()
def watch(path: Path, project: IntoProject = None, mine: Mine = False, as_json: AsJson = False) -> None:
    """Sweep a folder from now on, beginning with what is in it."""
    from helm.home.supervisor import is_running
    from helm.sweep import sources

    store = the_store()
    path = sources.watch(store, path, project, mine)
    if as_json:
        emit_json({"path": str(path), "project": project})
    else:
        say(f"Watching {path}." + ("" if is_running(store.home) else " Helm is down; `helm up` starts the sweep."))


@app.command()
def unwatch(path: Path, as_json: AsJson = False) -> None:
    """Stop sweeping a folder. What was read from it stays."""
    from helm.sweep import sources

    path = sources.unwatch(the_store(), path)
    emit_json({"path": str(path)}) if as_json else say(f"No longer watching {path}.")


@app.command()
def sweep(as_json: AsJson = False) -> None:
    """Read everything that is watched now, and return when the backlog is zero."""
    from helm.home.settings import load_settings
    from helm.sweep.draining import sweep_watched

    store = the_store()
    settings = load_settings(store.home)
    tally = sweep_watched(store, settings, retry=True)
    catch_up(store)
    report(tally, as_json)


def report(tally: "Tally", as_json: bool) -> None:
    if as_json:
        emit_json(tally)
    else:
        others = tally.added - tally.messages
        parts = [
            f"Added {counted(tally.messages, 'message')}"
            + (f" and {counted(others, 'other record')}" if others else ""),
            *([f"{tally.duplicates:,} already known"] if tally.duplicates else []),
            *([f"{tally.skipped:,} skipped"] if tally.skipped else []),
            *([f"{counted(tally.masked, 'credential')} masked"] if tally.masked else []),
        ]
        say("; ".join(parts) + ".")
    for problem in tally.problems[:MOST_PROBLEMS]:
        note(f"Skipped {problem}.")
    if len(tally.problems) > MOST_PROBLEMS:
        note(f"…and {len(tally.problems) - MOST_PROBLEMS:,} more, which `helm sources` lists.")
