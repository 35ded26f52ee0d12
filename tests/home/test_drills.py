"""Each mishap is named by the command that meets it and by `helm status`, loses nothing, and passes with its cause."""

import os
import re
import shutil
import signal
import subprocess
import sys
from datetime import datetime

import pytest

from helm.home.pidfiles import comes_true, holder
from helm.home.settings import save_setting
from helm.home.supervisor import pid_file, processes
from helm.interfaces.ordering import place_order
from helm.orders.records import find_order
from helm.projects.identity import find_project
from helm.projects.policy import change_policy
from helm.seats.catalogue import chat_model_path
from helm.store.events import Authority
from tests.conftest import CHECKOUT, HUNG
from tests.store.test_backup import damage


def test_a_full_disk(models, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=24m none "$0" && exec "$@"', disk]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("this system gives an ordinary user no file system of their own")
    command = [*mounted, sys.executable, "-m", "tests.home.full_disk", disk]
    drill = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, timeout=HUNG)
    assert drill.returncode == 0, drill.stderr


def test_a_damaged_page(helm, store):
    helm("remember", "My plumber is Ada.")
    helm("backup")
    damage(store)
    assert "helm restore" in helm.fails("remember", "Refused.")
    status = helm("status", check=False)
    assert re.search("damaged|malformed", said := status.stdout + status.stderr) and "helm restore" in said
    helm("restore", "--yes")
    helm("remember", "My dentist is Bo.")
    assert [line["text"] for line in helm.json("log") if line["text"]] == ["My plumber is Ada.", "My dentist is Bo."]
    assert (helm.json("verify")["ok"], helm.json("status")["alarm"]) == (True, None)


def test_a_missing_model(helm, models, tmp_path):
    save_setting(helm.home, "models", "chat", str(model := tmp_path / "mine.gguf"))
    assert "mine.gguf" in helm("status").stdout
    assert "mine.gguf" in helm("up").stderr
    assert re.search(r"unavailable: .*mine\.gguf", helm("status").stdout)
    helm("ask", "My plumber is Ada.")
    assert "mine.gguf" in helm("ask", "Tell me a joke.").stdout
    model.symlink_to(chat_model_path(models.chat))
    assert helm.json("up")["model"]["state"] == "ready"
    assert "Ada" in helm("ask", "Who is my plumber?").stdout


def test_a_helm_toml_that_goes_bad_while_helm_is_up(helm, store, tmp_path):
    save_setting(helm.home, "models", "chat", str(tmp_path / "none.gguf"))  # which makes it quick
    save_setting(helm.home, "commands", "cat", ["cat"])
    change_policy(store, "desk", workspace=str(tmp_path))
    helm("up")
    good, desk = helm.home.settings.read_text(), find_project(store, "desk")
    order = place_order(store, "command", "Hello.", Authority.OPERATOR, desk, using="cat", when="in 2 seconds")
    helm.home.settings.write_text("[server]\nprot = 1\n")
    os.kill(holder(pid_file(helm.home, "frontman")), signal.SIGKILL)
    assert comes_true(lambda: processes(helm.home)[0].state == "crashing", within=60)
    assert re.search(r"PROBLEM .*helm\.toml.*prot", helm("status").stdout)
    for command in (("up",), ("ask", "Hello?")):
        assert re.search(r"helm\.toml.*prot", helm.fails(*command))
    assert comes_true(lambda: find_order(store, order).due < datetime.now().astimezone(), within=5)
    assert store.rows("SELECT * FROM order_moves") == []
    helm.home.settings.write_text(good)
    assert helm.json("up")["hindrances"] == []
    assert comes_true(lambda: find_order(store, order).result == "Hello.", within=60)
