"""What capsules of real transcripts carry, by Certus's mechanical judge, and how long one of 10,000 messages takes.

The probes in training/capsules/ are model-written, by a writer that had seen no capsule.
"""

import argparse
import json
import tempfile
from itertools import groupby, islice
from pathlib import Path
from statistics import mean, median

from recall_data import locomo
from recall_quality import append
from recall_scale import filler, helm

from helm.continuity.capsule.building import build_capsule
from helm.continuity.certus.corpus import Probe
from helm.continuity.certus.keys import judge_by_keys
from helm.home.paths import prepare_home
from helm.home.settings import Models
from helm.memory.indexing import Indexer
from helm.projects.identity import ensure_project, find_project
from helm.store.ledger import Store
from helm.sweep.importing import import_paths
from helm.wiring import open_store

PROBES = Path(__file__).parents[2] / "training/capsules/probes.jsonl"
BUDGETS = 10_000, 1400  # the default, and what a rotation builds for the local model
MESSAGES = 10_000


def score(store: Store, data: Path) -> None:
    for path, own in groupby(map(json.loads, PROBES.read_text().splitlines()), lambda probe: probe["path"]):
        probes = [Probe(p["class"], p["question"], p["answer"], p["keys"]) for p in own]
        import_paths(store, [data / path], name := Path(path).stem)
        Indexer(store, Models()).drain()
        for budget in BUDGETS:
            text = build_capsule(store, find_project(store, name), budget=budget).body
            print(f"{name}, {budget}: {100 * mean(judge_by_keys(probe, text).score for probe in probes):.1f}")


def time_a_large_one(store: Store, data: Path) -> None:
    with store.write() as tx:
        project = ensure_project(tx, "large")
        for n, (_, turn) in enumerate(islice(filler([t for h in locomo(data) for t in h.turns]), MESSAGES)):
            append(tx, turn._replace(speaker=None) if n % 2 else turn, project)
    Indexer(store, Models()).drain()
    print(f"{MESSAGES:,} messages: {median(helm(store, 'capsule', '-p', 'large') for _ in range(5)):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds transcripts/ and locomo/")
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as scratch:
        store = open_store(prepare_home(Path(scratch)))
        score(store, data)
        time_a_large_one(store, data)


if __name__ == "__main__":
    main()
