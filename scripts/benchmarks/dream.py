"""How many planted contradictions and changes the dream finds among LoCoMo's messages, beside raw NLI.

Each conversation is a project, with its first speaker as the operator, in whose voice the pairs are planted weeks apart.
A finding is right if it joins the two sides of a planted pair. Any other counts as wrong, even if LoCoMo did change.
"""

import argparse
import csv
import json
import random
import tempfile
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
from recall_data import Haystack, Turn, locomo
from recall_quality import append

from helm.dream.contradictions import EXAMINED, JUDGED, find_contradictions
from helm.dream.neighbours import NEAR
from helm.dream.night import Night
from helm.home.paths import prepare_home
from helm.home.settings import Models, Settings
from helm.memory.indexing import Indexer
from helm.projects.identity import ensure_project
from helm.store.ledger import Store
from helm.wiring import open_store

BLIND = Path(__file__).parents[2] / "training/conflicts/planted.tsv"
FROM_DECODE = 30
SOURCE = "(SELECT body ->> '$.source.message_id' FROM payloads WHERE seq = {}.message)"


class Plant(NamedTuple):
    group: str
    earlier: str
    later: str


def plants(data: Path) -> list[Plant]:
    rows = [line.split("\t") for line in BLIND.read_text(encoding="utf-8").splitlines()]
    found = [Plant(f"blind {label}", earlier, later) for label, earlier, later in rows]
    for line in (data / "longmemeval/evidence_turns.jsonl").read_text().strip().split("\n"):
        record = json.loads(line)
        if record["question_type"] == "knowledge-update" and len(sessions := record["evidence_sessions"]) == 2:
            found.append(Plant("longmemeval", *(" ".join(turn["content"] for turn in s["turns"]) for s in sessions)))
    with next((data / "decode").glob("*.tsv")).open(encoding="utf-8") as file:
        pairs = [row[:2] for row in csv.reader(file, delimiter="\t") if row[2] == "0"]
    return found + [Plant("decode", *pair) for pair in random.Random(0).sample(pairs, FROM_DECODE)]


def fill(store: Store, haystack: Haystack, planted: dict[int, Plant]) -> None:
    first, chance = haystack.turns[0], random.Random(haystack.name)
    turns = [turn._replace(speaker=None) if turn.speaker == first.speaker else turn for turn in haystack.turns]
    for number, plant in planted.items():
        at = first.at + timedelta(days=chance.uniform(0, 90))
        for side, (text, said) in enumerate(
            [(plant.earlier, at), (plant.later, at + timedelta(chance.uniform(14, 60)))]
        ):
            turns.append(Turn(f"plant/{number}/{side}", "user", None, text, said, f"plant/{number}/{side}"))
    with store.write() as tx:
        project = ensure_project(tx, haystack.name)
        for turn in sorted(turns, key=lambda turn: turn.at):
            append(tx, turn, project)


def findings(store: Store, table: str, earlier: str, later: str) -> list[tuple[str, str, str, str]]:
    return store.rows(
        f"""SELECT {SOURCE.format("a")}, {SOURCE.format("b")}, a.text, b.text FROM {table}
            CROSS JOIN statements AS a ON a.id = {earlier} CROSS JOIN statements AS b ON b.id = {later}"""
    )


def raw_nli(night: Night) -> list[tuple[str, str, str, str]]:
    """Each statement against its speaker's nearest earlier ones, as the dream does, by the model's own verdict."""
    voices, pairs = defaultdict(list), []
    sql = f"SELECT project, speaker, kind, {SOURCE.format('s')}, text FROM statements AS s ORDER BY said"
    for project, speaker, kind, *said in night.store.rows(sql):
        if kind in EXAMINED:
            voices[project, speaker].append(said)
    for said in voices.values():
        vectors = night.embedder.embed([text for _, text in said])
        for n, (source, text) in enumerate(said):
            cosines = vectors[:n] @ vectors[n]
            nearest = [m for m in np.argsort(-cosines)[:JUDGED] if cosines[m] >= NEAR]
            pairs += [(said[m][0], source, said[m][1], text) for m in nearest if said[m][0] != source]
    chances = night.entailment.chances([pair[2:] for pair in pairs])
    return [pair for pair, chance in zip(pairs, chances, strict=True) if chance.argmax() == 0]


def report(name: str, found: list[tuple[str, str, str, str]], planted: dict[int, Plant], show: bool) -> None:
    right, wrong = set(), set()
    for earlier, later, *texts in found:
        number = int(earlier.split("/")[1]) if earlier.startswith("plant") else None
        if number in planted and later == f"plant/{number}/1" and planted[number].group != "blind both":
            right.add(number)
        else:
            wrong.add((earlier, later))
            if show and not any(side.startswith("plant") for side in (earlier, later)):
                print("   ", *texts, sep=" | ")
    totals, hits = Counter(p.group for p in planted.values()), Counter(planted[number].group for number in right)
    real = totals.total() - totals.pop("blind both", 0)
    groups = ", ".join(f"{group} {hits[group]}/{total}" for group, total in sorted(totals.items()))
    precision = len(right) / max(len(right) + len(wrong), 1)
    print(f"{name}: {len(right)} of {real} found ({groups}); {len(wrong)} wrong, precision {precision:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/, longmemeval/ and decode/")
    parser.add_argument("--unmodified", action="store_true", help="plant nothing, and list what is raised")
    parser.add_argument("--raw", action="store_true", help="also run raw NLI")
    arguments = parser.parse_args()
    haystacks = locomo(arguments.data)
    planted = {} if arguments.unmodified else dict(enumerate(plants(arguments.data)))
    with tempfile.TemporaryDirectory() as scratch:
        store = open_store(prepare_home(Path(scratch)))
        for place, haystack in enumerate(haystacks):
            fill(store, haystack, {n: plant for n, plant in planted.items() if n % len(haystacks) == place})
        Indexer(store, Models()).drain()
        find_contradictions(night := Night(store, Settings(), datetime.now(UTC)))
        raised = findings(store, "conflicts", "earlier", "later")
        changed = findings(store, "supersessions", "statement", "by_statement")
        messages = sum(len(haystack.turns) for haystack in haystacks)
        print(f"{len(raised)} conflicts and {len(changed)} changes, with {messages:,} ordinary messages")
        report("Helm", raised + changed, planted, show=arguments.unmodified)
        if arguments.raw:
            report("Raw NLI", raw_nli(night), planted, show=False)


if __name__ == "__main__":
    main()
