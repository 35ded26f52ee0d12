"""Following the local branches of a bound repository. While none moves, git is not run."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from helm.continuity.inbox.marks import Mark, find_mark, save_mark
from helm.continuity.inbox.receiving import receive, without_echoes
from helm.continuity.revival.repositories import Unreadable, git
from helm.home.locks import yield_to_turns
from helm.memory.words import Source
from helm.prose import abridged, one_line
from helm.store.events import id_of, key_of
from helm.store.ledger import Store, Transaction
from helm.store.masking import mask

FIRST_LOOK, LATER_LOOK = 100, 2000  # the most commits taken at once, which are the latest
LONGEST_MESSAGE = 20_000  # characters
BATCH = 20  # commits in a transaction
RETRY = 60  # seconds before a repository that git could not read is tried again


class Commit(NamedTuple):
    hash: str
    author: str
    authored: str  # seconds, as the commit claims
    message: str


def collect_commits(store: Store, project: str, folder: str) -> int:
    """The watermark is the set of branch heads. It moves last, and a commit that is read twice is stored once."""
    mark, stamp = find_mark(store, project, folder), _stamp(Path(folder))
    attempt = f"{stamp} {time.time() // RETRY}"
    if mark.stamp in (stamp, attempt):
        return 0
    most = LATER_LOOK if mark.tips else FIRST_LOOK
    try:
        tips = git(folder, "for-each-ref", "--format=%(objectname)", "refs/heads").split()
        commits = _commits(folder, tips, mark.tips.split(), most + 1) if tips else []
    except Unreadable:
        with store.write() as tx:
            save_mark(tx, project, folder, Mark(attempt, mark.tips, "git could not read it; try `git status` there"))
        return 0
    behind = f"over {most:,} commits came at once, and only the latest were taken" if len(commits) > most else None
    commits, added = commits[-most:], set[str]()
    for start in range(0, len(commits), BATCH):
        yield_to_turns(store.home)
        with store.write() as tx:
            for commit in commits[start : start + BATCH]:
                _take(tx, project, folder, commit, added)
    with store.write() as tx:
        save_mark(tx, project, folder, Mark(stamp, " ".join(sorted(set(tips))), behind if mark.tips else None))
    return len(added)


def _commits(folder: str, tips: Sequence[str], known: Sequence[str], most: int) -> list[Commit]:
    """Oldest first. A known head may since have been rewritten away, and collected."""
    options = ["--ignore-missing", "--date-order", "--reverse", f"--max-count={most}", "--encoding=UTF-8"]
    form = ["--no-commit-header", "--format=%H%x00%an <%ae>%x00%at%x00%B%x00"]
    fields = git(folder, "rev-list", *options, *form, *tips, *(f"^{tip}" for tip in known), "--").split("\0")
    return [Commit(*map(str.strip, fields[start : start + 4])) for start in range(0, len(fields) - 4, 4)]


def _take(tx: Transaction, project: str, folder: str, commit: Commit, added: set[str]) -> None:
    """A rebase gives a commit another hash, and keeps its author, time and message: that is no new return."""
    key, rebased = key_of("commit", project, commit.hash), key_of("commit", project, *commit[1:])
    text = abridged(mask(without_echoes(commit.message))[0], LONGEST_MESSAGE)
    if not text or tx.event_under(key) or tx.event_under(rebased) not in (None, *added):
        return
    now = time.time()
    at = datetime.fromtimestamp(min(float(commit.authored), now) if commit.authored.isdecimal() else now, UTC)
    source = Source("commit", folder, message_id=commit.hash)
    event = receive(tx, project, text, source, one_line(commit.author), key, at)
    tx.spend_key(rebased, event.id)
    added.add(event.id)


def _stamp(folder: Path) -> str:
    """Changes whenever a branch does. In a linked worktree, `.git` is a file that leads to the shared branches."""
    store, seen = folder / ".git", []
    with suppress(OSError, ValueError):
        if store.is_file():
            store = folder / store.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        store /= (store / "commondir").read_text(encoding="utf-8").strip()
    with suppress(OSError, ValueError):
        for path in (store / "packed-refs", store / "reftable", *sorted((store / "refs/heads").rglob("*"))):
            with suppress(OSError):
                status = path.stat()
                seen.append((path.name, status.st_ino, status.st_mtime_ns))
    return id_of(seen)
