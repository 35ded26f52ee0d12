"""The one place where the features are put together."""

from helm.home.paths import Home
from helm.memory.dates.dated import DATES
from helm.memory.decisions.rulings import DECISIONS
from helm.memory.entities.records import ENTITIES
from helm.memory.promises.records import PROMISES
from helm.memory.recall.passages import PASSAGES
from helm.memory.statements.readings import STATEMENTS
from helm.memory.truth.changes import TRUTH
from helm.projects.identity import PROJECTS
from helm.store.ledger import Store
from helm.store.migrate import migrate
from helm.store.schema import Schema
from helm.sweep.sources import SOURCES

SCHEMA = Schema(PROJECTS, PASSAGES, STATEMENTS, DATES, PROMISES, ENTITIES, TRUTH, DECISIONS, SOURCES)


def open_store(home: Home) -> Store:
    store = Store(home, SCHEMA)
    migrate(store)
    return store
