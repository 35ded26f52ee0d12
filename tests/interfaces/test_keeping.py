import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from platformdirs import user_cache_path

from helm.home.locks import locked
from helm.store.log import read_log
from helm.sweep.importing import import_paths

SAID = {"kiln": ["The kiln code is quokkazyx.", "Fire it on Monday."], "roof": ["The roof leaks."]}


def write(path, texts, role="user"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps({"role": role, "content": text}) + "\n" for text in texts))
    return path


def texts(store):
    return [line.text for line in read_log(store) if line.text]


def on_disk(home):
    return b"".join(file.read_bytes() for file in home.root.rglob("*") if file.is_file())


@pytest.fixture
def filled(store, tmp_path):
    for project, said in SAID.items():
        import_paths(store, [write(tmp_path / project / "chat.jsonl", said)], project)
    return store


@pytest.fixture
def user_home(tmp_path, monkeypatch):
    """So that no test looks at this computer's own tools. The models stay where they are."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(user_cache_path()))
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "OPENCLAW_STATE_DIR", "HERMES_HOME"):
        monkeypatch.delenv(variable, raising=False)
    return tmp_path / "user"


@pytest.mark.parametrize("selector", ["id", "--query", "--conversation", "--source", "--project"])
def test_forget_previews_and_erases_only_when_told_to(helm, filled, tmp_path, selector):
    first = next(line for line in read_log(filled) if line.text)
    values = {
        "--query": "QUOKKAZYX kiln",
        "--conversation": first.conversation,
        "--source": tmp_path / "kiln",
        "--project": "kiln",
    }
    arguments = [first.id[:10]] if selector == "id" else [selector, values[selector]]
    preview = helm("forget", *arguments, check=False)
    assert (preview.returncode, len(texts(filled))) == (1, 3)
    assert "quokkazyx" in preview.stderr and "--yes" in preview.stderr and "roof" not in preview.stderr
    assert first.id in helm.json("forget", *arguments, "--yes")["erased"]
    assert texts(filled) == [*(SAID["kiln"][1:] if selector in ("id", "--query") else []), *SAID["roof"]]
    assert b"quokkazyx" not in on_disk(helm.home)


def test_forget_refuses_to_guess(helm, filled):
    assert "Say what to forget" in helm.fails("forget", "--yes")
    assert "Nothing on record" in helm.fails("forget", "--query", "quokka", "--yes")
    assert len(texts(filled)) == 3


def test_forget_names_a_backup_beyond_reach_and_the_command_that_finishes_the_job(helm, filled, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    backup = Path(helm.json("backup", disk)["path"])
    away = disk.rename(tmp_path / "away")
    warning = helm("forget", "--query", "quokkazyx", "--yes").stderr
    away.rename(disk)
    assert str(backup) in warning and b"quokkazyx" in backup.read_bytes()
    helm(*warning.split("`")[1].split()[1:])
    assert b"quokkazyx" not in backup.read_bytes()


def test_a_backup_is_restored_here_when_agreed_and_in_a_new_home(helm, helm_at, filled, tmp_path):
    backup = helm.json("backup")["path"]
    import_paths(filled, [write(tmp_path / "later.jsonl", ["Later."])])
    filled.close()
    assert "--yes" in helm.fails("restore")
    assert Path(helm.json("restore", "--yes")["replaced"]).exists()
    assert texts(filled) == [*SAID["kiln"], *SAID["roof"]]
    with helm_at(tmp_path / "new") as new:
        new("restore", backup)
        assert new.json("log") == helm.json("log")


def test_a_tool_is_offered_unread_and_swept_once_agreed_but_for_exclusions(helm, store, user_home):
    projects = user_home / ".claude" / "projects"
    chat = write(projects / "kiln" / "chat.jsonl", ["Open."], role="tool")
    chat.write_text(chat.read_text() + "{broken\n")
    write(projects / "private" / "chat.jsonl", ["Hidden."])
    assert (helm.json("sources")["found"], helm.json("sweep")["added"]) == ({"claude-code": [str(projects)]}, 0)
    helm("sources", "exclude", "private")
    helm("sources", "add", "claude-code")
    assert "1 file behind" in helm("sources").stdout
    helm("sweep")
    shown = helm("sources").stdout
    assert (texts(store), "Found on" in shown) == (["Open."], False)
    assert "up to date" in shown and "line 2: it is not valid JSON" in shown and "Excluded: private" in shown


def test_an_off_the_record_chat_and_a_pasted_key_reach_no_file(running):
    key = "ghp_" + "Zq7Xw2Kv9" * 4
    running("ask", "--off-record", "Remember that my locker word is wombatzyx.")
    running("ask", f"Remember that the numbatzyx key is {key}.")
    files = [file for file in running.home.root.rglob("*") if file.is_file()]
    found = [word for word in ("wombatzyx", "numbatzyx", key) if any(word.encode() in f.read_bytes() for f in files)]
    assert found == ["numbatzyx"]


def test_an_import_stopped_by_ctrl_c_keeps_what_it_read_and_carries_on(helm, store, tmp_path):
    said = [f"Output {n}." for n in range(2000)]
    path = write(tmp_path / "chat.jsonl", said, role="tool")
    write(last := tmp_path / "last.jsonl", ["The end."])
    command = [sys.executable, "-c", "from helm.interfaces.cli.main import main; main()", "import", path, last]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    with (
        locked(helm.home.run / "indexing.lock"),  # so that it cannot finish first
        subprocess.Popen(
            command, env=environment, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
        ) as importing,
    ):
        while not store.head().seq and importing.poll() is None:
            time.sleep(0.005)
        importing.send_signal(signal.SIGINT)
        assert ("carry on" in importing.communicate()[1], importing.returncode) == (True, 130)
    kept = len(texts(store))
    assert (kept > 0, helm.json("import", path, last)["added"]) == (True, len(said) + 1 - kept)
    assert texts(store) == [*said, "The end."]


def hear_ctrl_c():
    """A process started in the background inherits its parent's deafness."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
