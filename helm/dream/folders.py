"""The files and branches that a statement names, and whether a project's folder still has them.

A name from stored text is only ever looked up. Git's own files are read directly, so no program is run, and with it
no hook or setting of the repository's.
"""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from helm.memory.statements.readings import Kind
from helm.memory.terms import FUNCTION_WORDS

LARGEST_READ = 64 << 20

_FILE = re.compile(
    r"(?<![\w/.:~@$*<>{}\\-])(?:\.?/)?(?:[\w.-]{1,80}/){0,20}\.?\w[\w.-]{0,80}\.[A-Za-z]\w{0,7}(?![\w/(*-]|\.\w)"
)
_EXTENSION = re.compile(r"\.[a-z0-9]{1,5}")  # what follows the dot in pkg/store.Open is a symbol
_NAME = r"\w(?:[\w./-]{0,100}\w)?"
_BRANCH = re.compile(rf"\b[Bb]ranch(?: is| called| named)?:? (`?{_NAME})|(?<![\w./`-])(?=(`?{_NAME})`? branch\b)")
# A statement that something went, or was never there, is not undone by its absence.
_ABSENT = re.compile(
    r"\b(?:delet|remov|renam|dropp|mov(?:e|ing)|replac|merg|missing|gone|no longer|no such|ignor|temporary|e\.g\.|example)"
    r"|(?:n['’]t|\bnot|\bnever) (?:\w+ )?(?:exist|found|there|have|creat)|\b(?:is|has|have|['’]s) no\b",
    re.IGNORECASE,
)


class Thing(NamedTuple):
    kind: Literal["file", "branch"]
    name: str

    @property
    def gone(self) -> str:
        return f"{self.name} is gone" if self.kind == "file" else f"the branch {self.name} is gone"


def things_named(text: str, kind: Kind, folders: Sequence[str]) -> Iterator[tuple[Thing, bool]]:
    """Each with whether the statement reports that it exists, in words that could mean nothing else."""
    if _ABSENT.search(text):
        return
    reports = kind in (Kind.FACT, Kind.COMPLETED)
    branches = [after or before for after, before in _BRANCH.findall(text)]
    for written in branches:
        if (name := written.lstrip("`")).lower() not in FUNCTION_WORDS and ".." not in name:
            yield Thing("branch", name), reports and "/" in name and (name != written or "-" in name)
    for written in _FILE.findall(text):
        path = PurePosixPath(written)
        inside = (
            [path.relative_to(folder) for folder in folders if path.is_relative_to(folder)]
            if path.is_absolute()
            else [path]
        )
        if inside and inside[0].parts and not {"..", ".git"} & set(inside[0].parts):
            yield Thing("file", str(inside[0])), reports and "/" in written and bool(_EXTENSION.fullmatch(path.suffix))


class Folder:
    """One look at a project's folder. What cannot be told, as when its disk is not here, is None."""

    def __init__(self, path: str) -> None:
        self._root = Path(path)

    def has(self, thing: Thing) -> bool | None:
        try:
            if not self._reachable:
                return None
            return self._has_file(thing.name) if thing.kind == "file" else self._has_branch(thing.name)
        except (OSError, ValueError):
            return None

    def would_hold(self, thing: Thing) -> bool:
        """Of one that was never seen: whether this is the place meant, and not some folder further down."""
        if thing.kind == "branch":
            return True
        try:
            return (self._root / thing.name).parent.is_dir() and f"/{thing.name}\0".encode() not in self._tracked
        except (OSError, ValueError):
            return False

    @cached_property
    def _reachable(self) -> bool:
        return self._root.is_absolute() and self._root.is_dir() and any(self._root.iterdir())

    def _has_file(self, name: str) -> bool | None:
        path = self._root / name
        if not Path(os.path.realpath(path.parent)).is_relative_to(os.path.realpath(self._root)):
            return None
        try:
            path.lstat()
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def _has_branch(self, name: str) -> bool | None:
        return None if self._branches is None else name in self._branches

    @cached_property
    def _git(self) -> Path:
        """A worktree's `.git` is a file that says where its folder is."""
        git = self._root / ".git"
        return self._root / os.fsdecode(_read(git).removeprefix(b"gitdir:").strip()) if git.is_file() else git

    @cached_property
    def _tracked(self) -> bytes:
        return _read(self._git / "index")

    @cached_property
    def _branches(self) -> set[str] | None:
        """Local and remote ones, the latter with and without the remote's name."""
        git = self._git / os.fsdecode(_read(self._git / "commondir").strip())
        if not (git / "refs" / "heads").is_dir():  # no repository, or one that keeps its references in tables
            return None
        refs = [
            os.fsdecode(ref) for ref in re.findall(rb"refs/\S+", _read(git / "packed-refs") + _read(self._git / "HEAD"))
        ]
        refs += [str(ref.relative_to(git)) for ref in (git / "refs").rglob("*") if ref.is_file()]
        local = {ref.split("/", 2)[-1] for ref in refs if ref.startswith(("refs/heads/", "refs/remotes/"))}
        return local | {ref.split("/", 3)[-1] for ref in refs if ref.startswith("refs/remotes/")}


def _read(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(LARGEST_READ)
