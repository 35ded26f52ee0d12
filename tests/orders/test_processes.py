"""The real worker and courier, through the command line and the API."""

import json
import os
import signal
import sys
from pathlib import Path

import httpx2
import psutil
import pytest

from helm.home.pidfiles import comes_true
from helm.home.settings import save_setting

# Told to hang, it leaves a grandchild in a session of its own, and hangs only the first time.
AGENT = """
import pathlib, subprocess, sys, time
task, mark = sys.stdin.read(), pathlib.Path("pid")
if task.startswith("hang") and not mark.exists():
    mark.write_text(str(subprocess.Popen(["sleep", "300"], start_new_session=True).pid))
    time.sleep(300)
print("did", task)
"""


@pytest.fixture(scope="module")
def helm(helm_at, tmp_path_factory):
    with helm_at(tmp_path_factory.mktemp("home")) as helm:
        save_setting(helm.home, "commands", "agent", [sys.executable, "-c", AGENT])
        helm("up")
        yield helm


@pytest.fixture
def hanging(helm, tmp_path):
    helm("project", "set", tmp_path.name, "--workspace", tmp_path)
    order = helm.json("order", "add", "--kind", "command", "hang", "-p", tmp_path.name)["id"]
    assert comes_true(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text(), within=60)
    return order, psutil.Process(int((tmp_path / "pid").read_text()))


def reaches(helm, order, status):
    return comes_true(lambda: helm.json("order", "show", order)["status"] == status, within=60)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_cancelling_ends_the_whole_process_tree(helm, hanging):
    order, grandchild = hanging
    assert helm.json("order", "cancel", order)["status"] == "cancelled"
    assert comes_true(lambda: gone(grandchild), within=30)


def test_an_order_survives_the_worker_and_is_delivered_once(helm, hanging):
    order, grandchild = hanging
    os.kill(next(p["pid"] for p in helm.json("status")["processes"] if p["name"] == "worker"), signal.SIGKILL)
    assert reaches(helm, order, "answered")
    assert gone(grandchild)
    assert "did hang" in helm("order", "log", order).stdout
    assert ["did hang" in helm("ask", "Who is my plumber?").stdout for _ in range(2)] == [True, False]
    assert helm.json("order", "show", order)["closure"]["channel"] == "chat"


def test_an_outside_agent_claims_and_answers_within_its_project_and_approves_nothing(helm):
    helm("project", "set", "dock")
    mine = helm.json("order", "add", "--kind", "external", "Count the crates.", "-p", "dock")["id"]
    other = helm.json("order", "add", "--kind", "external", "Elsewhere.")["id"]
    token = helm.json("tokens", "add", "counter", "-p", "dock")["token"]
    with httpx2.Client(
        base_url=helm.json("status")["url"], headers={"Authorization": f"Bearer {token}"}, trust_env=False
    ) as api:
        taken = api.post("/api/orders/claim").json()
        assert (taken["id"], api.post("/api/orders/claim").json(), api.get(f"/api/orders/{other}").status_code) == (
            mine,
            None,
            400,
        )
        assert api.post(f"/api/orders/{mine}/renew", json={"fence": taken["fence"]}).status_code == 200
        answers = [{"text": "9", "fence": taken["fence"] - 1}, {"text": "412", "fence": taken["fence"]}, {"text": "7"}]
        assert [api.post(f"/api/orders/{mine}/answer", json=answer).status_code for answer in answers] == [
            409,
            200,
            409,
        ]
        for path in (f"/api/orders/{mine}/reply", "/api/deliveries/receipts", f"/api/orders/{mine}/cancel"):
            assert api.post(path, json={"text": "yes", "ids": []}).status_code == 403
        assert api.post("/api/chat", json={"text": "Who is my plumber?"}).json()["deliveries"] == []
    assert "412" in helm("order", "show", mine).stdout
    order = helm.json("order", "show", mine)
    assert (order["status"], [rejected["text"] for rejected in order["rejected_results"]]) == ("closed", ["9", "7"])


def test_the_courier_fires_a_reminder_and_no_model_is_called_meanwhile(helm):
    assert helm.json("remind", "in 1 second to stir the soup")["text"] == "stir the soup"
    assert comes_true(lambda: helm.json("reminders") == [], within=60)
    assert [delivery["text"] for delivery in helm.json("ask", "Who is my plumber?")["deliveries"]] == ["stir the soup"]
    assert helm.json("usage")["usage"] == []
    assert "soup" not in json.dumps([path.read_text() for path in Path(helm.home.logs).iterdir()])
