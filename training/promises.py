"""Measures the promises on model-labelled weeks of chat: `python training/promises.py [--misses] [WEEK...]`.

A line of a week is a message, and "--" starts the next day. After " | " comes what the message does: "owes WHO WORD" or
"owed WHO WORD" makes a promise, and "done WORD" or "dropped WORD" closes the one with that word.
"""

import sys
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

from helm.home.paths import prepare_home
from helm.home.settings import Models
from helm.memory.banking import Banker
from helm.memory.promises.owed import Promise, promises
from helm.memory.words import Message, Source
from helm.seats.encoders import Embedder
from helm.store.events import Authority
from helm.store.ledger import Store
from helm.wiring import open_store

WEEKS = Path(__file__).with_suffix("")
HELD_OUT = ("typist", "manager")  # their misses are never used to write a rule
MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)


def tell(store: Store, embedder: Embedder, week: str) -> list[tuple[str, str, list[str]]]:
    """Banks the week, and gives each message's id, text and label."""
    told = []
    with store.write() as tx:
        for day, lines in enumerate((WEEKS / f"{week}.txt").read_text().split("--\n")):
            for n, line in enumerate(lines.splitlines()):
                text, _, label = line.partition(" | ")
                at = MONDAY + timedelta(days=day, minutes=20 * n)
                event = tx.append(Message(text, Source("chat")), Authority.OPERATOR, said_at=at, conversation=f"c{day}")
                told.append((event.id, text, label.split()))
    banker = Banker(store, embedder)
    while banker.bank_next():
        pass
    return told


def score(store: Store, told: list[tuple[str, str, list[str]]], misses: bool) -> Counter[str]:
    open_, tally = promises(store), Counter[str]()
    finished = {label[1] for _, _, label in told if len(label) == 2}
    for event, text, label in told:
        made = [promise for promise in open_ if promise.quotes[0].event == event]
        if len(label) != 3:
            outcome = "invented" if made else None
        elif label[2] in finished:
            outcome = "finished, wrongly open" if made else "finished, not open"
        else:
            outcome = "open, right" if len(made) == 1 and _is_right(made[0], *label) else "open, missed or wrong"
        if outcome:
            tally[outcome] += 1
        if misses and outcome in ("invented", "finished, wrongly open", "open, missed or wrong"):
            print(f"{outcome}: {text}", [(p.direction.value, p.who, p.what) for p in made])
    return tally


def _is_right(promise: Promise, direction: str, who: str, word: str) -> bool:
    said = f"{promise.who} {promise.what}".lower()
    return promise.direction == direction and who in said and word in said


def main() -> None:
    embedder = Embedder(Models().embedder)
    for week in [word for word in sys.argv[1:] if word != "--misses"] or HELD_OUT:
        with tempfile.TemporaryDirectory() as folder:
            store = open_store(prepare_home(Path(folder)))
            print(week, dict(sorted(score(store, tell(store, embedder, week), "--misses" in sys.argv).items())))
            store.close()


if __name__ == "__main__":
    main()
