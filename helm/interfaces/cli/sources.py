"""`helm sources`."""

from typing import Annotated

import typer

from helm.errors import BadInput
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, emit_json, say
from helm.prose import counted

MOST_PROBLEMS = 20

app = typer.Typer(
    help="Show what is swept, its lag and its errors, and the AI tools found here.", invoke_without_command=True
)


@app.callback()
def listing(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    from helm.sweep.report import report

    state = report(the_store())
    if as_json:
        emit_json(state)
        return
    if not state.watched:
        say("Nothing is watched; `helm watch FOLDER` starts.")
    for folder in state.watched:
        lag = (
            f"{counted(folder.lag_files, 'file')} behind ({folder.lag_bytes:,} bytes)"
            if folder.lag_files
            else "up to date"
        )
        facts = [counted(folder.files, "file"), lag] if folder.exists else ["not there at present"]
        say(f"{folder.path}: {', '.join([*facts, *([f'project {folder.project}'] if folder.project else [])])}")
    if state.excluded:
        say(f"\nExcluded: {'  '.join(state.excluded)}")
    if state.problems:
        say(f"\nNot read ({len(state.problems):,}):")
    for problem in state.problems[:MOST_PROBLEMS]:
        say(f"  {problem.path}{f', {problem.place}' if problem.place else ''}: {problem.reason}")
    if len(state.problems) > MOST_PROBLEMS:
        say("  …and more; --json lists them all.")
    if state.found:
        say("\nFound on this computer. Helm has read none of it; `helm sources add NAME` lets it:")
    for tool, paths in state.found.items():
        say(f"  {tool:<13}{'  '.join(paths)}")


@app.command()
def add(tool: str, as_json: AsJson = False) -> None:
    """Watch the transcripts of a tool that was found on this computer."""
    from helm.sweep.sources import watch
    from helm.sweep.tools import tools_found

    found = tools_found()
    if tool not in found:
        raise BadInput(f"No transcripts of {tool!r} were found; those found are: {', '.join(found) or 'none'}.")
    store = the_store()
    paths = [str(watch(store, path)) for path in found[tool]]
    emit_json(paths) if as_json else say(f"Watching {' and '.join(paths)}.")


@app.command()
def exclude(
    pattern: str,
    undo: Annotated[bool, typer.Option("--undo", help="Stop excluding it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Never read files, or transcripts of working directories, that match a shell pattern."""
    from helm.sweep import sources

    pattern = sources.exclude(the_store(), pattern, excluded=not undo)
    if as_json:
        emit_json({"pattern": pattern, "excluded": not undo})
    elif undo:
        say(f"No longer excluding {pattern}. `helm import` reads what was passed over.")
    else:
        say(f"Excluding {pattern}. `helm forget` erases what was already read.")
