"""Renames and aliases. A name that a project has once had is its own for good."""

from helm.errors import BadInput
from helm.projects.identity import ProjectNamed, checked_name, find_project, project_names
from helm.store.events import Authority
from helm.store.ledger import Store, Transaction


def rename(store: Store, project: str, name: str) -> None:
    with store.write() as tx:
        name = _free_for(tx, project, name)
        if project_names(tx).get(project) == name:
            raise BadInput(f"It is already called {name!r}.")
        tx.append(ProjectNamed(name), Authority.OPERATOR, project=project)


def alias(store: Store, project: str, name: str) -> None:
    with store.write() as tx:
        name = _free_for(tx, project, name)
        if find_project(tx, name):
            raise BadInput(f"It already answers to {name!r}.")
        tx.append(ProjectNamed(name, alias=True), Authority.OPERATOR, project=project)


def _free_for(tx: Transaction, project: str, name: str) -> str:
    if (holder := find_project(tx, name)) not in (None, project):
        whose = project_names(tx).get(holder, name)
        raise BadInput(f"The name {name!r} belongs to {whose}; if the two are one project, use `helm project merge`.")
    return checked_name(name)
