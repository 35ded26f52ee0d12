"""The one project that an agent may see. It is looked up at every call, since the server outlives changes of policy."""

from pathlib import Path

from helm.errors import BadInput, HelmError, NotAllowed
from helm.projects.identity import (
    ensure_project,
    find_project,
    project_at,
    project_names,
    project_of_folder,
)
from helm.projects.lineage import may_read
from helm.projects.policy import must_stay_local
from helm.store.events import Authority
from helm.store.ledger import SHORTEST_ID, Store


class NothingYet(HelmError):
    """An answer, and no failure."""


class Scope:
    def __init__(self, store: Store, name: str | None, folder: Path) -> None:
        self.store = store
        self._name, self._folder = name, folder

    def to_read(self) -> str:
        """The client is presumed to be a hosted model."""
        if (project := self.found()) is None:
            raise NothingYet("Helm has nothing on record for this project yet.")
        if must_stay_local(self.store, project, []):
            raise NotAllowed("This project is local-only, so Helm gives none of its words to an agent.")
        return project

    def to_write(self) -> str:
        with self.store.write() as tx:
            if self._name is None:
                return project_of_folder(tx, str(self._folder))
            return ensure_project(tx, self._name, Authority.ASSISTANT)

    def name_of(self, project: str) -> str:
        if name := project_names(self.store).get(project):
            return name
        raise NothingYet("This project was forgotten.")

    def may_leave(self, *events: str) -> bool:
        return not must_stay_local(self.store, None, list(events))

    def ids(self, beginning: str, table: str) -> list[str]:
        """Up to two in a table that begin this way. Another project's neither match nor make a beginning ambiguous."""
        start = beginning.strip("[] ").lower()
        sql = f"SELECT DISTINCT id FROM {table} WHERE id >= ?1 AND id < ?1 || '~' AND {may_read('?2', '+project')} LIMIT 2"
        project = self.found()
        return self.store.column(sql, start, project) if project and len(start) >= SHORTEST_ID else []

    def found(self) -> str | None:
        if self._name is None:
            return project_at(self.store, self._folder)
        return find_project(self.store, self._name)


def the_one(ids: list[str], noun: str) -> str:
    if not ids:
        raise BadInput(f"This project has no {noun} with that id.")
    if len(ids) > 1:
        raise BadInput(f"More than one {noun} has an id that begins that way; give more of it.")
    return ids[0]
