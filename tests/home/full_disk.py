"""The full-disk drill, which test_drills runs on a small file system of its own: `python -m tests.home.full_disk DIR`."""

import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from helm.errors import HelmError
from helm.home.paths import prepare_home
from helm.home.pidfiles import comes_true
from helm.home.settings import save_setting
from helm.home.supervisor import processes, stop
from tests.conftest import Helm

FULL = "is full. Free some space"


@contextmanager
def filled(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))
    yield
    (disk / "filler").unlink()


def while_down(helm, disk):
    with filled(disk):
        for command in (("remember", "Refused."), ("status",), ("up",)):
            assert FULL in helm.fails(*command)
        with pytest.raises(HelmError, match=FULL):
            save_setting(helm.home, "operator", "address", "captain")
        assert not list(helm.home.root.glob(".helm.toml*"))


def while_up(helm, disk, transcripts):
    def kept():
        return [line["text"] for line in helm.json("log", "-n", 50)]

    helm("watch", transcripts)
    helm("up")
    before = processes(helm.home)
    helm("remind", "in 3 seconds to stir the soup")
    with filled(disk):
        (transcripts / "talk.jsonl").write_text('{"role": "user", "content": "The kiln fires on Monday."}\n')
        assert FULL in helm.fails("remember", "Refused.")
        assert FULL in helm.fails("ask", "Refused.")
        assert FULL in helm("status").stdout
        assert "Ada" in helm("recall", "plumber").stdout
        log = helm.home.logs / "courier.log"
        assert comes_true(lambda: "held up" in log.read_text() or not helm.json("reminders"), within=60)
    assert comes_true(lambda: "The kiln fires on Monday." in kept() and not helm.json("reminders"), within=60)
    assert [delivery["text"] for delivery in helm.json("ask", "Who is my plumber?")["deliveries"]] == ["stir the soup"]
    assert (kept().count("The kiln fires on Monday."), "Refused." in kept()) == (1, False)
    assert (processes(helm.home), helm.json("status")["hindrances"]) == (before, [])


def drill(disk):
    helm = Helm(prepare_home(disk / "home"))
    (transcripts := disk.with_name("transcripts")).mkdir()
    save_setting(helm.home, "models", "chat", str(disk / "none.gguf"))  # which makes it quick
    helm("remember", "My plumber is Ada.")
    try:
        while_down(helm, disk)
        while_up(helm, disk, transcripts)
    finally:
        stop(helm.home)
    assert helm.json("verify")["ok"]


if __name__ == "__main__":
    drill(Path(sys.argv[1]))
