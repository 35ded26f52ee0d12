"""Scores the decisions found in labelled sessions, through the real pipeline.

Usage: python -m training.rulings dev | test. Study the misses of `dev` only, so that `test` stays blind.
"""

import json
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from helm.home.paths import prepare_home
from helm.home.settings import Models
from helm.memory.decisions.rulings import decisions
from helm.memory.indexing import Indexer
from helm.sweep.importing import import_paths
from helm.wiring import open_store


def main(part):
    sessions = Path(__file__).with_name("statements") / f"rulings-{part}.jsonl"
    turns = [{**json.loads(line), "id": str(n)} for n, line in enumerate(sessions.read_text().splitlines())]
    with tempfile.TemporaryDirectory() as scratch:
        store = open_store(prepare_home(Path(scratch) / "home"))
        for session, its_turns in groupby(turns, lambda turn: turn["session"]):
            path = Path(scratch) / f"{session}.jsonl"
            path.write_text("".join(json.dumps(turn) + "\n" for turn in its_turns))
            import_paths(store, [path], project=str(session))
        Indexer(store, Models()).drain()
        made = decisions(store, status=None)
    found = {decision.source.message_id for decision in made if decision.status != "review"}
    held = {decision.source.message_id for decision in made} - found
    wanted = {turn["id"] for turn in turns if turn.get("ruling")}
    right = len(found & wanted)
    print(
        f"{len(wanted)} rulings: F1 {200 * right / (len(found) + len(wanted)):.0f}, precision {right / len(found):.2f}, "
        f"recall {right / len(wanted):.2f}; {len(held)} more held for review, {len(held & wanted)} of them rulings"
    )


if __name__ == "__main__":
    main(sys.argv[1])
