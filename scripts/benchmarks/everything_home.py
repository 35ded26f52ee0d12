"""The home that everything.py times: a long past, then one conversation that is the last day's news."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dream_scale
from recall_data import locomo
from recall_quality import append
from recall_scale import pad

from helm.briefing.digest import CARRIED, compose_digest
from helm.dream import contradictions, leanings, staleness
from helm.dream.night import Night
from helm.dream.run import PHASES, dream
from helm.home.paths import Home
from helm.home.settings import Models, Settings
from helm.memory.indexing import Indexer
from helm.memory.recall.packing import pack_next
from helm.projects.identity import ensure_project, find_project
from helm.seats.encoders import Embedder
from helm.store.ledger import Store
from helm.wiring import open_store

BANKED = 100_000  # messages; banking a million would take hours
PROJECT = "trial"

_NEWEST = {
    "message": "id FROM events WHERE seq = (SELECT max(message) FROM statement_rows)",
    "conversation": "conversation FROM passages WHERE conversation NOT NULL AND speaker NOT NULL ORDER BY id DESC",
    "last": "id FROM events WHERE seq = (SELECT max(seq) FROM passages)",
    "statement": "id FROM statements ORDER BY reading DESC",
    "decision": "id FROM decisions WHERE status = 'in_force' ORDER BY seq DESC",
    "promise": "promise FROM promise_mentions WHERE NOT moves ORDER BY seq DESC",
    "belief": "id FROM belief_rows ORDER BY seq DESC",
    "conflict": "id FROM conflict_rows ORDER BY seq DESC",
    "change": "id FROM supersessions ORDER BY seq DESC",
    "entity": "entity FROM mention_tallies ORDER BY times DESC",
    "order": "id FROM orders ORDER BY seq DESC",
    "fence": "max(seq) FROM leases",
    "reminder": "id FROM reminders ORDER BY seq DESC",
    "returned": "id FROM return_rows ORDER BY seq DESC",
    "checkpoint": "id FROM events WHERE seq = (SELECT max(seq) FROM checkpoints)",
    "item": "id FROM raised ORDER BY seq DESC",
}


class Blanks(dict[str, str]):
    """What fills `{name}` in a command or a request. Most are the id of the newest such thing, looked up each time."""

    def __init__(self, store: Store, scratch: Path) -> None:
        super().__init__(project=PROJECT, scratch=str(scratch), run=os.urandom(4).hex())
        self._store = store

    def __missing__(self, name: str) -> str:
        if (found := self._store.value(f"SELECT {_NEWEST[name]} LIMIT 1")) is None:
            raise LookupError(f"the store holds no {name}")
        return str(found)


def prepared(data: Path, home: Home, size: int) -> Store:
    store, now = open_store(home), datetime.now(UTC)
    *past, today = (haystack.turns for haystack in locomo(data))
    real = [turn for turns in past for turn in turns]
    if not store.head().seq:
        dream_scale.build(store, real, min(size, BANKED))
        if size > BANKED:
            pad(store, Embedder(Models().embedder), real, BANKED, size)
            with store.write() as tx:
                for phase in (contradictions, leanings, staleness):
                    tx.move_cursor(phase.CURSOR, tx.tip.seq)
    if not find_project(store, PROJECT):
        compose_digest(store, Settings(), now - CARRIED - timedelta(days=1))
        with store.write() as tx:
            project = ensure_project(tx, PROJECT)
            for n, turn in enumerate(today[: dream_scale.DAY]):
                speaker = None if turn.speaker == today[0].speaker else turn.speaker
                append(tx, turn._replace(speaker=speaker, at=now - timedelta(minutes=dream_scale.DAY - n)), project)
    Indexer(store, Models()).drain()
    while pack_next(store):
        pass
    dream_without_backup(store)
    return store


def dream_without_backup(store: Store) -> None:
    """A backup copies the whole store."""
    phases = {name: phase for name, phase in PHASES.items() if name != "backup"}
    if failures := dream(Night(store, Settings(), datetime.now().astimezone()), phases):
        raise RuntimeError(failures)
