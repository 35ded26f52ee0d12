"""Time every command, route, page, hook and MCP tool, in a store that is built in HOME the first time.

The store is dream_scale.py's, banked up to 100,000 messages. Beyond that it has recall_scale.py's filler, which is not
banked. One LoCoMo conversation is added as a project, and is the news since the last digest. Each run adds a little.
"""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import everything_commands as commands
import everything_served as served
import psutil
from everything_clock import Clock
from everything_home import Blanks, dream_without_backup, prepared
from recall_scale import parser_of_stores

from helm.home.paths import Home, prepare_home
from helm.home.supervisor import processes
from helm.store.ledger import Store

SETTLING, IDLING = 5, 20  # seconds
COMMAND_MS, UP_MS, IDLE_MB, IDLE_PERCENT = 200, 5000, 1500, 1  # the targets


def furnish(scratch: Path) -> None:
    """It stands in for the user's own folder, so that no command finds their transcripts."""
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    os.environ["HOME"] = str(scratch)
    for folder in ("notes", "drop"):
        (scratch / folder).mkdir()
    (scratch / "notes/note.md").write_text(f"The boiler in {scratch.name} was serviced in May.\n")
    (scratch / "empty.ics").write_text("BEGIN:VCALENDAR\nVERSION:2.0\nEND:VCALENDAR\n")


def running(home: Home) -> dict[str, psutil.Process]:
    found = {process.name: psutil.Process(process.pid) for process in processes(home)}
    return found | {"supervisord": psutil.Process(found["frontman"].ppid())}


def idle(home: Home) -> list[str]:
    time.sleep(SETTLING)
    watched = running(home)
    before = {name: sum(process.cpu_times()[:4]) for name, process in watched.items()}
    time.sleep(IDLING)
    rows = {}
    for name, process in watched.items():
        memory, used = process.memory_full_info(), sum(process.cpu_times()[:4]) - before[name]
        rows[name] = getattr(memory, "pss", memory.uss) / 1e6, memory.rss / 1e6, 100 * used / IDLING
    pss, rss, percent = map(sum, zip(*rows.values(), strict=True))
    return [
        *(f"idle {name}: PSS {row[0]:.0f} MB, RSS {row[1]:.0f} MB, {row[2]:.2f}%" for name, row in rows.items()),
        f"idle memory: PSS {pss:.0f} MB, RSS {rss:.0f} MB; {verdict(pss, IDLE_MB)} MB",
        f"idle CPU: {percent:.2f}% of a core; {verdict(percent, IDLE_PERCENT)}%",
    ]


def verdict(figure: float, target: float) -> str:
    return f"{'within' if figure <= target else 'OVER'} {target}"


def time_everything(clock: Clock, store: Store, blanks: Blanks, slow: bool) -> list[str]:
    """Returns what was seen of the processes."""
    commands.run_all(clock, blanks, "while down", commands.DOWN)
    try:
        commands.run_all(clock, blanks, "start", "up")
        clock.servers.append(frontman := running(store.home)["frontman"])
        loading = f"the frontman's CPU until it was ready: {sum(frontman.cpu_times()[:2]):.1f} s"
        commands.run_all(clock, blanks, "everyday", commands.EVERYDAY, served.REPEATS)
        served.post_a_return(clock, store, blanks)
        commands.run_all(clock, blanks, "command", commands.OCCASIONAL)
        served.call_hooks(clock, store.home, blanks)
        served.call_tools(clock, blanks)
        served.call_routes(clock, store, blanks)
        dreaming = partial(dream_without_backup, store)
        for name in ("of this run's additions", "of nothing new"):
            clock.time("dream", f"{name}, without the backup, in this process", lambda: dreaming)
        seen = [loading, *idle(store.home)]
    finally:
        clock.servers.clear()
        commands.run_all(clock, blanks, "command", "down")
    if slow:
        commands.run_all(clock, blanks, "whole store", commands.SLOW)
    return seen


def report(clock: Clock) -> None:
    print(f"{'wall ms':>8}{'CPU ms':>8}")
    for timing in clock.of():
        print(f"{timing.wall:8.0f}{timing.cpu:8.0f}  {timing.kind:<12}{timing.name}")
    print("", *(f"not timed: {line}" for line in clock.untimed), "", sep="\n")
    for kind in ("everyday", "command", "route", "page", "hook", "tool"):
        if own := clock.of(kind):
            quick, middle = sum(timing.wall <= COMMAND_MS for timing in own), own[len(own) // 2].wall
            worst = f"worst {own[0].wall:.0f} ms ({own[0].name})"
            print(f"{kind}: {quick} of {len(own)} within {COMMAND_MS} ms; median {middle:.0f} ms; {worst}")
    for timing in clock.of("start"):
        print(f"helm up: {timing.wall:.0f} ms; {verdict(timing.wall, UP_MS)} ms")


def main() -> None:
    parser = parser_of_stores(__doc__)
    parser.add_argument("--slow", action="store_true", help="also dream, verify, backup, export and rebuild")
    arguments = parser.parse_args()
    store, clock = prepared(arguments.data, prepare_home(arguments.home.resolve()), arguments.size), Clock()
    os.environ["HELM_HOME"] = str(store.home.root)
    with tempfile.TemporaryDirectory() as scratch:
        furnish(Path(scratch))
        seen = time_everything(clock, store, Blanks(store, Path(scratch)), arguments.slow)
    clock.untimed += commands.left_out(arguments.slow)
    report(clock)
    print(*seen, sep="\n")


if __name__ == "__main__":
    main()
