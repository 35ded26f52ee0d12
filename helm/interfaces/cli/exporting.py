"""`helm export`, and the part of `helm import` that reads one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from helm.errors import NotAllowed
from helm.interfaces.cli.encrypting import ask_secret
from helm.interfaces.cli.opening import catch_up, launched_by_helm, the_store
from helm.interfaces.cli.output import AsJson, InProject, emit_json, note, say
from helm.prose import counted

if TYPE_CHECKING:
    from helm.continuity.exchange.importing import Imported
    from helm.store.ledger import Store

MOST_NAMED = 20

app = typer.Typer()


@app.command()
def export(
    destination: Annotated[Path, typer.Argument(help="A folder, or a new .jsonl file for the events alone.")],
    project: InProject = None,
    passphrase: Annotated[
        bool, typer.Option("--passphrase", help="Write one encrypted file. Asks for a passphrase, or reads stdin.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write everything, or one project, as JSON Lines and Markdown that another Helm can import."""
    from helm.continuity.exchange import exporting
    from helm.projects.identity import require_project

    _only_the_operator()
    store = the_store()
    chosen = require_project(store, project)
    made = exporting.export(store, destination, chosen, ask_secret("Passphrase", twice=True) if passphrase else None)
    if as_json:
        return emit_json(made)
    pages = f" and {counted(made.conversations, 'conversation')}" if made.conversations else ""
    say(f"Wrote {counted(made.events, 'event')}{pages} to {made.path}.")
    if made.withheld:
        say(f"Left out {counted(made.withheld, 'event')} drawn from outside the project.")
    return note(
        f"{'Only its passphrase opens it' if passphrase else 'It is not encrypted'}, and `helm forget` does not reach it."
    )


def take_in(store: "Store", file: Path, as_json: bool) -> None:
    from helm.continuity.exchange.importing import import_export, is_sealed

    _only_the_operator()
    passphrase = ask_secret("Passphrase") if is_sealed(file) else None
    catch_up(store)  # so that what is unread here is not mixed with what was already read there
    tally = import_export(store, file, passphrase)
    catch_up(store)
    emit_json(tally) if as_json else _report(tally)


def _report(tally: "Imported") -> None:
    from helm.store.events import SHORT_ID

    parts = [
        f"Added {counted(tally.added, 'event')}",
        *([f"{tally.duplicates:,} already known"] if tally.duplicates else []),
        *([f"{tally.skipped:,} forgotten here and left so"] if tally.skipped else []),
    ]
    say("; ".join(parts) + ".")
    for name, given in tally.renamed.items():
        say(f"A different project here is named {name!r}, so the imported one is {given!r}.")
    if tally.shelved:
        say(f"Kept with no effect here: {counted(tally.shelved, 'event')}, such as policies, folders and digests.")
    if (ended := tally.stood_down) and (ended.orders or ended.reminders):
        waiting = f"{counted(len(ended.orders), 'open order')} and {counted(len(ended.reminders), 'reminder')}"
        say(f"Cancelled here, since an import starts nothing: {waiting}.")
    if ended and ended.bindings:
        say(f"Ended {counted(len(ended.bindings), 'binding')} to repositories and folders; bind those that are here.")
    if gone := tally.forgotten_there:
        say(f"Forgotten there, and still here: {counted(len(gone), 'event')}. To erase them:")
        say("  helm forget " + " ".join(event[:SHORT_ID] for event in gone[:MOST_NAMED]))
        if len(gone) > MOST_NAMED:
            say("That names the first of them; import again to see what is left, or with --json for all.")


def _only_the_operator() -> None:
    if launched_by_helm():
        raise NotAllowed("Only you can write or import an export, not a command that an order runs.")
