"""The worker process."""

import threading

from helm.daemons.lifecycle import run_role
from helm.home.paths import Home


def work(home: Home, stopping: threading.Event) -> None:
    from helm.orders import worker
    from helm.wiring import open_store

    worker.work(open_store(home), stopping)


if __name__ == "__main__":
    run_role("worker", work, background=True)
