import json
import os
import signal
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from datetime import time as clock_time
from zoneinfo import ZoneInfo

import psutil
import pytest

from helm.dream.night import Night
from helm.dream.records import DREAMT, failures_since, last_dream, standing_failures
from helm.dream.run import dream
from helm.dream.schedule import COUNTED_FROM, Dreamer
from helm.home.locks import dream_lock, locked
from helm.home.pidfiles import comes_true
from helm.home.settings import Settings
from helm.memory.words import remember
from helm.store.events import Authority
from helm.store.nightly import nightly_backups

YORK = ZoneInfo("America/New_York")
LONG_AGO = datetime(2026, 3, 3, 12, tzinfo=UTC)

# A dream whose second phase kills its process, as many times as the home's `deaths` file says.
DYING = """
import os
from helm.daemons import dream
from helm.home.paths import find_home
import sys
root = find_home().root
def ran(name):
    with (root / "ran").open("a") as file:
        print(name, file=file)
def second(night):
    ran("second")
    if (root / "ran").read_text().count("second") <= int((root / "deaths").read_text()):
        os.kill(os.getpid(), 9)
dream.PHASES = {"first": lambda night: None, "second": second, "third": lambda night: ran("third")}
dream.main(*sys.argv[1:])
"""
QUIET_NIGHTS = """
import sys
import onnxruntime
onnxruntime.InferenceSession.__init__ = lambda *_, **__: sys.exit("A model was loaded.")
from datetime import datetime, timedelta
from helm.dream.night import Night
from helm.dream.run import dream
from helm.home.paths import find_home
from helm.home.settings import Settings
from helm.wiring import open_store
store = open_store(find_home())
for n in range(30):
    assert not dream(Night(store, Settings(), datetime.now().astimezone() + timedelta(n)))
assert not {"llama_cpp", "torch"} & set(sys.modules)
"""


def tonight(store):
    return Night(store, Settings(), datetime.now(UTC))


def owe_a_dream(store):
    with store.write() as tx:
        tx.move_cursor(COUNTED_FROM, int(time.time()) - 3 * 86_400)


@pytest.fixture
def york(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", YORK.key)
        time.tzset()
        yield
    time.tzset()


def dreams_at(store, at, moments):
    """The local times at which a dreamer that sees these moments starts a dream."""
    dreamer, started = Dreamer(store, at, threading.Event()), []
    for now in moments:
        dreamer._run = lambda _, now=now: started.append(f"{now.astimezone(YORK):%d %H:%M}")
        dreamer.tick(now)
    return started


def half_hours(start, days):
    return [start.astimezone(UTC) + timedelta(minutes=30 * n) for n in range(48 * days)]


def test_phases_fail_apart_and_a_failure_holds_no_words(store, helm):
    ran = []
    failures = dream(tonight(store), {"beliefs": lambda _: int("my secret"), "backup": ran.append})
    assert len(ran) == 1
    assert [failure.phase for failure in failures] == ["beliefs"]
    assert failures[0].reason.startswith("ValueError in test_run.py")
    assert not store.rows("SELECT 1 FROM payloads WHERE body LIKE '%secret%'")
    assert "beliefs phase" in helm("status").stdout
    assert "beliefs phase" in helm("doctor", check=False).stdout
    dream(tonight(store), {"beliefs": ran.append})
    assert standing_failures(store) == helm.json("status")["dream"]["failures"] == []
    assert [failure.phase for failure in failures_since(store, 0)] == ["beliefs"]


def test_the_command_reports_findings_and_failures(store, helm):
    remember(store, "The plumber is coming on Friday.", Authority.OPERATOR, at=LONG_AGO)
    (store.home.root / "backups").write_text("a file in the folder's place")
    failed = helm("dream", "--json", check=False)
    assert (failed.returncode, len(failed.stderr.splitlines())) == (1, 1)
    assert "backup phase failed" in failed.stderr
    assert json.loads(failed.stdout)["stale"] == 1
    assert "has passed" in helm.json("stale")[0]["reason"]
    (store.home.root / "backups").unlink()
    assert helm("dream").stdout.startswith("The dream found nothing new.\nBacked up and verified")


def test_thirty_dreams_with_no_new_input_change_nothing_and_load_no_model(store, models):
    for text in ("Pavel drives a blue van.", "The build is red.", "Give me the bad news first."):
        remember(store, text, Authority.OPERATOR, at=LONG_AGO)
    assert dream(tonight(store)) == []
    before = store.head(), nightly_backups(store.home)
    subprocess.run([sys.executable, "-c", QUIET_NIGHTS], check=True)
    assert (store.head(), nightly_backups(store.home)) == before


def test_one_dream_at_a_time(store):
    ran = threading.Event()
    with locked(dream_lock(store.home)):
        second = threading.Thread(target=dream, args=[tonight(store), {"only": lambda _: ran.set()}])
        second.start()
        assert not ran.wait(0.2)
    second.join()
    assert ran.is_set()


@pytest.mark.usefixtures("york")
@pytest.mark.parametrize(
    ("start", "at", "expected"),
    [
        ((2027, 3, 12, 12), (2, 30), ["13 02:30", "14 03:00", "15 02:30"]),  # 02:30 is skipped
        ((2027, 11, 5, 12), (1, 30), ["06 01:30", "07 01:30", "08 01:30"]),  # 01:30 comes twice
    ],
)
def test_once_a_night_across_clock_changes_and_not_at_first_start(store, start, at, expected):
    assert dreams_at(store, clock_time(*at), half_hours(datetime(*start, tzinfo=YORK), 3)) == expected


@pytest.mark.usefixtures("york")
def test_three_days_asleep_give_one_catch_up(store):
    start = datetime(2027, 1, 4, 12, tzinfo=YORK)
    assert dreams_at(store, clock_time(3), [start, *half_hours(start + timedelta(3), 1)]) == ["07 12:00", "08 03:00"]


@pytest.mark.usefixtures("york")
def test_a_clock_that_was_once_wrong_does_not_end_the_dreams(store):
    start = datetime(2027, 1, 4, 12, tzinfo=YORK)
    with store.write() as tx:
        tx.move_cursor(DREAMT, int((start + timedelta(900)).timestamp()))
    assert dreams_at(store, clock_time(3), [start + timedelta(900), *half_hours(start, 1)]) == ["05 03:00"]


@pytest.mark.usefixtures("york")
def test_a_store_that_takes_no_write_is_tried_once_a_night(store):
    start = datetime(2027, 1, 4, 12, tzinfo=YORK)
    dreams_at(store, clock_time(3), [start])
    store.raise_alarm("Damaged")
    assert dreams_at(store, clock_time(3), half_hours(start, 2)) == ["05 03:00", "06 03:00"]


@pytest.mark.parametrize(("deaths", "failed"), [(1, []), (99, ["second"])])
def test_a_killed_dream_resumes_and_a_deadly_phase_is_left_out(store, deaths, failed):
    (store.home.root / "deaths").write_text(str(deaths))
    owe_a_dream(store)
    dreamer = Dreamer(store, clock_time(3), threading.Event(), (sys.executable, "-c", DYING))
    for _ in range(3):
        dreamer.tick(datetime.now(UTC))
    assert (store.home.root / "ran").read_text().split() == ["second", "second", "third"]
    assert [failure.phase for failure in standing_failures(store)] == failed
    assert last_dream(store)


def test_a_dream_that_cannot_start_is_recorded_and_not_retried(store):
    owe_a_dream(store)
    store.home.settings.write_text("not toml")
    for _ in range(2):
        Dreamer(store, clock_time(3), threading.Event()).tick(datetime.now(UTC))
    assert store.column("SELECT phase FROM dream_failures") == ["start"]


def test_the_dream_is_a_low_priority_child_that_dies_with_the_dreamer_and_is_then_resumed(store):
    owe_a_dream(store)
    command = [sys.executable, "-m", "helm.daemons.dreamer"]
    with locked(dream_lock(store.home)), subprocess.Popen(command) as first:  # the lock holds the child up
        try:
            assert comes_true(psutil.Process(first.pid).children, within=60)
            [child] = psutil.Process(first.pid).children()
            assert child.nice() == 19
        finally:
            os.kill(first.pid, signal.SIGKILL)
        assert comes_true(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, within=60)
    assert last_dream(store) is None
    with subprocess.Popen(command) as second:
        try:
            assert comes_true(lambda: last_dream(store), within=120)
        finally:
            second.terminate()
    assert (second.returncode, standing_failures(store), len(nightly_backups(store.home))) == (0, [], 1)
