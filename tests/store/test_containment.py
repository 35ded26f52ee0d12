"""Who opens the store's file, and what leaves it."""

import json
import subprocess
import sys

from helm.continuity.exchange.exporting import export
from helm.interfaces.status import ModelState, status
from helm.memory.words import remember
from helm.store.backup import back_up
from helm.store.events import Authority
from helm.store.nightly import back_up_nightly
from helm.store.verify import verify
from helm.sweep.importing import import_paths

LOCK = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+b'), fcntl.LOCK_EX | fcntl.LOCK_NB)"


def test_only_sqlite_opens_the_live_file(store, tmp_path):
    """A process that closes any descriptor of its own on the file loses SQLite's locks, and with them its writes."""

    def is_held():
        return subprocess.run([sys.executable, "-c", LOCK, store.home.store], capture_output=True).returncode != 0

    remember(store, "Kept.", Authority.OPERATOR)
    (tmp_path / "talk.jsonl").write_text('{"role": "user", "content": "Hello."}\n')
    verify(store), back_up(store), back_up_nightly(store), status(store, ModelState())
    export(store, tmp_path / "out.jsonl"), import_paths(store, [tmp_path])
    assert is_held()
    store.home.store.read_bytes()
    assert not is_held()


def test_a_credential_reaches_no_export_or_backup(store, tmp_path):
    key = "ghp_" + "Zq7Xw2Kv9" * 4
    remember(store, f"The numbat key is {key}.", Authority.OPERATOR)
    (talk := tmp_path / "talk.jsonl").write_text(json.dumps({"role": "user", "content": f"Use {key}, wombat."}) + "\n")
    import_paths(store, [talk])
    export(store, folder := tmp_path / "out")
    for files in ([back_up(store)], [file for file in folder.rglob("*") if file.is_file()]):
        written = b"".join(file.read_bytes() for file in files)
        assert [word for word in ("numbat", "wombat", key) if word.encode() in written] == ["numbat", "wombat"]
