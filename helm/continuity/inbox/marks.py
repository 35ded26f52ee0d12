"""How far each dropped file and each repository has been read."""

from typing import NamedTuple

from helm.store.events import key_of
from helm.store.ledger import Reader, Transaction


class Mark(NamedTuple):
    stamp: str = ""
    tips: str = ""
    problem: str | None = None  # why it could not be read; it never quotes it


def find_mark(store: Reader, project: str, path: str) -> Mark:
    rows = store.rows("SELECT stamp, tips, problem FROM inbox_marks WHERE place = ?", key_of(project, path))
    return Mark(*rows[0]) if rows else Mark()


def save_mark(tx: Transaction, project: str, path: str, mark: Mark) -> None:
    tx.execute("INSERT OR REPLACE INTO inbox_marks VALUES (?, ?, ?, ?)", key_of(project, path), *mark)
