"""A pid file counts only while it is locked, so one left by a crash or a reboot never names a stranger's process."""

import fcntl
import os
import time
from collections.abc import Callable
from pathlib import Path

from helm.home.locks import is_locked


def claim(path: Path) -> int | None:
    """Lock the file for the rest of this process's life. Returns the descriptor, or None if another process has it."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)

    def take() -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    if not comes_true(take, within=1):  # a mere probe also holds the lock for an instant
        os.close(descriptor)
        return None
    os.write(descriptor, b"%10d\n" % os.getpid())  # a fixed width replaces the last holder's pid in one write
    return descriptor


def holder(path: Path) -> int | None:
    if not is_locked(path):
        return None
    text = path.read_text().strip()
    return int(text) if text.isdecimal() else None


def comes_true(condition: Callable[[], object], *, within: float) -> bool:
    deadline = time.monotonic() + within
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True
