"""Recall from outside the frontman: by way of it while Helm is up, since its models are loaded, and otherwise here."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from helm.home.paths import Home
from helm.interfaces.cli import client
from helm.memory.recall.hits import Hit, Query

if TYPE_CHECKING:
    from helm.memory.indexing import Indexer
    from helm.memory.recall.search import Recall

_OPTIONS = ("k", "evidence_only", "person", "kind", "since", "until", "as_of", "deep")


class Searcher:
    def __init__(self, home: Home) -> None:
        self._home = home

    def search(self, query: Query, project: str | None) -> list[Hit]:
        """In the project of that name."""
        with suppress(client.Unreachable):
            options = {name: getattr(query, name) for name in _OPTIONS}
            return client.get(self._home, "/api/recall", list[Hit], q=query.text, project=project, **options)

        from helm.memory.indexing import backlog
        from helm.memory.recall.vectors import adopt
        from helm.projects.identity import require_project

        recall, indexer = self._own
        store = recall.store
        if not store.alarm_reason():  # what was remembered while Helm was down is neither banked nor embedded yet
            adopt(store, recall.embedder)
            if backlog(store):
                indexer.step()
        return recall.search(replace(query, project=require_project(store, project)))

    @cached_property
    def _own(self) -> "tuple[Recall, Indexer]":
        from helm.home.settings import load_settings
        from helm.memory.indexing import Indexer
        from helm.memory.recall.search import Recall
        from helm.seats.encoders import Embedder
        from helm.wiring import open_store

        store, models = open_store(self._home), load_settings(self._home).models
        return Recall(store, Embedder(models.embedder)), Indexer(store, models)
