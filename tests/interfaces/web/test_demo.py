import json
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from helm.home.address import DEFAULT_PORT, published
from helm.home.pidfiles import comes_true
from helm.home.supervisor import is_running, start
from helm.interfaces.demo import is_demo, new_demo, the_story, transcript
from helm.memory.dates.finding import find_times


def test_the_pipeline_finds_promises_a_conflict_and_a_belief_in_the_story(demo):
    assert [item["kind"] for item in demo.digest["needs"]["items"]] == ["promise"] * 3
    assert [item["kind"] for item in demo.digest["found"]["items"]] == ["conflict", "belief"]
    demo("verify")


def test_the_operators_own_home_and_port_are_left_alone(demo):
    assert (is_demo(demo.home), is_demo(demo.owner.home)) == (True, False)
    assert not demo.owner.home.store.exists() and not is_running(demo.owner.home)
    assert not published(demo.home).endswith(f":{DEFAULT_PORT}")


def test_asking_again_opens_the_same_demo_even_from_inside_it(demo):
    entrance = f"{published(demo.home)}/enter?link="
    assert demo.owner.json("demo")["link"].startswith(entrance)
    assert demo("demo", "--link").stdout.startswith(entrance)


@pytest.mark.parametrize("days", range(7))
def test_the_promises_fall_around_today_on_any_day_of_the_week(days):
    now = (datetime(2027, 3, 1, 12, tzinfo=UTC) + timedelta(days=days)).astimezone()
    [talk] = (talk for talk in the_story().talks if talk.name == "studio")
    said = [json.loads(line) for line in transcript(talk, now).splitlines()[:3]]
    due = [find_times(one["content"], datetime.fromisoformat(one["timestamp"]), "future")[0].start for one in said]
    assert [(each.date() - now.date()).days for each in due] == [0, -1, 1]


def test_removing_stops_it_and_deletes_only_a_folder_that_helm_made(helm):
    folder = helm.home.root.with_name("home-demo")
    start(home := new_demo(folder))
    pid = int((home.run / "supervisord.pid").read_text())
    assert helm.json("demo", "--remove") == {"removed": True}
    assert not folder.exists() and comes_true(lambda: not _lives(pid), within=10)
    assert helm.json("demo", "--remove") == {"removed": False}

    folder.mkdir()
    (folder / "thesis.txt").write_text("Mine.")
    assert "left alone" in helm.fails("demo", "--remove") and "left alone" in helm.fails("demo")
    assert [path.name for path in folder.iterdir()] == ["thesis.txt"]


def _lives(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
