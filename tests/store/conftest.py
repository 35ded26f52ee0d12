from contextlib import closing, contextmanager

import apsw
import pytest

from helm.home.paths import prepare_home
from helm.wiring import open_store


@pytest.fixture(scope="session")
def new_store(tmp_path_factory):
    """`with new_store() as store`, since a property needs a store for each example."""
    return lambda: closing(open_store(prepare_home(tmp_path_factory.mktemp("home"))))


@pytest.fixture(scope="session")
def unguarded():
    """A connection that ignores the triggers, as any tool with the file in its hands can."""

    @contextmanager
    def connect(store):
        with closing(apsw.Connection(str(store.home.store))) as db:
            db.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
            yield db

    return connect
