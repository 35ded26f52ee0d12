"""`helm doctor`: look for whatever would keep Helm from working, and say how to put it right."""

import shutil
from collections.abc import Callable

import typer
from msgspec import Struct

from helm.errors import HelmError
from helm.home.paths import Home, find_home
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, emit_json, say
from helm.prose import counted, day

LEAST_FREE = 500 << 20

app = typer.Typer()


class Finding(Struct, frozen=True):
    check: str
    ok: bool
    detail: str


@app.command()
def doctor(as_json: AsJson = False) -> None:
    """Check the settings, the store and its key, the models, the processes and the last dream."""
    home = find_home()
    findings = [_run(check, home) for check in (settings, seed, disk, store, key, models, processes, dream)]
    if as_json:
        emit_json(findings)
    else:
        for finding in findings:
            say(f"{'ok  ' if finding.ok else 'FAIL'}  {finding.check:<10}{finding.detail}")
    if failed := [finding.check for finding in findings if not finding.ok]:
        raise HelmError(f"These need attention: {', '.join(failed)}.")


def _run(check: Callable[[Home], str], home: Home) -> Finding:
    try:
        return Finding(check.__name__, True, check(home))
    except HelmError as error:
        return Finding(check.__name__, False, str(error))


def settings(home: Home) -> str:
    from helm.home.settings import load_settings

    load_settings(home)
    return str(home.settings)


def seed(home: Home) -> str:
    from helm.frontman.seed import read_seed

    read_seed(home, "")
    return str(home.seed)


def disk(home: Home) -> str:
    free = shutil.disk_usage(home.root).free
    if free < LEAST_FREE:
        raise HelmError(f"Only {free >> 20} MB is free where {home.root} is; make room.")
    return f"{free / 1e9:.0f} GB free"


def store(home: Home) -> str:
    import apsw

    opened = the_store()
    if reason := opened.alarm_reason() or opened.lost_head():
        raise HelmError(reason)
    return f"{counted(opened.head().seq, 'event')}, SQLite {apsw.sqlite_lib_version()}; `helm verify` checks each one"


def key(home: Home) -> str:
    from helm.store.custody import custody_of, fetch
    from helm.store.encryption import still_plain

    if not (custody := custody_of(home)):
        return "none; `helm encrypt` encrypts the store"
    fetch(custody)
    if plain := still_plain(home):
        raise HelmError(f"{plain[0]} is not encrypted yet; run `helm encrypt`.")
    return f"in {custody.place}"


def models(home: Home) -> str:
    from helm.home.settings import load_settings
    from helm.seats.catalogue import list_models

    chosen = [model for model in list_models(load_settings(home).models) if model.chosen]
    if absent := [model.name for model in chosen if not model.fetched]:
        raise HelmError(f"Not fetched: {', '.join(absent)}. Run `helm models fetch`.")
    return ", ".join(model.name for model in chosen)


def processes(home: Home) -> str:
    from helm.interfaces.cli.running import current_status

    state = current_status()
    if crashing := [process.name for process in state.processes if process.state == "crashing"]:
        raise HelmError(f"The {crashing[0]} will not stay up; `helm logs {crashing[0]}` has the cause.")
    if state.model.state == "unavailable":
        raise HelmError(f"The chat model did not load. {state.model.detail}")
    return ", ".join(f"{process.name} {process.state}" for process in state.processes)


def dream(home: Home) -> str:
    from helm.dream.records import last_dream, standing_failures

    opened = the_store()
    if failed := standing_failures(opened):
        raise HelmError(f"Its {failed[0].phase} phase failed: {failed[0].reason} `helm dream` tries again.")
    return f"last on {day(last)}" if (last := last_dream(opened)) else "none yet"
