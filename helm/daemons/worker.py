"""The worker process. The agenda's next question is chosen by a child, so that the worker itself holds no model."""

import subprocess
import sys
import threading

from helm.daemons.lifecycle import keep_at, run_role
from helm.home.paths import Home

LONGEST_CHOICE = 300  # seconds


def work(home: Home, stopping: threading.Event) -> None:
    from helm.orders import worker
    from helm.tetraform.agenda.ticking import Ticker
    from helm.wiring import open_store

    store = open_store(home)
    threading.Thread(target=Ticker(store, _in_a_child).keep, args=(stopping,), name="agenda", daemon=True).start()
    keep_at("the worker", lambda: worker.work(store, stopping), stopping)


def _in_a_child(project: str) -> None:
    command = [sys.executable, "-P", "-m", "helm.daemons.worker", project]
    subprocess.run(command, stdin=subprocess.DEVNULL, timeout=LONGEST_CHOICE, check=True)


def _advance_agenda(project: str) -> None:
    from helm.daemons.lifecycle import start_logging
    from helm.home.paths import find_home
    from helm.home.settings import load_settings
    from helm.tetraform.agenda.planning import advance
    from helm.wiring import open_store

    start_logging()
    home = find_home()
    advance(open_store(home), load_settings(home), project)


if __name__ == "__main__":
    if sys.argv[1:]:
        _advance_agenda(sys.argv[1])
    else:
        run_role("worker", work, background=True)
