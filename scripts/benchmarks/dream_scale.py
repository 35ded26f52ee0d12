"""How long `helm dream` takes over a 500-message day, in a large banked store that is built in HOME the first time.

The store is recall_scale.py's filler, with every other message the operator's and all in no project, so that each new
statement is compared with all of theirs. Its past is indexed as earlier dreams would have left it, but not judged.
"""

import tempfile
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from shutil import copytree
from unittest.mock import patch

from recall_data import Turn, locomo
from recall_quality import append
from recall_scale import BATCH, filler, helm, parser_of_stores

from helm.dream import beliefs, contradictions
from helm.dream.leanings import read_leanings
from helm.dream.night import Night
from helm.dream.staleness import flag_stale
from helm.home.paths import prepare_home
from helm.home.settings import Models, Settings
from helm.memory.indexing import Indexer
from helm.store.ledger import Store
from helm.wiring import open_store

DAY = 500


def add(store: Store, turns: list[Turn]) -> None:
    for start in range(0, len(turns), BATCH):
        with store.write() as tx:
            for n, turn in enumerate(turns[start : start + BATCH]):
                append(tx, turn._replace(speaker=None) if n % 2 else turn, None)
    Indexer(store, Models()).drain()


def build(store: Store, real: list[Turn], size: int) -> None:
    add(store, [turn for _, turn in islice(filler(real), size)])
    night = Night(store, Settings(), datetime.now(UTC))
    with patch.object(contradictions, "JUDGED", 0):
        contradictions.find_contradictions(night)
    flag_stale(night)
    read_leanings(night)
    with store.write() as tx:
        tx.move_cursor(beliefs.CURSOR, tx.value("SELECT max(n) FROM leanings"))


def main() -> None:
    arguments = parser_of_stores(__doc__).parse_args()
    store = open_store(prepare_home(arguments.home))
    *past, today = (haystack.turns for haystack in locomo(arguments.data))
    if not store.head().seq:
        build(store, [turn for turns in past for turn in turns], arguments.size)
    store.close()
    with tempfile.TemporaryDirectory() as scratch:
        store = open_store(prepare_home(Path(copytree(arguments.home, Path(scratch) / "home"))))
        start = datetime.now(UTC) - timedelta(hours=12)
        add(store, [turn._replace(at=start + timedelta(minutes=n)) for n, turn in enumerate(today[:DAY])])
        print(f"a day of {DAY} messages: {helm(store, 'dream'):.1f} s; nothing new: {helm(store, 'dream'):.1f} s")


if __name__ == "__main__":
    main()
