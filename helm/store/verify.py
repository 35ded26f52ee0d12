"""Checking that the ledger is what was written, and that the file is sound."""

from collections.abc import Iterator
from itertools import islice

import apsw
import msgspec
from msgspec import Struct

from helm.store.events import ENVELOPE, GENESIS, SHORT_ID, Envelope, Erased, digest_of
from helm.store.ledger import Reader, Store, StoreDamaged

MOST_PROBLEMS = 20


class Verdict(Struct, frozen=True):
    ok: bool
    events: int
    problems: list[str]


def verify(store: Store) -> Verdict:
    """Damage raises the alarm, which stops writes. A clean result lowers it."""
    store.close()  # FTS5 checks its index against what a connection last saw of it, and takes a change for damage
    try:
        lost = store.lost_head()
        with store.snapshot():
            events, problems = store.head().seq, [*faults(store), *([lost] if lost else [])]
    except StoreDamaged as error:
        events, problems = 0, [str(error).partition(" Writing has")[0]]
    except (apsw.CorruptError, apsw.SQLError, UnicodeDecodeError) as error:
        events, problems = 0, [f"The store's file is damaged: {error}."]
    if problems:
        store.raise_alarm(problems[0])
    else:
        store.alarm.unlink(missing_ok=True)
    return Verdict(not problems, events, problems)


def faults(store: Reader) -> list[str]:
    in_chain = list(islice(chain_faults(store), MOST_PROBLEMS))
    in_file = store.column(f"PRAGMA integrity_check({MOST_PROBLEMS})")
    return in_chain + [f"The store's file is damaged: {line}." for line in in_file if line != "ok"]


def chain_faults(store: Reader) -> Iterator[str]:
    last, previous = 0, GENESIS
    absent: dict[str, str] = {}  # payloads that are gone, until an erasure accounts for them
    sql = f"SELECT {ENVELOPE}, hash, salt, CAST(body AS BLOB) FROM events LEFT JOIN payloads USING (seq) ORDER BY seq"
    for *columns, stored, salt, body in store.db.execute(sql):
        envelope = Envelope(*columns)
        place = f"Event {envelope.seq} ({envelope.id[:SHORT_ID]})"
        if envelope.seq == last + 2:
            yield f"Event {last + 1} was dropped."
        elif envelope.seq != last + 1:
            yield f"Events {last + 1} to {envelope.seq - 1} were dropped."
        elif envelope.hash_after(previous) != stored:
            yield f"{place} was edited or reordered: it does not follow from the one before."
        if body is None:
            absent[envelope.id] = place
        elif digest_of(salt, body) != envelope.digest:
            yield f"{place} was edited: its content does not match its digest."
        elif envelope.type == Erased.TYPE:
            for erased in msgspec.json.decode(body, type=Erased).events:
                absent.pop(erased, None)
        last, previous = envelope.seq, stored
    for place in absent.values():
        yield f"{place} has lost its content, and no erasure accounts for that."
