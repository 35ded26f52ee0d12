import itertools
import json

import pytest

from helm.home.settings import Models
from helm.memory.decisions.rulings import decisions
from helm.memory.indexing import Indexer
from helm.sweep.importing import import_paths


@pytest.fixture
def talk(store, models, tmp_path):
    """Banks a day's talk, and gives the decisions. A plain string is the operator's; a pair is a role and its words."""
    days = itertools.count(1)

    def talk(*turns, project=None, day=None):
        day = day or next(days)
        turns = [("user", turn) if isinstance(turn, str) else turn for turn in turns]
        lines = [
            {"role": role, "content": text, "timestamp": f"2026-03-{day:02}T09:{n:02}:00Z"}
            for n, (role, text) in enumerate(turns)
        ]
        (path := tmp_path / f"{day}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        import_paths(store, [path], project)
        Indexer(store, Models()).drain()
        return decisions(store)

    return talk
