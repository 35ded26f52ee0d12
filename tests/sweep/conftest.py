import json
from contextlib import closing, contextmanager

import pytest

from helm.home.paths import prepare_home
from helm.home.settings import Settings
from helm.store.log import read_log
from helm.sweep.draining import sweep_watched
from helm.sweep.importing import import_paths
from helm.sweep.report import report
from helm.sweep.sources import watch
from helm.wiring import open_store


class Inbox:
    """A watched folder, and what a store has made of it."""

    def __init__(self, store, folder):
        folder.mkdir()
        self.store, self.folder = store, watch(store, folder)

    def write(self, name, *parts, mode="wb"):
        """Bytes go in as they are, and anything else as a line of JSON."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.writelines(part if isinstance(part, bytes) else json.dumps(part).encode() + b"\n" for part in parts)
        return path

    def append(self, name, *parts):
        return self.write(name, *parts, mode="ab")

    def sweep(self):
        return sweep_watched(self.store, Settings(), retry=True)

    def take(self, *paths, **options):
        return import_paths(self.store, paths, **options)

    def log(self):
        return [line for line in read_log(self.store) if line.source["path"]]

    def texts(self, authority=None):
        return [line.text for line in self.log() if authority in (None, line.authority)]

    def read(self, *parts, name="chat.jsonl"):
        self.write(name, *parts)
        self.sweep()
        return [(line.type, line.authority, line.text) for line in self.log()]

    def problems(self):
        return [(problem.place, problem.reason) for problem in report(self.store).problems]


@pytest.fixture
def inbox(store, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # a report looks there for other tools
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "OPENCLAW_STATE_DIR", "HERMES_HOME"):
        monkeypatch.delenv(variable, raising=False)
    return Inbox(store, tmp_path / "inbox")


@pytest.fixture(scope="session")
def new_inbox(tmp_path_factory):
    """For a property, which needs a store for each example."""

    @contextmanager
    def new():
        root = tmp_path_factory.mktemp("example")
        with closing(open_store(prepare_home(root / "home"))) as store:
            yield Inbox(store, root / "inbox")

    return new
