import itertools
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import closing

import apsw
import keyring
import pytest
from keyring.backends import fail, null

from helm.errors import BadInput, HelmError
from helm.home.paths import prepare_home
from helm.home.supervisor import is_running
from helm.memory.forgetting import forget
from helm.memory.words import Message, Source
from helm.store import custody, encryption
from helm.store.backup import back_up, own_backups
from helm.store.connection import connect
from helm.store.custody import KeyUnavailable, key_of_home
from helm.store.encryption import encrypt, still_plain, use_key
from helm.store.events import Authority
from helm.store.key import Key, read_key
from helm.store.ledger import Store, StoreDamaged
from helm.store.migrate import migrate
from helm.store.nightly import back_up_nightly
from helm.store.rebuild import rebuild
from helm.store.restore import restore
from helm.store.schema import Feature, Schema
from helm.store.verify import verify
from helm.wiring import SCHEMA, open_store
from tests.store.keyrings import StandIn

WORD = "quillwort"

# Forks once for each line of input, and the child is killed before that call of those that can change a file.
KILLER = """
import os, signal, sys
from pathlib import Path
import keyring
from helm.home.paths import Home
from helm.store.encryption import encrypt

keyring.get_keyring()
STEPS = {"replace", "fsync", "write", "execute", "wal_checkpoint"}
for line in sys.stdin:
    step, root, key_file = line.rstrip("\\n").split("\\t")
    left = int(step)
    def watch(frame, event, called):
        global left
        if event == "c_call" and called.__name__ in STEPS and not isinstance(called.__self__, str):
            left -= 1
            if left < 0:
                os.kill(os.getpid(), signal.SIGKILL)
    if not (child := os.fork()):
        sys.setprofile(watch)
        encrypt(Home(Path(root)), Path(key_file) if key_file else None)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@pytest.fixture(autouse=True)
def ring(tmp_path, monkeypatch):
    (folder := tmp_path / "ring").mkdir()
    monkeypatch.setenv("STAND_IN_KEYRING", str(folder))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "tests.store.keyrings.StandIn")
    monkeypatch.setattr(keyring.core, "_keyring_backend", StandIn())
    monkeypatch.setattr(custody, "_remembered", custody.fetch)
    return folder


def say(store, text=f"The {WORD} grows by the pond."):
    with store.write() as tx:
        return tx.append(Message(text, Source("chat")), Authority.OPERATOR).id


def in_the_clear(folder):
    return [path for path in folder.rglob("*") if path.is_file() and WORD.encode() in path.read_bytes()]


@pytest.fixture
def encrypted(store):
    say(store)
    store.close()
    encrypt(store.home)
    return store


@pytest.mark.parametrize("kept_in", ["keyring", "file"])
def test_a_kill_at_any_step_loses_nothing_and_a_second_run_finishes(tmp_path, kept_in, request):
    place, saved = tmp_path / "place", tmp_path / "saved"
    key_file = place / "key" if kept_in == "file" else None
    with closing(open_store(home := prepare_home(place / "home"))) as store:
        say(store)
        (place / "stick").mkdir()
        backup = back_up(store, place / "stick")
        say(store, f"This {WORD} is only in the WAL.")
        head = store.head()
        shutil.copytree(place, saved)
    assert (saved / "home/helm.db-wal") in in_the_clear(saved)
    command, halfway = [sys.executable, "-c", KILLER], set()
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True, cwd=request.config.rootpath) as killer:
        for step in itertools.count():
            shutil.rmtree(place)
            shutil.copytree(saved, place)
            print(step, home.root, key_file or "", sep="\t", file=killer.stdin, flush=True)
            if not (code := int(killer.stdout.readline())):
                break
            assert code == -signal.SIGKILL
            halfway.add((bool(key_of_home(home)), len(still_plain(home))))
            with closing(open_store(home)) as store:
                assert (store.head(), store.value("PRAGMA journal_mode")) == (head, "wal")
            assert encrypt(home, key_file).beyond_reach == []
            assert in_the_clear(place) == list(place.rglob("*.draft*")) == []
            with closing(open_store(home)) as store, closing(connect(backup, home)) as copy:
                assert (store.head(), verify(store).ok) == (head, True)
                assert WORD in copy.execute("SELECT body FROM payloads").get
    assert halfway == {(False, 2), (True, 2), (True, 1), (True, 0)}


def test_it_refuses_while_another_program_has_the_store_open(store, monkeypatch):
    monkeypatch.setattr(encryption, "PATIENCE", 20)
    say(store)
    with pytest.raises(HelmError, match="Another program"):
        encrypt(store.home)
    say(store)
    assert (key_of_home(store.home), store.head().seq) == (None, 2)


def test_a_writer_that_comes_meanwhile_waits_and_writes_to_the_encrypted_file(store, monkeypatch):
    store.close()
    writer, copy_into = threading.Thread(target=lambda: (say(store), store.close())), encryption.copy_into

    def meanwhile(*arguments):
        copy_into(*arguments)
        writer.start()
        writer.join(0.2)
        assert writer.is_alive()
        with closing(apsw.Connection(str(store.home.store))) as stranger, pytest.raises(apsw.BusyError):
            stranger.execute("DELETE FROM cursors")

    monkeypatch.setattr(encryption, "copy_into", meanwhile)
    encrypt(store.home)
    writer.join()
    assert (store.head().seq, verify(store).ok, in_the_clear(store.home.root)) == (1, True, [])


def test_backups_out_of_reach_are_named_and_done_when_they_return(store, tmp_path):
    say(store)
    (stick := tmp_path / "stick #1?").mkdir()
    away, broken = back_up(store, stick), back_up(store)
    broken.write_bytes(broken.read_bytes()[:9000])
    stick.rename(tmp_path / "drawer")
    store.close()
    assert encrypt(store.home).beyond_reach == [str(broken), str(away)]
    (tmp_path / "drawer").rename(stick)
    assert encrypt(store.home).encrypted == [str(away)]
    assert in_the_clear(stick) == []


@pytest.mark.parametrize("backend", [fail.Keyring, null.Keyring])
def test_without_a_keyring_it_asks_for_a_key_file_and_changes_nothing(store, backend):
    keyring.set_keyring(backend())
    store.close()
    with pytest.raises(BadInput, match="--key-file"):
        encrypt(store.home)
    assert (key_of_home(store.home), still_plain(store.home)) == (None, [store.home.store])


def test_a_key_file_is_private_outside_the_home_and_never_overwrites(store, tmp_path):
    store.close()
    (notes := tmp_path / "notes").write_text("mine")
    for path, reason in (store.home.root / "key", "protects nothing"), (notes, "not a key"), (notes / "k", "written"):
        with pytest.raises(HelmError, match=reason):
            encrypt(store.home, path)
    encrypt(store.home, tmp_path / "key")
    assert (notes.read_text(), (tmp_path / "key").stat().st_mode & 0o777) == ("mine", 0o600)


@pytest.mark.parametrize("fault", ["gone", "wrong", "unrecorded"])
def test_a_missing_or_wrong_key_is_not_damage_and_the_recovery_copy_mends_it(encrypted, ring, fault):
    home, key = encrypted.home, key_of_home(encrypted.home)
    backup = back_up(encrypted)
    encrypted.close()
    before = home.store.read_bytes()
    (home.root / "encryption.json" if fault == "unrecorded" else ring / key.id).unlink()
    if fault == "wrong":
        (ring / key.id).write_text(Key().written)
    for attempt in (migrate, verify, say, lambda store: restore(store, backup), lambda _: encrypt(home)):
        with pytest.raises(KeyUnavailable, match="helm key use"):
            attempt(encrypted)
    with pytest.raises(BadInput, match="not the key"):
        use_key(home, Key(), None)
    assert (home.store.read_bytes(), encrypted.alarm_reason()) == (before, None)
    use_key(home, read_key(f" {key.written.upper()}\r\n", "That"), None)
    assert verify(encrypted).ok


def test_a_home_that_is_given_a_key_first_is_never_in_the_clear(home):
    use_key(home, Key(), None)
    with closing(open_store(home)) as store:
        say(store)
        assert (verify(store).ok, still_plain(home), in_the_clear(home.root)) == (True, [], [])


def test_the_draft_of_a_backup_that_was_killed_elsewhere_goes(store, tmp_path):
    say(store)
    backup = back_up(store, tmp_path)
    backup.rename(backup.with_name(f".{backup.name}.draft"))
    store.close()
    encrypt(store.home)
    assert in_the_clear(tmp_path) == []


def test_a_miscopied_key_is_refused():
    written = Key(bytes(range(32))).written
    for place in range(len(written)):
        with pytest.raises(BadInput):
            read_key(written[:place] + ("0" if written[place] != "0" else "1") + written[place + 1 :], "That")


@pytest.mark.parametrize("offset", [0, 200, 4096 + 200])
def test_damage_is_not_taken_for_a_wrong_key_and_a_restore_mends_it(encrypted, offset):
    backup = back_up(encrypted)
    encrypted.close()
    with encrypted.home.store.open("r+b") as file:
        os.pwrite(file.fileno(), b"\xff" * 64, offset)
    with pytest.raises(StoreDamaged):
        migrate(encrypted)
        assert not verify(encrypted).ok
        say(encrypted)
    encrypted.close()
    restore(encrypted, backup)
    assert verify(encrypted).ok


def test_keeping_the_store_works_encrypted(store, tmp_path):
    home, doomed = store.home, say(store)
    shutil.copy(back_up(store), plain := tmp_path / "plain.db")
    store.close()
    encrypt(home)
    say(store, f"Another {WORD}, and my key {key_of_home(home).written}")
    assert "masked" in store.value("SELECT body FROM payloads ORDER BY seq DESC")
    assert back_up_nightly(store) and not back_up_nightly(store)
    assert forget(store, [doomed]).backups_beyond_reach == []
    assert (rebuild(store), verify(store).ok) == (3, True)
    for backup in own_backups(home):
        with closing(connect(backup, home)) as copy:
            assert copy.execute("SELECT count(*) FROM payloads WHERE body LIKE '%pond%'").get == 0
    store.close()
    restore(store, plain)
    assert (verify(store).ok, still_plain(home)) == (True, [plain])
    assert in_the_clear(home.root) == []


def test_a_migration_and_its_backup_are_encrypted(home, tmp_path):
    with closing(Store(home, Schema())) as old:
        migrate(old)
        say(old)
    encrypt(home)
    (tmp_path / f"{old.schema.version + 1:04}.sql").write_text("CREATE TABLE later (x);")
    with closing(Store(home, Schema(Feature(tmp_path)))) as new:
        migrate(new)
        assert (new.rows("SELECT * FROM later"), verify(new).ok, len(own_backups(home))) == ([], True, 1)
    assert in_the_clear(home.root) == []


def test_a_plain_home_never_imports_the_keyring(home):
    script = "import sys, helm.interfaces.cli.doctor as m; m.the_store(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "helm.store.custody" in modules and not {"keyring", "cryptography"} & set(modules)


def test_a_running_helm_is_encrypted_and_restored_on_a_new_computer(helm, helm_at, tmp_path, ring):
    helm("remember", f"The {WORD} grows by the pond.")
    helm("up")
    assert "helm key show" in helm("encrypt", "--key-file", tmp_path / "key").stderr
    assert is_running(helm.home) and WORD in helm("recall", "pond").stdout
    backup, copy = helm.json("backup", tmp_path)["path"], helm("key", "show").stdout
    helm("down")
    assert in_the_clear(tmp_path) == []
    with helm_at(tmp_path / "new") as new:
        assert "helm key use" in new.fails("restore", backup)
        new("key", "use", input=Key().written)
        assert "another key" in new.fails("restore", backup)
        new("key", "use", input=copy)
        new("restore", backup)
        assert WORD in new("log").stdout
    with closing(Store(new.home, SCHEMA)) as store:
        assert (verify(store).ok, in_the_clear(tmp_path)) == (True, [])
