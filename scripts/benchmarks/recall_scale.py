"""Recall over HTTP in a large store, which is built in HOME the first time.

The store holds LoCoMo once, among filler. A filler message is a real one with a third of its content words drawn
afresh, from the real words or a long tail of invented ones. Its vector is that real one's, mixed with another's and
with noise. Nothing is banked. The filler's speakers are other people, and its dates span the real ones.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby, islice
from pathlib import Path
from statistics import mean, median, quantiles

import numpy as np
from recall_data import Haystack, Turn, locomo, recall_at
from recall_quality import append, load

from helm.home.paths import prepare_home
from helm.home.settings import Models
from helm.interfaces.cli import client
from helm.memory.recall import unembedded
from helm.memory.recall.hits import Hit, Query
from helm.memory.recall.passages import PLACE_BITS
from helm.memory.recall.search import Recall
from helm.memory.recall.vectors import quantised, signs
from helm.memory.statements import readings
from helm.memory.terms import FUNCTION_WORDS
from helm.projects.identity import ensure_project
from helm.seats.encoders import Embedder
from helm.store.ledger import Store
from helm.wiring import open_store

BATCH = 2000
COMMAND = (sys.executable, "-c", "from helm.interfaces.cli.main import main; main()")


def filler(real: list[Turn]) -> Iterator[tuple[int, Turn]]:
    """Each with the place of the real turn that it was made from."""
    chance = random.Random(0)
    words = [word for turn in real for word in turn.text.split() if word.lower() not in FUNCTION_WORDS]
    sittings = [list(places) for _, places in groupby(range(len(real)), lambda place: real[place].sitting)]

    def varied(word: str) -> str:
        if word.lower() in FUNCTION_WORDS or (luck := chance.random()) > 1 / 3:
            return word
        if luck > 0.05:
            return chance.choice(words)
        return "zu" + "".join(chr(ord("a") + int(digit)) for digit in str(int(300_000 ** chance.random())))

    for sitting in range(sys.maxsize):
        start = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=chance.uniform(0, 1800))
        pair = chance.sample(range(50), 2)
        for n, place in enumerate(chance.choice(sittings)):
            text = " ".join(map(varied, real[place].text.split()))
            yield (
                place,
                Turn("", "user", f"Person{pair[n % 2]}", text, start + timedelta(seconds=n), f"filler/{sitting}"),
            )


def pad(store: Store, embedder: Embedder, real: list[Turn], held: int, size: int) -> None:
    """Add filler to a store that holds some messages already."""
    store.db.pragma("cache_size", -2_000_000)
    chance, turns, intake = np.random.default_rng(0), islice(filler(real), held, None), 0.0
    vectors = embedder.embed([turn.text for turn in real])
    for done in range(held, size, BATCH):
        batch = list(islice(turns, min(BATCH, size - done)))
        mixed = vectors[[place for place, _ in batch]] + 0.6 * vectors[chance.integers(len(real), size=len(batch))]
        mixed += chance.normal(0, 0.6 / embedder.dimensions**0.5, mixed.shape)
        start = time.perf_counter()
        with store.write() as tx:
            project, first = ensure_project(tx, f"filler {done // BATCH % 10}"), tx.tip.seq + 1
            for _, turn in batch:
                append(tx, turn, project)
        intake += time.perf_counter() - start
        with store.write() as tx:
            for seq, vector in enumerate(mixed, first):
                sql = "INSERT INTO vectors (passage, seq, signs, vector) VALUES (?, ?, ?, ?)"
                tx.execute(sql, seq << PLACE_BITS, seq, signs(vector), quantised(vector))
            tx.move_cursor(readings.CURSOR, tx.tip.seq)
            tx.move_cursor(unembedded.CURSOR, tx.value("SELECT max(id) FROM passages"))
    print(f"intake {(size - held) / intake:.0f} messages/s", flush=True)


def helm(store: Store, *arguments: str) -> float:
    """How many seconds the command took."""
    start, env = time.perf_counter(), {**os.environ, "HELM_HOME": str(store.home.root)}
    subprocess.run([*COMMAND, *arguments], env=env, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def time_over_http(store: Store, haystacks: list[Haystack]) -> None:
    print(f"helm recall while down {helm(store, 'recall', 'camping trip'):.1f} s")
    try:
        print(f"helm up {helm(store, 'up'):.1f} s")
        for scoped in (False, True):
            waits = []
            for name, question in [(h.name, q.text) for h in haystacks for q in h.questions][::5]:
                start = time.perf_counter()
                client.get(store.home, "/api/recall", list[Hit], q=question, project=name if scoped else None)
                waits.append(1000 * (time.perf_counter() - start))
            figures = f"median {median(waits):.1f} ms, 95th percentile {quantiles(waits, n=20)[-1]:.1f} ms"
            print(f"{'one project' if scoped else 'whole store'}: {figures}, slowest {max(waits):.0f} ms", flush=True)
    finally:
        helm(store, "down")


def compare_with_exact(store: Store, embedder: Embedder, haystacks: list[Haystack], every: int) -> None:
    sample, found = [haystack._replace(questions=haystack.questions[::every]) for haystack in haystacks], []
    for name, recall in (("default", Recall(store, embedder)), ("exact", Recall(store, embedder, 10**9))):
        hits = {q.text: recall.search(Query(q.text)) for haystack in sample for q in haystack.questions}
        score = recall_at(10, sample, lambda _, text, hits=hits: [hit.source.message_id or "" for hit in hits[text]])
        print(f"{name}: recall@10 {score:.1f} on {len(hits)} questions, over the whole store", flush=True)
        found.append([{hit.id for hit in each} for each in hits.values()])
    print(f"hits in common {100 * mean(len(a & b) / len(b) for a, b in zip(*found, strict=True)):.1f}%")


def parser_of_stores(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/")
    parser.add_argument("home", type=Path, help="where the store is kept between runs")
    parser.add_argument("size", type=int, help="messages")
    return parser


def main() -> None:
    parser = parser_of_stores(__doc__)
    parser.add_argument("--exact", type=int, metavar="N", help="instead, compare every Nth question with exact search")
    arguments = parser.parse_args()
    store, embedder = open_store(prepare_home(arguments.home)), Embedder(Models().embedder)
    haystacks = locomo(arguments.data)
    if not store.head().seq:
        load(store, embedder, haystacks)
        real = [turn for haystack in haystacks for turn in haystack.turns]
        pad(store, embedder, real, len(real), arguments.size)
    if arguments.exact:
        compare_with_exact(store, embedder, haystacks, arguments.exact)
    else:
        time_over_http(store, haystacks)


if __name__ == "__main__":
    main()
