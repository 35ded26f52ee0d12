import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from helm.memory.recall import packing
from helm.memory.recall.catalogue import NOWHERE, Catalogue
from helm.memory.recall.vectors import adopt, embed_next
from helm.memory.statements.readings import Found, Kind, Reading
from helm.memory.words import Message, Source
from helm.store.erase import erase
from helm.store.events import Authority
from helm.store.rebuild import rebuild


class Hashing:
    name, dimensions = "hashing", 64

    def embed(self, texts):
        return np.array([np.random.default_rng(list(text.encode())).normal(size=64) for text in texts], np.float32)


@pytest.fixture(autouse=True)
def small_pages(store, monkeypatch):
    monkeypatch.setattr(packing, "PAGE", 4)
    adopt(store, Hashing())


def say(store, text, speaker=None, **envelope):
    with store.write() as tx:
        return tx.append(Message(text, Source("chat"), speaker), Authority.OPERATOR, **envelope)


def settle(store):
    while embed_next(store, Hashing()) or packing.pack_next(store):
        pass


def contents(catalogue, store):
    catalogue.catch_up(store)
    held = {name: catalogue[name].tolist() for name in (*packing.STORED, "before", "after", "sitting")}
    for name in packing.CODED:
        values = list(catalogue.codes[name])
        held[name] = [values[code] for code in held[name]]
    return held, catalogue._signs[:, : len(catalogue)].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_packed_pages_give_what_the_rows_give_whatever_has_happened(store, seed):
    chance, kept, following = random.Random(seed), [], Catalogue(64)
    for n in range(60):
        at = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=n)
        talk = chance.choice(["a", "b", None])
        kept.append(say(store, f"Note {n}.", chance.choice(["Ann", "Bo", None]), conversation=talk, said_at=at))
        if (luck := chance.random()) < 0.1:
            erase(store, [kept.pop(chance.randrange(len(kept))).id])
        elif luck < 0.13:
            rebuild(store)
        elif luck < 0.4:
            settle(store)
        following.catch_up(store)
    settle(store)
    assert store.value("SELECT count(*) FROM packed_pages") >= len(kept) // 4
    held, signs = packed = contents(Catalogue(64), store)
    with store.write() as tx:
        tx.execute("DELETE FROM packed_pages")
    assert packed == contents(Catalogue(64), store) == contents(following, store)
    assert held["message"] == [event.seq for event in kept]
    assert [np.uint64(word).tobytes() for word in signs[0]] == store.column(
        "SELECT signs FROM vectors ORDER BY passage"
    )
    for row, event in enumerate(kept):
        earlier = [n for n in range(row) if event.conversation and kept[n].conversation == event.conversation]
        assert held["before"][row] == max(earlier, default=NOWHERE)


def test_an_erased_speakers_name_leaves_its_page_and_the_other_pages_stay(store):
    said = [say(store, f"Note {n}.", "Zebedee" if n == 5 else None) for n in range(12)]
    settle(store)
    assert [b"Zebedee" in page for page in store.column("SELECT page FROM packed_pages")] == [False, True, False]
    erase(store, [said[5].id])
    assert store.value("SELECT count(*) FROM packed_pages") == 2
    assert b"Zebedee" not in store.home.store.read_bytes()


def test_another_embedder_drops_every_page(store):
    for n in range(8):
        say(store, f"Note {n}.")
    settle(store)
    adopt(store, type("Other", (Hashing,), {"name": "other"})())
    assert not store.rows("SELECT 1 FROM packed_pages")
    assert not packing.pack_next(store)


def test_the_kinds_that_are_held_follow_new_readings(store):
    catalogue, first, second = Catalogue(64), say(store, "One."), say(store, "Two.")

    def read(message, kind):
        with store.write() as tx:
            tx.append(Reading(1, (Found(0, 4, kind, 0.9),)), Authority.INFERRED, parents=[message.id])
        catalogue.catch_up(store)
        return catalogue.stating(store, "fact").tolist()

    assert read(first, Kind.FACT) == [True, False]
    assert read(second, Kind.FACT) == [True, True]
    assert read(first, Kind.PROPOSAL) == [False, True]
