"""forget, backup and restore."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from helm.errors import BadInput
from helm.home.paths import Home, find_home
from helm.interfaces.cli.ledger import log_row
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, emit_json, note, say
from helm.prose import counted

PREVIEW = 20

app = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


@app.command()
def forget(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    query: Annotated[str | None, typer.Option(help="Whatever holds all of these words.")] = None,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="One conversation.")] = None,
    source: Annotated[Path | None, typer.Option(help="What was read from this file or folder.")] = None,
    project: InProject = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase for good, with all that derives from it. Shows what would go, and asks first."""
    from helm.frontman.replies import conversation_id
    from helm.memory import forgetting
    from helm.projects.identity import require_project
    from helm.store.ledger import listed
    from helm.store.log import log_lines

    store = the_store()
    chat = None if conversation is None else conversation_id(conversation)
    doomed = forgetting.select(
        store, forgetting.Selection(ids or (), query, chat, source, require_project(store, project))
    )
    if not doomed and not ids:
        raise BadInput("Nothing on record matches that, so nothing was erased.")
    if doomed and not yes:
        for line in log_lines(
            store, "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY seq", listed(doomed[:PREVIEW])
        ):
            note(log_row(line))
        if len(doomed) > PREVIEW:
            note(f"…and {len(doomed) - PREVIEW:,} more.")
        ask_first(f"Erase {counted(len(doomed), 'record')} for good?")
    forgotten = forgetting.forget(store, doomed)
    emit_json(forgotten) if as_json else say(f"Erased {counted(len(forgotten.erased), 'record')}.")
    for path in forgotten.backups_beyond_reach:
        again = f"helm forget {(ids or doomed)[0]}"  # a query would no longer match anything
        note(f"The backup {path} could not be changed and may still hold this; delete it, or run `{again}` later.")


@app.command()
def backup(
    destination: Annotated[
        Path | None, typer.Argument(help="A folder or a new file; by default, the home's backups/.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a verified copy of the store, the settings and the seed. Helm may be running."""
    from helm.store.backup import back_up

    path = back_up(the_store(), destination)
    emit_json({"path": str(path)}) if as_json else say(f"Backed up and verified: {path}")


@app.command()
def restore(
    path: Annotated[Path | None, typer.Argument(help="By default, the latest backup in the home.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Replace the store with a backup. The replaced store is kept, and what was forgotten stays so."""
    from helm.store import restore as restoring
    from helm.store.ledger import Store
    from helm.wiring import SCHEMA

    home = find_home()
    store = Store(home, SCHEMA)
    path = (path or restoring.latest_backup(store)).expanduser()
    if not yes and home.store.exists():
        ask_first(f"Replace the store with {path}?")
    with helm_stopped(home):
        kept = restoring.restore(store, path)
        events = the_store().head().seq
    if as_json:
        emit_json({"events": events, "replaced": kept and str(kept)})
    else:
        say(f"Restored {counted(events, 'event')}." + (f" The replaced store is at {kept}." if kept else ""))


@contextmanager
def helm_stopped(home: Home) -> Iterator[None]:
    """Helm starts again if it was up, now or when an earlier attempt was killed."""
    from helm.home import supervisor
    from helm.interfaces.cli.running import start

    was_up = home.run / "was-up"
    if supervisor.is_running(home):
        was_up.touch()
    supervisor.stop(home)
    try:
        yield
    finally:
        if was_up.exists():
            was_up.unlink()
            start(home)


def ask_first(question: str) -> None:
    if not sys.stdin.isatty():
        raise BadInput(f"{question} Nothing was changed; add --yes to go ahead.")
    if not typer.confirm(question, err=True):
        raise BadInput("Nothing was changed.")
