"""The soak's kills. A victim is found by its own home's locked pid file, and must be working in that home."""

import time
from collections import Counter
from pathlib import Path

import psutil

from helm.home import supervisor
from helm.home.pidfiles import comes_true, holder

PROCESSES = (*supervisor.roles(), supervisor.SUPERVISORD)
CHILDREN = {"an order": "worker", "a dream": "dreamer"}
VICTIMS = (*PROCESSES, *CHILDREN, "an order")  # twice, since one is often not running
BURST = (3, 12)  # kills between two rests
LONGEST_REST = 90  # seconds


def living(scratch):
    """All that Helm starts works in its home or in the workspace, and nothing else does."""
    found = psutil.process_iter(["cwd"])
    return [process for process in found if Path(process.info["cwd"] or "/").is_relative_to(scratch)]


def process_of(home, name):
    pid = holder(supervisor.pid_file(home, CHILDREN.get(name, name)))
    if not pid or Path((process := psutil.Process(pid)).cwd()) != home.root:
        raise psutil.NoSuchProcess(pid or 0)
    return process.children()[0] if name in CHILDREN else process


def kill(home, name):
    """False if it is not running just now. As a service manager would, this restarts the supervisor and nothing else."""
    try:
        process_of(home, name).kill()
    except (psutil.Error, IndexError):
        return False
    if name == supervisor.SUPERVISORD:
        comes_true(lambda: not supervisor.is_running(home), within=5)
        supervisor.start(home)
    return True


def kill_at_random(load, count, chance):
    """In bursts, so that some kills land on a recovery. Between them Helm must get work done again."""
    home, kills, deck = load.store.home, Counter(), []
    while kills.total() < count:
        if not rest(load):
            load.faults.append(f"Work had not resumed {LONGEST_REST} s after kill {kills.total()}.")
            break
        for _ in range(min(chance.randint(*BURST), count - kills.total())):
            deck = deck or chance.sample(VICTIMS, len(VICTIMS))
            time.sleep(chance.uniform(0, 0.5))
            if kill(home, name := deck.pop()):
                kills[name] += 1
    return kills


def rest(load):
    before, deadline = load.progress(), time.monotonic() + LONGEST_REST
    while time.monotonic() < deadline:
        time.sleep(0.2)
        now = load.progress()
        if all(now[kind] > before[kind] for kind in ("chat turns", "transcript lines", "orders closed")):
            return True
    return False
