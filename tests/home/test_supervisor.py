"""Real supervisord and the real lifecycle, around roles that load no model."""

import os
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest
from supervisor.states import ProcessStates

import helm
from helm.errors import HelmError
from helm.home.paths import Home, prepare_home
from helm.home.pidfiles import comes_true, holder
from helm.home.supervisor import Process, is_running, pid_file, processes, roles, start, stop
from helm.home.supervisord import LONGEST_BACKOFF_SECONDS, PromptSupervisor

ROLE = """
import ctypes, logging, os, subprocess, threading, time
from helm.daemons.lifecycle import run_role
from helm.errors import HelmError

ROLE = __spec__.name.rpartition(".")[2]
{on_import}

def work(home, stopping):
    child = subprocess.Popen(["sh", "-c", "trap '' TERM; exec sleep 120"])
    with (home.root / "pids").open("a") as pids:
        print(os.getpid(), child.pid, file=pids)
    {body}

run_role(ROLE, work, background=ROLE != "frontman")
"""
HANG_HOLDING_THE_GIL = "[ctypes.PyDLL(None).sleep(120) for _ in range(9)]"
START = "from helm.home import paths, supervisor; supervisor.start(paths.find_home())"

Script = Callable[..., None]


@pytest.fixture
def script(home: Home, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Script]:
    """Puts a `helm` with scripted roles first on the path of child processes."""
    real, shadow = Path(helm.__file__).parent, tmp_path / "shadow" / "helm"
    (shadow / "daemons").mkdir(parents=True)
    for part in ("__init__.py", "errors.py", "home", "daemons/__init__.py", "daemons/lifecycle.py"):
        (shadow / part).symlink_to(real / part)
    monkeypatch.setenv("PYTHONPATH", str(shadow.parent))

    def write(role: str, body: str = "stopping.wait()", on_import: str = "") -> None:
        (shadow / "daemons" / f"{role}.py").write_text(ROLE.format(body=body, on_import=on_import))

    for role in roles():
        write(role)
    yield write
    stop(home)


pytestmark = pytest.mark.usefixtures("script")


def eventually(condition: Callable[[], object], within: float = 20) -> None:
    assert comes_true(condition, within=within)


def look(home: Home, role: str) -> Process:
    return next(process for process in processes(home) if process.name == role)


def supervisord(home: Home) -> int:
    pid = holder(pid_file(home, "supervisord"))
    assert pid
    return pid


def worked(home: Home) -> set[int]:
    """Every role that reached its work, and the child that each started."""
    record = home.root / "pids"
    return set(map(int, record.read_text().split())) if record.exists() else set()


def up(home: Home) -> None:
    start(home)
    eventually(lambda: all(process.pid in worked(home) for process in processes(home)))


def alive(pids: set[int]) -> set[int]:
    table = subprocess.run(["ps", "-A", "-o", "pid=,stat="], capture_output=True, text=True, check=True).stdout
    return pids & {int(pid) for pid, state in map(str.split, table.splitlines()) if not state.startswith("Z")}


def log_of(home: Home, name: str) -> str:
    return (home.logs / f"{name}.log").read_text()


def test_up_and_down(home: Home) -> None:
    down = [Process(role, None, "stopped") for role in roles()]
    assert {"frontman", "sweeper"} <= set(roles())
    assert processes(home) == down
    up(home)
    everyone = worked(home) | {supervisord(home)}
    assert is_running(home)
    assert {process.state for process in processes(home)} == {"running"}
    assert alive(everyone) == everyone
    stop(home)
    assert not alive(everyone)
    assert not is_running(home)
    assert processes(home) == down
    assert "sweeper stopped" in log_of(home, "sweeper")
    assert {stat.S_IMODE(path.stat().st_mode) for path in (*home.logs.iterdir(), home.root / "pids")} == {0o600}


def test_simultaneous_starts_make_one_helm_and_release_the_callers_pipes(home: Home) -> None:
    def call(_: int) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([sys.executable, "-c", START], input=b"", capture_output=True, timeout=30)

    with ThreadPoolExecutor() as pool:
        assert {(done.returncode, done.stdout, done.stderr) for done in pool.map(call, range(3))} == {(0, b"", b"")}
    up(home)
    assert log_of(home, "supervisord").count("supervisord started") == 1
    assert len(worked(home)) == 2 * len(roles())


def test_a_second_instance_of_a_role_is_refused(home: Home) -> None:
    up(home)
    first = look(home, "frontman")
    second = subprocess.run([sys.executable, "-P", "-m", "helm.daemons.frontman"], capture_output=True, text=True)
    assert second.returncode == 1
    assert "A frontman is already running" in second.stderr
    assert look(home, "frontman") == first


def test_a_killed_role_comes_back_and_its_children_do_not_linger(home: Home) -> None:
    up(home)
    before, sweeper, frontman = worked(home), look(home, "sweeper"), look(home, "frontman")
    os.kill(sweeper.pid, signal.SIGKILL)
    eventually(lambda: look(home, "sweeper").pid in worked(home) - before)
    assert look(home, "sweeper").state == "running"
    assert look(home, "frontman") == frontman
    assert len(alive(before)) == len(before) - 2


def test_a_crash_loop_backs_off_shows_and_recovers(home: Home, script: Script) -> None:
    script("sweeper", on_import="raise SystemExit(3)")

    def times(event: str) -> list[datetime]:
        lines = log_of(home, "supervisord").splitlines()
        return [datetime.fromisoformat(line[:23]) for line in lines if event in line]

    start(home)
    eventually(lambda: len(times("exited: sweeper")) == 3)
    assert look(home, "sweeper") == Process("sweeper", None, "crashing")
    script("sweeper")
    eventually(lambda: look(home, "sweeper").pid in worked(home))
    exits, restarts = times("exited: sweeper"), times("spawned: 'sweeper'")[1:]
    waits = [(back - gone).total_seconds() for gone, back in zip(exits, restarts, strict=True)]
    assert waits[0] < 0.5
    assert waits[1] > 0.9
    assert waits[2] > 1.9


def test_the_backoff_has_a_cap_and_never_runs_out_of_retries(home: Home) -> None:
    process = SimpleNamespace(pid=0, state=ProcessStates.BACKOFF, backoff=0, config=SimpleNamespace(name="sweeper"))
    watcher, waits = PromptSupervisor(SimpleNamespace(home=home)), []
    for _ in range(2000):
        process.backoff += 1
        watcher.follow(SimpleNamespace(process=process))
        waits.append(round(process.delay - time.time()))
    assert all(earlier <= later for earlier, later in pairwise(waits))
    assert (waits[0], waits[-1], process.backoff) == (0, LONGEST_BACKOFF_SECONDS, LONGEST_BACKOFF_SECONDS + 1)


def test_killing_the_supervisor_twenty_times_leaves_no_process(home: Home) -> None:
    everyone = set()
    for _ in range(20):
        up(home)
        everyone.update(worked(home), {supervisord(home)})
        os.kill(supervisord(home), signal.SIGKILL)
        eventually(lambda: not alive(everyone), within=5)
    assert len(everyone) == 20 * (1 + 2 * len(roles()))


def test_a_role_that_ignores_the_event_still_dies_with_the_supervisor(home: Home, script: Script) -> None:
    script("sweeper", "time.sleep(120)")
    up(home)
    os.kill(supervisord(home), signal.SIGKILL)
    eventually(lambda: not alive(worked(home)), within=5)


@pytest.mark.parametrize("fate", [None, signal.SIGKILL, signal.SIGSTOP], ids=["alive", "killed", "frozen"])
def test_stop_ends_hung_roles_whatever_became_of_the_supervisor(home: Home, script: Script, fate: int | None) -> None:
    for role in roles():
        script(role, HANG_HOLDING_THE_GIL)
    up(home)
    everyone = worked(home) | {supervisord(home)}
    if fate:
        os.kill(supervisord(home), fate)
    stop(home)
    eventually(lambda: not alive(everyone), within=0.5)


def test_start_clears_an_orphan_that_is_still_importing(home: Home, script: Script) -> None:
    script("sweeper", on_import="time.sleep(120)")
    start(home)
    eventually(lambda: look(home, "sweeper").pid)
    orphan = look(home, "sweeper")
    assert orphan.state == "starting"
    os.kill(supervisord(home), signal.SIGKILL)
    eventually(lambda: look(home, "sweeper").state == "stopping")
    script("sweeper")
    up(home)
    assert not alive({orphan.pid})


def test_a_stale_pid_file_names_nobody(home: Home) -> None:
    with subprocess.Popen(["sleep", "30"], start_new_session=True) as bystander:
        for name in ("supervisord", *roles()):
            pid_file(home, name).write_text(f"{bystander.pid}\n")
        stop(home)
        survived = bystander.poll() is None
        bystander.kill()
    assert survived
    assert {process.pid for process in processes(home)} == {None}


def test_odd_homes_run_side_by_side(home: Home, tmp_path: Path) -> None:
    odd = prepare_home(tmp_path / "100% %(here)s ; a #b 'c' \"d\" $e café" / ("long" * 50))
    try:
        up(home)
        up(odd)
        stop(home)
        assert alive(worked(odd)) == worked(odd)
        assert "frontman started" in log_of(odd, "frontman")
    finally:
        stop(odd)
    assert not alive(worked(odd))


def test_python_may_live_at_an_odd_path(home: Home, tmp_path: Path) -> None:
    prefix = tmp_path / "it's 100% ; a #venv"
    prefix.symlink_to(sys.prefix)
    subprocess.run([prefix / "bin" / Path(sys.executable).name, "-c", START], check=True)
    eventually(lambda: {process.state for process in processes(home)} == {"running"})


def test_the_foreground_takes_over_and_exits_cleanly_when_stopped(home: Home) -> None:
    up(home)
    detached = worked(home)
    with subprocess.Popen([sys.executable, "-c", START.replace("start", "run_in_foreground")]) as service:
        try:
            eventually(lambda: holder(pid_file(home, "supervisord")) == service.pid)
            assert not alive(detached)
        finally:
            stop(home)
    assert service.returncode == 0


def test_a_supervisor_that_cannot_start_says_where_to_look(home: Home, tmp_path: Path) -> None:
    (tmp_path / "shadow" / "supervisor.py").write_text("raise ImportError('a damaged installation')")
    with pytest.raises(HelmError, match=r"supervisord\.log"):
        start(home)
    assert "a damaged installation" in log_of(home, "supervisord")


def test_only_background_roles_are_lowered_with_all_their_threads(home: Home, script: Script) -> None:
    script("sweeper", on_import="threading.Thread(target=time.sleep, args=[120], daemon=True).start()")
    up(home)
    sweeper, frontman = look(home, "sweeper").pid, look(home, "frontman").pid
    threads = [sweeper, *(int(task.name) for task in Path(f"/proc/{sweeper}/task").glob("*"))]
    assert {os.getpriority(os.PRIO_PROCESS, thread) for thread in threads} == {19}
    assert os.getpriority(os.PRIO_PROCESS, frontman) == os.getpriority(os.PRIO_PROCESS, 0)
    assert os.getsid(sweeper) == os.getsid(frontman)


def test_logs_show_where_it_failed_but_not_what_was_said(home: Home, script: Script) -> None:
    failures = """said = "okonkwo".title()
    thread = threading.Thread(target=int, args=[said]); thread.start(); thread.join()
    try:
        {}[said]
    except KeyError as error:
        raise HelmError("Mend the " + "store.") from error"""
    script("sweeper", failures)
    log = home.logs / "sweeper.log"
    start(home)
    eventually(lambda: log.exists() and "HelmError: Mend the store." in log.read_text())
    text = log.read_text()
    assert all(clue in text for clue in ("ValueError", "KeyError", "in work"))
    assert "Okonkwo" not in text


def test_logs_rotate(home: Home, script: Script) -> None:
    script("frontman", "print(('x' * 999 + chr(10)) * 12_000, 'end', flush=True); stopping.wait()")
    up(home)
    eventually(lambda: (home.logs / "frontman.log.3").exists())
    stop(home)
    sizes = [path.stat().st_size for path in home.logs.glob("frontman.log*")]
    assert len(sizes) == 4
    assert max(sizes) < 2.2 * 2**20
