import re
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helm.memory.words import Message, Source, remember
from helm.store.events import Authority, Envelope
from helm.store.ledger import StoreDamaged
from helm.store.verify import verify
from helm.wiring import open_store

quick = settings(derandomize=True, database=None, deadline=None, max_examples=15)

LENGTH = 6
PLACES = st.integers(1, LENGTH)
OTHER_VALUES = {
    **{column: f"coalesce({column}, '') || 'x'" for column in Envelope._fields if column != "seq"},
    **dict.fromkeys(("source_key", "digest", "hash"), "zeroblob(32)"),
    "version": "version + 1",
    "authority": "'tool'",
}
EDITS = [
    *(f"UPDATE events SET {column} = {value} WHERE seq = ?" for column, value in OTHER_VALUES.items()),
    "UPDATE payloads SET body = replace(body, 'Note', 'Nope') WHERE seq = ?",
    "UPDATE payloads SET salt = zeroblob(16) WHERE seq = ?",
    "DELETE FROM payloads WHERE seq = ?",
]


def fill(store, length=LENGTH):
    with store.write() as tx:
        for n in range(length):
            tx.append(Message(f"Note {n}.", Source("chat")), Authority.OPERATOR)


def first_problem(store):
    verdict = verify(store)
    assert not verdict.ok
    assert verdict.problems[0].rstrip(".") in store.alarm_reason()
    return verdict.problems[0]


@quick
@given(st.lists(st.lists(st.tuples(st.text(), st.sampled_from(Authority)), max_size=4), max_size=4))
def test_any_appends_verify(new_store, transactions):
    with new_store() as store:
        for appends in transactions:
            with store.write() as tx:
                for text, authority in appends:
                    tx.append(Message(text, Source("chat")), authority)
        verdict = verify(store)
        assert (verdict.ok, verdict.problems, verdict.events) == (True, [], sum(map(len, transactions)))


@pytest.mark.parametrize("edit", EDITS)
@settings(quick, max_examples=3)
@given(place=PLACES)
def test_any_edit_is_named_by_its_place(new_store, unguarded, edit, place):
    with new_store() as store, unguarded(store) as db:
        fill(store)
        db.execute(edit, [place])
        assert first_problem(store).startswith(f"Event {place} ")


@quick
@given(st.integers(1, LENGTH - 1))
def test_any_dropped_event_is_named_by_its_place(new_store, unguarded, place):
    with new_store() as store, unguarded(store) as db:
        fill(store)
        db.execute("DELETE FROM payloads WHERE seq = ?; DELETE FROM events WHERE seq = ?", [place, place])
        assert first_problem(store) == f"Event {place} was dropped."


@quick
@given(st.lists(PLACES, min_size=2, max_size=2, unique=True))
def test_any_swap_is_named_by_its_earlier_place(new_store, unguarded, places):
    one, other = places
    with new_store() as store, unguarded(store) as db:
        fill(store)
        for table in ("events", "payloads"):
            db.executemany(f"UPDATE {table} SET seq = ? WHERE seq = ?", [(-1, one), (one, other), (other, -1)])
        assert re.match(rf"Event {min(places)} .*reordered", first_problem(store))


@quick
@given(st.integers(0, LENGTH - 1))
def test_any_truncation_is_named_by_its_place(new_store, unguarded, kept):
    with new_store() as store, unguarded(store) as db:
        fill(store)
        db.execute("DELETE FROM payloads WHERE seq > ?; DELETE FROM events WHERE seq > ?", [kept, kept])
        assert re.search(rf"truncated.* event {kept}\b.* event {LENGTH}\b", first_problem(store))


def test_a_sound_ledger_from_elsewhere_does_not_pass_for_this_one(store, new_store):
    fill(store)
    with new_store() as other:
        fill(other)
    store.close()
    other.home.store.replace(store.home.store)
    assert "rewritten" in first_problem(store)


def test_a_damaged_page_is_found_and_stops_writes(store):
    fill(store, 200)
    page, size = (
        store.value("SELECT rootpage FROM sqlite_schema WHERE name = 'payloads'"),
        store.value("PRAGMA page_size"),
    )
    store.close()
    with store.home.store.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert "damaged" in first_problem(store)
    with pytest.raises(StoreDamaged, match="Writing has stopped"):
        remember(store, "More.", Authority.OPERATOR)


def test_writes_resume_once_the_ledger_verifies_again(store, unguarded):
    fill(store)
    with unguarded(store) as db:
        db.execute("UPDATE events SET version = version + 1 WHERE seq = 2")
        assert not verify(store).ok
        with pytest.raises(StoreDamaged, match="Event 2"):
            remember(store, "Refused.", Authority.OPERATOR)
        db.execute("UPDATE events SET version = version - 1 WHERE seq = 2")
    assert verify(store).ok
    assert remember(store, "Taken.", Authority.OPERATOR).seq == LENGTH + 1


def test_a_crash_between_a_commit_and_its_anchor_is_not_damage(store):
    fill(store)
    earlier = store.head()
    fill(store)
    store.anchor.reset(earlier)
    assert verify(store).ok


def test_another_writer_since_a_search_is_not_taken_for_damage(store):
    with closing(open_store(store.home)) as writer:
        for n in range(42):
            remember(writer, f"word {n}", Authority.OPERATOR)
            if n == 14:
                assert store.rows("SELECT rowid FROM keywords('word')")
    assert verify(store).problems == []
