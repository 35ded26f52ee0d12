"""A project is a stable id. Its names and working folders point at it."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from helm.errors import BadInput, NotAllowed
from helm.home.tokens import Caller
from helm.store.events import Authority, Event, Payload, new_id
from helm.store.ledger import Reader, Transaction
from helm.store.masking import mask
from helm.store.schema import Feature

LONGEST_NAME = 200
_WORKTREE = re.compile(r"(?<=.)[/\\]\.(?:(?:git|claude)[/\\])?worktrees[/\\].*")


class ProjectNamed(Payload, frozen=True):
    TYPE = "project.named"
    name: str
    alias: bool = False  # it answers to this, and is still shown by its latest name


class FolderBound(Payload, frozen=True):
    TYPE = "project.folder"
    folder: str


def find_project(store: Reader, name: str) -> str | None:
    project: str | None = store.value("SELECT project FROM project_names WHERE folded = ?", _fold(name))
    return project


def project_names(store: Reader) -> dict[str, str]:
    """Each project's id, and its latest name."""
    return dict(store.rows("SELECT project, name FROM project_names WHERE NOT alias ORDER BY seq"))


def require_project(store: Reader, name: str | None) -> str | None:
    """The id behind a name that must exist; None stays None, which means every project."""
    if name is None:
        return None
    if project := find_project(store, name):
        return project
    raise BadInput(f"There is no project named {name!r}; `helm projects` lists them.")


def checked_name(name: str) -> str:
    if len(name) > LONGEST_NAME or not _fold(name):
        raise BadInput(f"A project's name must have between 1 and {LONGEST_NAME} characters.")
    return " ".join(name.split())


def ensure_project(tx: Transaction, name: str, authority: Authority = Authority.OPERATOR) -> str:
    name = checked_name(name)
    if project := find_project(tx, name):
        return project
    project = new_id()
    tx.append(ProjectNamed(name), authority, project=project)
    return project


def project_of_folder(tx: Transaction, folder: str) -> str:
    """Named after the folder. Two folders of one name stay two projects, told apart by their parents.

    A subfolder or a worktree of a repository is that repository, and a bare number is no name.
    """
    if bound := _bound_to(tx, folder) or _bound_to(tx, folder := repository_of(folder)):
        return bound
    project = ensure_project(tx, _name_for(tx, folder) or new_id(), Authority.INFERRED)
    tx.append(FolderBound(_as_stored(folder)), Authority.INFERRED, project=project)
    return project


def project_at(store: Reader, folder: Path) -> str | None:
    """The project that `project_of_folder` would give, if it exists already. Nothing is written."""
    root = repository_of(str(folder))
    return _bound_to(store, str(folder)) or _bound_to(store, root) or find_project(store, _name_for(store, root))


def repository_of(folder: str) -> str:
    """Or else the folder itself. A repository that holds the whole home is for dotfiles, and joins nothing."""
    with suppress(OSError, ValueError):  # one that may not be looked into is known by its path alone
        if (path := Path(folder)).is_absolute():
            within = (each for each in (path, *path.parents) if not Path.home().is_relative_to(each))
            return next((str(each) for each in within if (each / ".git").exists()), folder)
    return folder


def scope_for(store: Reader, caller: Caller, name: str | None) -> str | None:
    """The project that a request may read. A scoped caller learns nothing of others, not even that they exist."""
    if caller.project is None:
        return require_project(store, name)
    if name is not None and find_project(store, name) != caller.project:
        raise NotAllowed("This token is limited to another project.")
    return caller.project


def _as_stored(folder: str) -> str:
    folder = _WORKTREE.sub("", folder)
    return mask(folder.rstrip("/\\") or folder)[0]


def _bound_to(store: Reader, folder: str) -> str | None:
    project: str | None = store.value("SELECT project FROM project_folders WHERE folder = ?", _as_stored(folder))
    return project


def _name_for(store: Reader, folder: str) -> str:
    """The shortest end of its path that no other folder's project is named by, or nothing."""
    parts = PureWindowsPath(_WORKTREE.sub("", folder)).parts  # splits at either kind of slash
    names = ["/".join(parts[-depth:])[-LONGEST_NAME:].strip("\\") for depth in range(1, len(parts) + 1)]
    taken = "SELECT 1 FROM project_names JOIN project_folders USING (project) WHERE folded = ?"
    names.sort(key=str.isdigit)
    return next((name for name in names if _fold(name) and not store.rows(taken, _fold(name))), "")


def _fold(name: str) -> str:
    """What cannot be seen does not make a name another."""
    spaced = " ".join(unicodedata.normalize("NFKC", mask(name.strip())[0]).casefold().split())
    return " ".join("".join(c for c in spaced if unicodedata.category(c) not in ("Cc", "Cf")).split())


def _named(tx: Transaction, event: Event[ProjectNamed]) -> None:
    name, alias = event.payload.name, event.payload.alias
    tx.execute("INSERT INTO project_names VALUES (?, ?, ?, ?, ?)", event.seq, event.project, name, _fold(name), alias)


def _bound(tx: Transaction, event: Event[FolderBound]) -> None:
    tx.execute("INSERT INTO project_folders VALUES (?, ?, ?)", event.seq, event.project, event.payload.folder)


PROJECTS = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("project_names", "project_folders"),
    projectors={ProjectNamed: _named, FolderBound: _bound},
)
