"""Every command, as a whole process. They run in this order, and each change is small or is taken back."""

import shlex
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile
from typing import Any

import typer.main
from everything_clock import Clock
from everything_home import Blanks
from recall_scale import COMMAND

from helm.interfaces.cli.main import app

EVERYDAY = (
    "status; recall 'camping trip'; recall 'camping trip' --kind fact; recall 'camping trip' -p {project}; digest; "
    "decisions; owed; who; who {entity}; review --json; log -n 20; show {message}; capsule -p {project}; projects; "
    "reminders; order; inbox; remember 'The kettle is in the left cupboard.'; ask 'What do I owe?'"
)
OCCASIONAL = """
decide 'Use Postgres for trial {run}.' -p {project}; decisions list -p {project}; decisions show {decision};
decisions accept {decision}; decisions correct {decision} 'Use SQLite for trial {run}.'; decisions revoke {decision};
decide 'Keep the invoices of {run} in SQLite.' -p {project}; ask 'Where did Calvin go on tour?'; ask 'Hello there';
digest --now; mute {item}; unmute; stale; usage; logs; doctor; open --link; log -n 20 -p {project}; who -p {project};
beliefs; beliefs list --all; beliefs show {belief}; beliefs ratify {belief}; beliefs undo {belief};
beliefs reject {belief}; beliefs undo {belief}; beliefs gate; conflicts; conflicts keep {conflict} both;
conflicts undo {conflict}; changes; changes undo {change}; entities; entities edit {entity} --alias Zed{run};
entities undo; owed drop {promise}; owed reopen {promise}; owed done {promise}; owed reopen {promise};
remind 'in 3 days to call the vet'; reminders snooze {reminder} 'in 4 days'; reminders cancel {reminder};
order add 'Count the spoons' --kind external -p {project}; order list --all; order claim -p {project};
order renew {order} --fence {fence}; order answer {order} Twelve --fence {fence}; order show {order}; order log {order};
research 'Why is the sky blue?' --when 'in 30 days' -p {project}; run show; run trace; run behaviour;
order cancel {order}; results; agenda; agenda off -p {project}; knowtext -p {project}; knowtext show -p {project};
knowtext export {scratch}/known.txt -p {project}; knowtext import {scratch}/known.txt -p {project};
knowtext history -p {project}; capsule --conversation {conversation}; handoff claude -p {project}; handoffs; rotate;
import {scratch}/notes -p {project}; watch {scratch}/notes -p {project}; sweep; unwatch {scratch}/notes; sources;
sources exclude '*.tmp'; sources exclude '*.tmp' --undo; project set a{run}; project rename a{run} b{run};
project alias b{run} c{run}; project link b{run} derived_from {project}; project unlink b{run} derived_from {project};
project merge b{run} {project}; project unmerge b{run}; project reword b{run} cart basket;
project grant b{run} --to {project}; project grants; project revoke b{run} --to {project}; project lineage {project};
project bind {project} {scratch}/notes; project bindings {project}; project checkpoint {project};
project accept {message} -p {project}; project resurrect {project}; project unbind {project} {scratch}/notes;
inbox connect {scratch}/drop -p {project}; inbox sources; inbox disconnect {scratch}/drop; inbox list --all;
inbox show {returned}; inbox dismiss {returned}; inbox accept {returned} 'Ship {run} on Friday.';
inbox token i{run} -p {project}; tokens revoke i{run}; tokens add t{run}; tokens; tokens revoke t{run};
calendar add {scratch}/empty.ics --name c{run}; calendar refresh; calendar list; calendar sources; calendar brief;
calendar remove c{run}; certus results; telegram; telegram status; seats; seats auditions; models;
export {scratch}/project -p {project}; remember 'The spare key of {run} is under the mat.'; forget {last};
forget {last} --yes; recall 'spare key'
"""
DOWN = "status; recall 'camping trip'; digest --now"
SLOW = "dream; verify; backup {scratch}/backup; export {scratch}/all; rebuild"

SKIPPED = {
    "interactive or endless": "chat; intake; knowtext edit; run watch",
    "changes things outside the home": "connect; disconnect; demo; service install; service uninstall; sources add",
    "needs a network": "models fetch; telegram connect; telegram disconnect",
    "runs a model for minutes": "agenda on; certus; certus freeze; certus seal; seats audition; reread",
    "needs a research run's outcome": "order reply; results retract",
    "would spoil the home": "restore; encrypt; decrypt; key show; key use; seats set; entities merge; entities split",
}


def lines(script: str) -> list[str]:
    return [line.strip() for line in script.split(";")]


def run_all(clock: Clock, blanks: Blanks, kind: str, script: str, times: int = 1) -> None:
    def ready(line: str) -> Callable[[], object]:
        return partial(helm, *(word.format_map(blanks) for word in shlex.split(line)))

    for line in lines(script):
        clock.time(kind, line, partial(ready, line), times)


def helm(*arguments: str) -> None:
    ran = subprocess.run([*COMMAND, *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if ran.returncode and "add --yes" not in ran.stderr:  # a preview ends so
        raise RuntimeError(ran.stderr or ran.stdout)


def left_out(slow: bool) -> Iterator[str]:
    """What the command line has and the lists above do not run."""
    known = set(_commands(typer.main.get_command(app), ()))
    tried = {
        _command_of(line, known) for script in (EVERYDAY, OCCASIONAL, SLOW, "up; down; mcp") for line in lines(script)
    }
    reasons = {line: why for why, script in SKIPPED.items() for line in lines(script)}
    for name in sorted(known - tried):
        yield f"command {name}: {reasons.get(name, 'NO ENTRY in this benchmark')}"
    if not slow:
        yield "commands dream (which backs up), verify, backup, export of everything and rebuild: only with --slow"


def _commands(command: Any, path: tuple[str, ...]) -> Iterator[str]:
    inner = getattr(command, "commands", {})
    if path and (not inner or command.invoke_without_command):
        yield " ".join(path)
    for name, each in inner.items():
        yield from _commands(each, (*path, name))


def _command_of(line: str, known: set[str]) -> str:
    words = list(takewhile(str.isalpha, line.split()))
    return both if (both := " ".join(words[:2])) in known else words[0]
