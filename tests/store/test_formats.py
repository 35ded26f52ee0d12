"""Every later Helm must open what each released format wrote. formats/make.py makes the fixtures."""

import lzma
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from helm.continuity.exchange.importing import import_export
from helm.memory.decisions.rulings import decisions
from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.orders.events import OPEN, SETTLED
from helm.orders.records import list_orders
from helm.projects.identity import find_project
from helm.projects.policy import local_only
from helm.store.encryption import use_key
from helm.store.key import read_key
from helm.store.ledger import Store
from helm.store.rebuild import rebuild
from helm.store.verify import verify
from helm.wiring import SCHEMA, open_store

FORMATS = sorted(Path(__file__).with_name("formats").glob("[0-9]*"))
KEY = "00010203-04050607-08090a0b-0c0d0e0f-10111213-14151617-18191a1b-1c1d1e1f-55f2167c"

each_format = pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)


def layout(store):
    return set(store.rows("SELECT type, name FROM sqlite_schema")), set(
        store.rows("SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c WHERE t.type = 'table'")
    )


def holds_what_was_said(store, embedder):
    assert verify(store).ok
    in_force = " ".join(decision.text for decision in decisions(store))
    assert "larch" in in_force and "painted green" in in_force
    assert "goats" not in in_force and "use cedar" not in in_force
    recall = Recall(store, embedder)
    assert "boathouse roof" in recall.search(Query("rain gets into the workshop"))[0].text
    assert recall.search(Query("slipway"))[0].source.where == "ferry.jsonl:5"
    assert not [hit for hit in recall.search(Query("marzipan")) if "marzipan" in hit.text]
    assert {order.text: order.status for order in list_orders(store, (*OPEN, *SETTLED))} == {
        "Price forty metres of rope.": "answered",
        "Count the oars.": "cancelled",
    }
    assert find_project(store, "wren") == find_project(store, "ferry") is not None
    assert [*local_only(store)] == [find_project(store, "boathouse")]


def test_this_format_has_a_fixture():
    assert int(FORMATS[-1].name) == SCHEMA.version


@each_format
def test_a_store_opens_verifies_and_rebuilds(folder, home, new_store, embedder):
    home.store.write_bytes(lzma.decompress((folder / "helm.db.xz").read_bytes()))
    shutil.copy(folder / "helm.anchor", home.root)
    with closing(open_store(home)) as store, new_store() as new:
        assert layout(store) == layout(new), "a migration was edited; if its format is released, add another instead"
        holds_what_was_said(store, embedder)
        rebuild(store)
        holds_what_was_said(store, embedder)


@each_format
def test_an_encrypted_file_opens_with_its_recovery_key(folder, home, tmp_path):
    shutil.copy(folder / "encrypted.db", home.store)
    use_key(home, read_key(KEY, "That"), tmp_path / "key")
    with closing(Store(home, SCHEMA)) as store:
        assert verify(store).ok and "cedar" in store.value("SELECT body FROM payloads")


@each_format
def test_a_sealed_export_opens_with_its_passphrase(folder, store):
    import_export(store, folder / "boathouse.sealed", "a fixture's passphrase")
    assert store.rows("SELECT 1 FROM payloads WHERE body LIKE '%over the lathe%'")
