import itertools
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from helm.home.paths import prepare_home
from helm.home.settings import Models
from helm.home.supervisor import stop
from helm.memory.decisions.rulings import decisions
from helm.memory.indexing import Indexer
from helm.seats.catalogue import fetch_models
from helm.sweep.importing import import_paths
from helm.wiring import open_store

CHECKOUT = Path(__file__).resolve().parent.parent
COMMAND = (sys.executable, "-P", "-c", "from helm.interfaces.cli.main import main; main()")
HUNG = 300  # seconds


class Helm:
    """The `helm` command, in one home."""

    def __init__(self, home):
        self.home = home

    def __call__(self, *arguments, check=True, input=""):
        """The finished process. Its output is decoded as it was written, carriage returns and all."""
        result = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            env={**os.environ, "HELM_HOME": str(self.home.root), "PYTHONPATH": str(CHECKOUT)},
            input=input.encode(),
            capture_output=True,
            timeout=HUNG,
        )
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
        assert not (check and result.returncode), f"helm {arguments} exited {result.returncode}: {result.stderr}"
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def fails(self, *arguments):
        """The one line that a failing command prints."""
        result = self(*arguments, check=False)
        assert (result.returncode > 0, result.stdout) == (True, "")
        assert len(result.stderr.splitlines()) == 1, result.stderr
        return result.stderr.strip()


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_HOME", str(tmp_path / "home"))
    return prepare_home(tmp_path / "home")


@pytest.fixture
def store(home):
    store = open_store(home)
    yield store
    store.close()


@pytest.fixture(scope="session")
def models():
    """The default models, which a fresh machine downloads once into the user's cache."""
    fetch_models(Models(), print)
    return Models()


@pytest.fixture(scope="session")
def embedder(models):
    from helm.seats.encoders import Embedder

    return Embedder(models.embedder)


@pytest.fixture(scope="session")
def helm_at(models):
    """`with helm_at(folder) as helm`, for a second home or one that several tests share."""

    @contextmanager
    def at(root):
        home = prepare_home(root)
        try:
            yield Helm(home)
        finally:
            stop(home)

    return at


@pytest.fixture
def helm(home, helm_at):
    with helm_at(home.root) as helm:
        yield helm


@pytest.fixture
def provider():
    from tests.providers import Provider

    provider = Provider()
    yield provider
    provider.close()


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
