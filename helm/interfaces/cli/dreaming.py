"""dream and stale."""

import sys
from datetime import datetime
from typing import TYPE_CHECKING

import typer

from helm.errors import HelmError
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, note, say
from helm.prose import counted, day, one_line
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.dream.findings import Findings

app = typer.Typer()


@app.command()
def dream(as_json: AsJson = False) -> None:
    """Run the nightly pass now: look for conflicts, stale records and beliefs, and back up."""
    from helm.briefing.digest import compose_digest
    from helm.dream import run
    from helm.dream.findings import findings_since
    from helm.dream.night import Night
    from helm.home.locks import dream_lock, is_locked
    from helm.home.priority import lower_priority
    from helm.home.settings import load_settings
    from helm.home.supervisor import is_running

    store = the_store()
    settings, before, began = load_settings(store.home), store.head().seq, datetime.now().astimezone()
    if is_running(store.home):
        lower_priority()
    if is_locked(dream_lock(store.home)):
        note("Another dream is running; this one follows it.")
    failures = run.dream(Night(store, settings, began), on_phase=_show_phase)
    compose_digest(store, settings, datetime.now().astimezone())
    found = findings_since(store, before, began, failures)
    emit_json(found) if as_json else _report(found)
    if failures:
        what = " ".join(f"The {failure.phase} phase failed: {failure.reason}" for failure in failures)
        raise HelmError(f"{what} The next dream tries again.")


@app.command()
def stale(project: InProject = None, as_json: AsJson = False) -> None:
    """List the statements that the world has probably moved on from."""
    from helm.memory.truth.stale import stale_statements
    from helm.projects.identity import require_project

    store = the_store()
    found = stale_statements(store, require_project(store, project))
    if as_json:
        emit_json(found)
        return
    for flag in found:
        say(f"{flag.id[:SHORT_ID]}  {day(flag.at):>11}  {one_line(flag.text)}")
        dim(f"{'stale':>23}  {flag.reason}")
    if not found:
        say("Nothing is flagged as stale.")


def _show_phase(name: str) -> None:
    if sys.stderr.isatty():
        typer.secho(f"{name}…", dim=True, err=True)


def _report(found: "Findings") -> None:
    news = (
        (found.conflicts, "new conflict", "helm conflicts"),
        (found.beliefs, "proposed belief", "helm review"),
        (found.stale, "stale statement", "helm stale"),
    )
    for number, noun, command in news:
        if number:
            say(f"{counted(number, noun)}; see `{command}`.")
    if not (found.failures or any(number for number, _, _ in news)):
        say("The dream found nothing new.")
    if found.backup:
        say(f"Backed up and verified: {found.backup}")
