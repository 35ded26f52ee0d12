"""Reading a git repository without running any program that it names, changing it, or reaching a remote."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from helm.continuity.revival.records import Verified
from helm.errors import HelmError
from helm.prose import one_line

PATIENCE = 10  # seconds
_INERT = {"core.fsmonitor": "false", "core.hooksPath": os.devnull, "log.showSignature": "false"}


class Unreadable(HelmError):
    pass


class Commit(NamedTuple):
    id: str
    subject: str


def git(folder: str, *arguments: str, settings: Mapping[str, str] = {}) -> str:
    """What a command that only reads printed."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    overrides = {**_INERT, **settings}
    for n, (key, value) in enumerate(overrides.items()):
        environment |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
    environment |= {"GIT_CONFIG_COUNT": str(len(overrides)), "GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": "none"}
    environment["GIT_CEILING_DIRECTORIES"] = str(Path(folder).parent)
    command = ["git", "--no-pager", "-C", folder, "--work-tree", folder, *arguments]
    try:
        done = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE, check=True
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise Unreadable(f"git could not read {folder}; try `git status` there.") from error
    return done.stdout.decode(errors="replace")


def find_commit(folder: str, ref: str) -> Commit | None:
    try:
        found = git(folder, "log", "-1", "--format=%H %s", "--end-of-options", f"{ref}^{{commit}}", "--")
    except Unreadable:
        return None
    commit, _, subject = found.strip().partition(" ")
    return Commit(commit, one_line(subject, 200)) if commit and ".." not in ref else None


def look_at(folder: str) -> Verified:
    status = git(
        folder, "status", "--porcelain=v2", "--branch", "--ignore-submodules=all", settings=_without_filters(folder)
    ).splitlines()
    branch = next(line.split(" ", 2)[2] for line in status if line.startswith("# branch.head "))
    head, subject = find_commit(folder, "HEAD") or (None, "")
    dirty = any(not line.startswith("#") for line in status)
    return Verified(head, None if branch == "(detached)" else branch, dirty, subject)


def _without_filters(folder: str) -> dict[str, str]:
    """`git status` passes a touched file through its filter, which is a program."""
    keys = git(folder, "config", "--list", "--name-only", "-z").split("\0")
    if any("\ufffd" in key for key in keys):
        raise Unreadable(f"The git settings of {folder} are not UTF-8, so Helm does not read it.")
    filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.") and key.count(".") > 1}
    return {f"{name}.{part}": "" for name in filters for part in ("clean", "smudge", "process", "required")}
