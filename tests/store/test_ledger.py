import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import datetime

import apsw
import pytest

from helm.errors import BadInput
from helm.memory.words import Message, Source, remember
from helm.store.erase import erase
from helm.store.events import Authority, key_of
from helm.store.ledger import StoreDamaged
from helm.store.log import read_log
from helm.store.verify import verify
from helm.wiring import open_store

FAKE_KEY = "ghp_" + "a1B2" * 9

WRITER = """
import itertools, os, sys
from helm.home.paths import find_home
from helm.memory.words import remember
from helm.store.events import Authority
from helm.wiring import open_store

store = open_store(find_home())
for n in itertools.count():
    event = remember(store, f"note {n} of writer {os.getpid()}", Authority.OPERATOR)
    os.write(1, f"{event.id} {event.payload.text}\\n".encode())
"""


def say(store, text):
    return remember(store, text, Authority.OPERATOR)


def texts(store):
    return [line.text for line in read_log(store)]


def bytes_in(home):
    # Another process reads them: closing a descriptor here would drop SQLite's locks on the file.
    return subprocess.run(
        ["cat", *filter(lambda path: path.is_file(), home.root.rglob("*"))], capture_output=True
    ).stdout


def test_an_event_comes_back_as_it_was_given(store):
    cause, said_at = say(store, "First."), datetime.fromisoformat("2024-03-01T09:30:00+05:30")
    message = Message('Ünïcode, "quotes" and a \0.', Source("list", "/notes.jsonl", 3, "m-1"), speaker="Ada")
    with store.write() as tx:
        event = tx.append(message, Authority.PERSON, said_at=said_at, project="p", conversation="c", parents=[cause.id])
    [found] = store.events(Message, "WHERE id = ?", event.id)
    assert found == event
    assert (found.payload, found.parents, found.said_at.isoformat()) == (message, (cause.id,), said_at.isoformat())


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE events SET authority = 'tool' WHERE seq = 1",
        "DELETE FROM events WHERE seq = 2",
        "DELETE FROM events",
        "INSERT OR REPLACE INTO events SELECT * FROM events WHERE seq = 2",
        "INSERT OR REPLACE INTO events SELECT 3, id, type, 1, '', '', NULL, NULL, 'tool', x'00', '', digest, hash FROM events WHERE seq = 1",
        "INSERT OR REPLACE INTO events SELECT 3, 'new', type, 1, '', '', NULL, NULL, 'tool', source_key, '', digest, hash FROM events LIMIT 1",
        "INSERT INTO events SELECT 9, 'new', type, 1, '', '', NULL, NULL, 'tool', x'00', '', digest, hash FROM events WHERE seq = 1",
        "UPDATE payloads SET body = '{}'",
        "DELETE FROM payloads WHERE seq = 2",
        "INSERT OR REPLACE INTO payloads VALUES (1, x'00', '{}')",
        "INSERT OR REPLACE INTO payloads VALUES (2, x'00', '{}')",
    ],
)
def test_the_database_itself_refuses_anything_but_an_append(store, sql):
    say(store, "One."), say(store, "Two.")
    with (
        closing(apsw.Connection(str(store.home.store))) as db,
        pytest.raises(apsw.ConstraintError, match="append-only"),
    ):
        db.execute(sql)
    assert texts(store) == ["One.", "Two."]
    assert verify(store).ok


def test_a_transaction_that_fails_leaves_neither_its_event_nor_its_cursor(store):
    with pytest.raises(ZeroDivisionError), store.write() as tx:
        tx.append(Message("Lost.", Source("chat")), Authority.OPERATOR)
        tx.move_cursor("reader", 7)
        raise ZeroDivisionError
    say(store, "Kept.")
    assert (texts(store), store.cursor("reader"), verify(store).ok) == (["Kept."], 0, True)


def test_a_source_key_is_stored_once(store):
    message, key = Message("Once.", Source("list")), key_of("file", 1)
    with store.write() as tx:
        event = tx.append(message, Authority.OPERATOR, key=key)
    with pytest.raises(apsw.ConstraintError), store.write() as tx:
        tx.append(message, Authority.OPERATOR, key=key)
    assert (store.event_under(key), store.event_under(key_of("file", 2)), texts(store)) == (event.id, None, ["Once."])


def test_a_write_that_reads_back_differently_is_rolled_back_with_an_alarm(store):
    say(store, "Sound.")
    store.rows("DROP TRIGGER payloads_never_change")
    store.rows(
        "CREATE TRIGGER rot AFTER INSERT ON payloads BEGIN UPDATE payloads SET body = '{}' WHERE seq = NEW.seq; END"
    )
    with pytest.raises(StoreDamaged, match="did not read back"):
        say(store, "Garbled.")
    assert texts(store) == ["Sound."]
    assert "Event 2 did not read back" in store.alarm_reason()


def test_an_alarm_stops_every_writer_and_no_reader(store, home):
    say(store, "Before.")
    with closing(open_store(home)) as other:
        store.raise_alarm("A page is torn")
        with pytest.raises(StoreDamaged, match="A page is torn"):
            say(other, "After.")
        assert texts(other) == ["Before."]


def test_nothing_is_written_onto_a_truncated_ledger(store, unguarded):
    say(store, "One."), say(store, "Two.")
    with unguarded(store) as db:
        db.execute("DELETE FROM payloads WHERE seq = 2; DELETE FROM events WHERE seq = 2")
    with pytest.raises(StoreDamaged, match="truncated"):
        say(store, "Three.")
    assert texts(store) == ["One."]


def test_an_erased_payload_leaves_the_files_and_the_chain_still_verifies(store, home):
    event = say(store, "The safe is behind the zanzibar painting.")
    assert b"zanzibar" in bytes_in(home)
    erase(store, [event.id])
    assert verify(store).ok
    assert [line.erased for line in read_log(store)] == [True, False]
    store.close()
    assert b"zanzibar" not in bytes_in(home)


@pytest.mark.parametrize(
    "message",
    [Message(f"Push with {FAKE_KEY} today.", Source("chat")), Message("Push.", Source("list", message_id=FAKE_KEY))],
    ids=["text", "source"],
)
def test_a_credential_reaches_no_file(store, home, message):
    with store.write() as tx:
        tx.append(message, Authority.OPERATOR)
    stored = bytes_in(home)
    assert (b"Push" in stored, FAKE_KEY.encode() in stored) == (True, False)


def test_an_event_is_found_by_the_beginning_of_its_id(store):
    event = say(store, "Here.")
    assert store.find_id(event.id[:6].upper()) == event.id
    for vague in (event.id[:2], "%%%%", "zzzz"):
        with pytest.raises(BadInput, match="no record"):
            store.find_id(vague)


def test_threads_write_one_chain(store):
    notes = [f"Note {n}." for n in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: say(store, text), notes))
    assert sorted(texts(store)) == sorted(notes)
    assert verify(store).ok


def test_writers_killed_at_random_lose_no_acknowledged_write(home):
    chance, acknowledged = random.Random(0), []
    for _ in range(3):  # the first round also races to create the store
        with ExitStack() as stack:
            writers = []
            for _ in range(3):
                writers.append(
                    stack.enter_context(subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE))
                )
                stack.callback(writers[-1].kill)
            chance.shuffle(writers)
            for writer in writers:
                acknowledged += [writer.stdout.readline() for _ in range(chance.randint(1, 25))]
                with closing(open_store(home)) as store:
                    assert verify(store).problems == []
                writer.kill()
                acknowledged += writer.stdout.readlines()
                assert writer.wait() == -9
    with closing(open_store(home)) as store:
        assert set(acknowledged) <= {f"{line.id} {line.text}\n".encode() for line in read_log(store)}
        assert verify(store).problems == []
