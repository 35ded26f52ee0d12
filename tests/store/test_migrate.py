import subprocess
import sys
from contextlib import closing

import apsw
import pytest

from helm.errors import HelmError
from helm.memory.words import Message, Source
from helm.store.events import Authority
from helm.store.ledger import Store, StoreDamaged
from helm.store.migrate import migrate
from helm.store.schema import Feature, Schema
from helm.store.verify import verify
from helm.wiring import SCHEMA, open_store

FIRST = Schema()
LENGTHS = "CREATE TABLE lengths (seq INTEGER PRIMARY KEY, length INTEGER);"

NEWER_HELM = """
import apsw, os, sys
db = apsw.Connection(sys.argv[1])
db.pragma("user_version", int(sys.argv[2]))
db.close() if sys.argv[3] == "closed" else os._exit(0)
"""


def measure(tx, event):
    tx.execute("INSERT INTO lengths VALUES (?, ?)", event.seq, len(event.payload.text))


def later(folder, script):
    (folder / f"{FIRST.version + 1:04}.sql").write_text(script)
    return Schema(Feature(folder, ("lengths",), {Message: measure}))


@pytest.fixture
def old(home):
    with closing(Store(home, FIRST)) as store:
        migrate(store)
        with store.write() as tx:
            for text in ("a", "bcd"):
                tx.append(Message(text, Source("chat")), Authority.OPERATOR)
        yield store


def test_a_new_store_is_durable_private_and_current(store):
    pragmas = [store.value(f"PRAGMA {name}") for name in ("journal_mode", "synchronous", "user_version")]
    assert pragmas == ["wal", 2, SCHEMA.version]
    assert {path.stat().st_mode & 0o777 for path in store.home.root.glob("helm.db*")} == {0o600}


def test_a_later_migration_applies_once_and_covers_earlier_events(old, tmp_path):
    with closing(Store(old.home, later(tmp_path, LENGTHS))) as store:
        head = old.head()
        migrate(store)
        migrate(store)
        assert store.rows("SELECT * FROM lengths") == [(1, 1), (2, 3)]
        assert (store.head(), verify(store).ok) == (head, True)


def test_a_migration_that_fails_leaves_the_store_as_it_was(old, tmp_path):
    with closing(Store(old.home, later(tmp_path, LENGTHS + "SELECT nonsense;"))) as store, pytest.raises(apsw.SQLError):
        migrate(store)
    assert old.value("PRAGMA user_version") == FIRST.version
    assert old.rows("SELECT 1 FROM sqlite_schema WHERE name = 'lengths'") == []


@pytest.mark.parametrize("left", ["closed", "crashed"])
def test_a_newer_store_is_refused_with_its_bytes_untouched(home, left):
    open_store(home).close()
    subprocess.run([sys.executable, "-c", NEWER_HELM, home.store, str(SCHEMA.version + 1), left], check=True)
    files = [path for path in (home.store, home.root / "helm.db-wal") if path.exists()]
    before = [path.read_bytes() for path in files]
    with pytest.raises(HelmError, match="newer Helm"):
        open_store(home)
    assert len(files) == (2 if left == "crashed" else 1)
    assert [path.read_bytes() for path in files] == before


def test_a_file_that_is_no_store_is_refused_untouched(home):
    home.store.write_bytes(b"not a database " * 500)
    with pytest.raises(StoreDamaged, match="damaged"):
        open_store(home)
    assert home.store.read_bytes() == b"not a database " * 500
