"""up, down and status."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from helm.errors import HelmError
from helm.home.paths import Home, find_home
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, emit_json, note, say
from helm.prose import counted, day

if TYPE_CHECKING:
    from helm.interfaces.status import Status

SECONDS_TO_LOAD = 300

app = typer.Typer()


@app.command()
def up(
    foreground: Annotated[bool, typer.Option("--foreground", help="Stay attached, for a service manager.")] = False,
    as_json: AsJson = False,
) -> None:
    """Start Helm, and return when it is ready."""
    from helm.home.supervisor import is_running, run_in_foreground, stop

    home = find_home()
    if foreground:
        _prepare(home)
        run_in_foreground(home)
    if is_running(home) and _worth_restarting(home):
        _prepare(home)
        stop(home)
    state = start(home)
    emit_json(state) if as_json else say(f"Helm is up at {state.url}.")


@app.command()
def down(as_json: AsJson = False) -> None:
    """Stop Helm."""
    from helm.home.supervisor import stop

    stop(find_home())
    emit_json(current_status()) if as_json else say("Helm is down.")


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show how Helm is doing."""
    state = current_status()
    if as_json:
        emit_json(state)
        return
    if state.alarm:
        say(f"ALARM     {state.alarm}")
    for hindrance in state.hindrances:
        say(f"PROBLEM   {hindrance}")
    say(f"Helm is up at {state.url}." if state.url else "Helm is down; `helm up` starts it.")
    for process in state.processes:
        say(f"{process.name:<10}{process.state}" + (f", pid {process.pid}" if process.pid else ""))
    say(f"model     {state.model.state}" + (f": {state.model.detail}" if state.model.detail else ""))
    if state.url:
        canary = state.model.canary
        slips = f"; {counted(canary.slips, 'slip')}, the last at {canary.last_slip:%H:%M}" if canary.last_slip else ""
        say(f"canary    {canary.state}: {canary.detail}{slips}")
    if state.model.empty_turns:
        say(f"FAILED    the model gave no reply {counted(state.model.empty_turns, 'time')} since Helm started")
    say(f"store     {counted(state.events, 'event')} in {state.home}")
    say(f"backlog   {state.backlog:,}")
    last = state.dream.last and f"last on {day(state.dream.last)} at {state.dream.last.astimezone():%H:%M}"
    say(f"dream     {'running now' if state.dream.running else last or 'none yet'}")
    for failure in state.dream.failures:
        say(f"FAILED    the dream's {failure.phase} phase, on {day(failure.at)}: {failure.reason}")
    if state.parked:
        say(f"parked    {counted(state.parked, 'record')} could not be read; see `helm sources`")


def current_status() -> "Status":
    from helm.interfaces.cli import client
    from helm.interfaces.status import ModelState, Status, status

    with suppress(client.Unreachable):
        return client.get(find_home(), "/api/status", Status, timeout=5)
    return status(the_store(), ModelState(detail=_why_no_model(find_home())))


def start(home: Home) -> "Status":
    """Start Helm if it is down, and wait until the first turn will be fast."""
    from helm.home import supervisor

    if not supervisor.is_running(home):
        _prepare(home)
        supervisor.start(home)
    deadline = time.monotonic() + SECONDS_TO_LOAD
    while time.monotonic() < deadline:
        states = {process.name: process.state for process in supervisor.processes(home)}
        if failed := [name for name, state in states.items() if state in ("crashing", "stopped")]:
            _prepare(home)  # which names the cause, if it is one that can be seen from here
            raise HelmError(f"The {failed[0]} will not stay up; `helm logs {failed[0]}` has the cause.")
        state = current_status() if set(states.values()) == {"running"} and _listening(home) else None
        if state and state.model.state in ("ready", "unavailable"):
            if state.model.state == "unavailable":
                note(f"There is no chat model, so Helm will only record and quote. {state.model.detail}")
            return state
        time.sleep(0.03)
    raise HelmError("Helm did not become ready; `helm logs` may show why.")


def _worth_restarting(home: Home) -> bool:
    """A crashing role would wait out its back-off, and a chat model is only looked for at the start."""
    from helm.home.supervisor import processes

    if any(process.state == "crashing" for process in processes(home)):
        return True
    return _listening(home) and current_status().model.state == "unavailable" and not _why_no_model(home)


def _why_no_model(home: Home) -> str:
    from helm.home.settings import load_settings
    from helm.seats.catalogue import chat_model_path

    try:
        chosen = load_settings(home).models.chat
    except HelmError:
        return "unknown until helm.toml is corrected"
    try:
        chat_model_path(chosen)
    except HelmError as error:
        return str(error)
    return ""


def _listening(home: Home) -> bool:
    from helm.home.address import published

    return published(home) is not None


def _prepare(home: Home) -> None:
    """Meet here, where the operator is looking, whatever would stop a process from starting."""
    from helm.home.address import listen
    from helm.home.disk import require_room
    from helm.home.settings import load_settings
    from helm.seats.catalogue import fetch_models
    from helm.seats.engines.choices import SEATS, choice_for

    require_room(home)
    settings = load_settings(home)
    for seat in SEATS:
        choice_for(settings, seat)
    the_store().close()
    if not _listening(home):
        listen(settings.server.port).close()
    fetch_models(settings.models, note)
