import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from helm.errors import BadInput, HelmError
from helm.home.paths import prepare_home
from helm.memory.words import remember
from helm.store.backup import back_up, own_backups
from helm.store.events import Authority
from helm.store.ledger import Store, StoreDamaged
from helm.store.log import read_log
from helm.store.migrate import migrate
from helm.store.restore import latest_backup, restore
from helm.store.schema import Feature, Schema
from helm.store.verify import verify
from helm.wiring import SCHEMA

WRITER = """
import itertools, os, time
from helm.home.paths import find_home
from helm.memory.words import remember
from helm.store.events import Authority
from helm.wiring import open_store
store = open_store(find_home())
for n in itertools.count():
    os.write(1, f"{remember(store, f'Note {n}.', Authority.OPERATOR).id}\\n".encode())
    time.sleep(0.002)
"""


def say(store, text):
    return remember(store, text, Authority.OPERATOR)


def texts(store):
    return [line.text for line in read_log(store)]


def ids(store):
    return set(store.column("SELECT id FROM events"))


def damage(store):
    page, size = (
        store.value("SELECT rootpage FROM sqlite_schema WHERE name = 'payloads'"),
        store.value("PRAGMA page_size"),
    )
    store.close()
    with store.home.store.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


@pytest.fixture
def elsewhere(tmp_path):
    with closing(Store(prepare_home(tmp_path / "new computer"), SCHEMA)) as store:
        yield store


def test_a_backup_is_private_and_brings_the_settings_to_a_new_home(store, elsewhere):
    say(store, "Kept.")
    store.home.settings.write_text('[operator]\naddress = "captain"\n')
    elsewhere.home.seed.write_text("Edited here.")
    backup = back_up(store)
    assert (backup.stat().st_mode & 0o777, restore(elsewhere, backup)) == (0o600, None)
    say(elsewhere, "New.")
    assert (texts(elsewhere), verify(elsewhere).ok) == (["Kept.", "New."], True)
    assert ("captain" in elsewhere.home.settings.read_text(), elsewhere.home.seed.read_text()) == (True, "Edited here.")


def test_a_damaged_page_stops_writes_and_backups_until_a_restore(store):
    say(store, "Kept.")
    backup = back_up(store)
    damage(store)
    with pytest.raises(StoreDamaged, match="helm restore"):
        say(store, "Refused.")
    with pytest.raises(HelmError, match="damaged"):
        back_up(store)
    assert (bool(store.alarm_reason()), own_backups(store.home)) == (True, [backup])
    store.close()
    assert restore(store, backup).exists()
    say(store, "Again.")
    assert (texts(store), verify(store).ok, latest_backup(store)) == (["Kept.", "Again."], True, backup)


@pytest.mark.parametrize(
    "spoil",
    [lambda data: b"", lambda data: b"Not a store. " * 99, lambda data: data[: len(data) // 2], lambda data: data.replace(b"Kept", b"Lost")],
    ids=["empty", "other file", "cut short", "edited"],
)  # fmt: skip
def test_a_bad_backup_is_refused_and_nothing_changes(store, spoil):
    say(store, "Kept.")
    backup = back_up(store)
    backup.write_bytes(spoil(backup.read_bytes()))
    store.close()
    with pytest.raises(BadInput, match=r"(?i)nothing was changed"):
        restore(store, backup)
    assert (texts(store), verify(store).ok) == (["Kept."], True)


def test_a_backup_never_overwrites_a_file(store, tmp_path):
    (taken := tmp_path / "taken.db").write_text("Mine.")
    with pytest.raises(BadInput, match="already exists"):
        back_up(store, taken)
    assert taken.read_text() == "Mine."


def test_a_migration_is_preceded_by_a_backup_in_the_old_format(store, elsewhere, tmp_path):
    say(store, "Kept.")
    (tmp_path / f"{SCHEMA.version + 1:04}.sql").write_text("CREATE TABLE later (a);")
    with closing(Store(store.home, Schema(Feature(tmp_path)))) as newer:
        migrate(newer)
    [backup] = own_backups(store.home)
    restore(elsewhere, backup)
    assert (texts(elsewhere), elsewhere.value("PRAGMA user_version")) == (["Kept."], SCHEMA.version)


def test_no_acknowledged_write_is_lost_to_a_backup_or_to_killed_writers(store, elsewhere):
    checkout = Path(__file__).parents[2]
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE, text=True, cwd=checkout) for _ in "ab"
    ]
    try:
        before = {writer.stdout.readline().strip() for writer in writers for _ in range(10)}
        backup = back_up(store)
        assert verify(store).ok
    finally:
        for writer in writers:
            writer.kill()
        after = {event for writer in writers for event in writer.communicate()[0].split()}
    restore(elsewhere, backup)
    assert before <= ids(elsewhere) and before | after <= ids(store)
    assert verify(elsewhere).ok and verify(store).ok
