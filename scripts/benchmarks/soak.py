"""All of Helm under chat, live transcripts, orders, reminders and dreams, while its processes are killed at random.

It works in a temporary home, stops by itself, and exits with 1 if anything was lost, doubled or left running.
The seed fixes the words, the victims and the pauses, but not where a process has got to when it is killed.
"""

import argparse
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from soak_kills import LONGEST_REST, PROCESSES, kill_at_random, living, process_of, rest
from soak_load import HELM, Load

from helm.home import supervisor
from helm.home.paths import prepare_home
from helm.home.pidfiles import comes_true
from helm.home.settings import save_setting
from helm.interfaces.cli.client import Unreachable
from helm.interfaces.ordering import place_order
from helm.interfaces.status import ModelState, status
from helm.projects.identity import find_project
from helm.projects.policy import change_policy
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from helm.store.verify import verify
from helm.sweep.sources import watch
from helm.wiring import open_store

LONGEST_DRAIN = 180  # seconds


def start_delay(store, project, started):
    started.unlink(missing_ok=True)
    time.sleep(0.5)
    begun = time.perf_counter()
    place_order(store, "command", "Start.", Authority.OPERATOR, project, using="touch")
    comes_true(started.exists, within=LONGEST_REST)
    return time.perf_counter() - begun


@contextmanager
def under(load):
    def keep_at(duty, rest):
        while not done.is_set():
            try:
                duty()
            except Unreachable:
                pass  # not acknowledged, so not promised
            except Exception as error:  # noqa: BLE001  # the edge of this thread
                load.faults.append(f"{duty.__name__} failed: {error!r}")
            done.wait(rest)

    done = load.done
    threads = [threading.Thread(target=keep_at, args=duty) for duty in load.duties().items()]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()


def watch_memory(home, seconds):
    """The first third is left out, since models load and caches fill in it."""
    samples = {name: [] for name in PROCESSES}
    for _ in range(seconds):
        time.sleep(1)
        for name, taken in samples.items():
            with suppress(psutil.Error):
                process = process_of(home, name)
                taken.append((process.pid, process.memory_info().rss / 1e6, process.num_fds()))
    for name, taken in samples.items():
        if len(taken) < seconds or len({pid for pid, _, _ in taken}) > 1:
            yield f"The {name} did not stay up."
            continue
        _, sizes, files = zip(*taken, strict=True)
        early, late = slice(seconds // 3, seconds // 2), slice(-(seconds // 6), None)
        print(
            f"  {name:<12}{statistics.median(sizes[early]):6.1f} MB early, {statistics.median(sizes[late]):6.1f} MB late;"
            f" {statistics.median_low(files[early])} then {statistics.median_low(files[late])} open files"
        )


def drained(load):
    with suppress(Unreachable):
        load.receive()
    time.sleep(0.2)
    return load.settled() and not status(load.store, ModelState()).backlog


def check_store(store):
    def contents():
        tables = store.column("SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
        return {table: Counter(store.rows(f"SELECT * FROM {table}")) for table in tables}

    if problems := verify(store).problems:
        return problems
    live = contents()
    events, rebuilt = rebuild(store), contents()
    print(f"{events:,} events verified, and {len(live)} tables compared with a rebuild")
    return [f"A rebuild changed {table}." for table in live if live[table] != rebuilt[table]]


def logged_errors(home):
    lines = (line for log in home.logs.iterdir() for line in log.read_text(errors="replace").splitlines())
    return Counter(line.partition(" ERROR ")[2] for line in lines if " ERROR " in line)


def listing(counts):
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none"


def soak(scratch, count, calm, seed):
    store = open_store(home := prepare_home(scratch / "home"))
    save_setting(home, "commands", "cat", [shutil.which("cat")])
    save_setting(home, "commands", "touch", [shutil.which("touch"), "started"])
    os.environ.update(HELM_HOME=str(home.root), PATH=str(scratch))  # with no notifier on it
    for folder in ("workspace", "transcripts"):
        (scratch / folder).mkdir()
    change_policy(store, "soak", workspace=str(scratch / "workspace"))
    load = Load(store, find_project(store, "soak"), watch(store, scratch / "transcripts", "soak"), seed)
    try:
        subprocess.run([*HELM, "up"], check=True, stdout=subprocess.DEVNULL)
        delays = [start_delay(store, load.project, scratch / "workspace" / "started") for _ in range(10)]
        print(f"idle, an order's command starts in {statistics.median(delays):.2f} s (worst {max(delays):.2f} s)")
        with under(load):
            began, kills = time.monotonic(), kill_at_random(load, count, random.Random(seed))
            print(f"{kills.total()} kills in {time.monotonic() - began:.0f} s: {listing(kills)}")
            print(f"done meanwhile: {listing(load.progress())}")
            comes_true(lambda: all(p.state == "running" for p in supervisor.processes(home)), within=LONGEST_REST)
            rest(load)
            print(f"then {calm} s of the same load with no kills:")
            faults = list(watch_memory(home, calm))
        if not comes_true(lambda: drained(load), within=LONGEST_DRAIN):
            faults.append("The backlog did not drain.")
    finally:
        supervisor.stop(home)
        comes_true(lambda: not living(scratch), within=3)
        for process in (left := living(scratch)):
            with suppress(psutil.Error):
                process.kill()
    print(f"done in all: {listing(load.progress())}")
    again = sum(times > 1 for times in load.shown.values())
    print(f"cut off by a kill: {len(load.sent) - len(load.replies)} chat turns; {again} deliveries were sent again")
    print(f"errors logged: {listing(logged_errors(home))}")
    faults += [f"Process {process.pid} was left over." for process in left]
    return [*faults, *load.check(), *check_store(store)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--calm", type=int, default=90, help="seconds of load after the last kill; at least 6")
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up
    with tempfile.TemporaryDirectory() as scratch:
        faults = soak(Path(scratch).resolve(), asked.kills, max(6, asked.calm), asked.seed)
    print("\n".join(f"FAULT {fault}" for fault in faults) or "Nothing was lost, doubled or left running.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
