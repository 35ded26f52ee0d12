"""File locks between Helm's processes. The kernel drops them when their holder dies, so none can go stale."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from helm.home.paths import Home


@contextmanager
def locked(path: Path, mode: int = fcntl.LOCK_EX) -> Iterator[None]:
    with path.open("ab") as file:
        fcntl.flock(file, mode)
        yield


def is_locked(path: Path) -> bool:
    try:
        with locked(path, fcntl.LOCK_SH | fcntl.LOCK_NB):
            return False
    except BlockingIOError:
        return True


def role_lock(home: Home, role: str) -> Path:
    """Held by the one running instance of a role."""
    return home.run / f"{role}.lock"


def dream_lock(home: Home) -> Path:
    """Held for the length of a dream, whoever started it."""
    return home.run / "dream.lock"


def turn_in_flight(home: Home) -> AbstractContextManager[None]:
    return locked(home.run / "turn.lock", fcntl.LOCK_SH)


def yield_to_turns(home: Home) -> None:
    """Wait until no turn is in flight. Call it between transactions, never inside one."""
    with locked(home.run / "turn.lock"):
        pass
