"""Letting background work give way on the CPU."""

import os
from contextlib import suppress
from pathlib import Path

LOWEST = 19


def lower_priority() -> None:
    """Give this process, and all that it starts, the lowest CPU priority. It cannot be taken back.

    Linux shares the CPU between sessions first, and applies nice values within each. The roles stay in the frontman's
    session, so they give way to it, yet a busy machine cannot starve one while it holds the store's write lock.
    Only a session leader lowers its session too; any other process would lower the shell that it came from.
    """
    os.setpriority(os.PRIO_PROCESS, 0, LOWEST)
    for thread in Path("/proc/self/task").glob("*"):  # on Linux, threads that an import started keep their own value
        with suppress(ProcessLookupError):
            os.setpriority(os.PRIO_PROCESS, int(thread.name), LOWEST)
    if os.getsid(0) == os.getpid():
        with suppress(OSError):  # macOS and some kernels have no autogroups
            Path("/proc/self/autogroup").write_text(str(LOWEST))
