"""The courier process. Each digest is made by a child, so that the courier itself holds no model."""

import subprocess
import sys
import threading
from datetime import datetime

from helm.daemons.lifecycle import run_role
from helm.home.paths import Home

LONGEST_DIGEST = 600  # seconds


def work(home: Home, stopping: threading.Event) -> None:
    from helm.briefing.rounds import Rounds
    from helm.home.settings import load_settings
    from helm.orders.courier import carry
    from helm.wiring import open_store

    store = open_store(home)
    rounds = Rounds(store, load_settings(home), _in_a_child)
    threading.Thread(target=rounds.keep, args=(stopping,), name="briefing", daemon=True).start()
    carry(store, stopping)


def _in_a_child(now: datetime) -> None:
    command = [sys.executable, "-P", "-m", "helm.daemons.courier", now.isoformat()]
    subprocess.run(command, stdin=subprocess.DEVNULL, timeout=LONGEST_DIGEST, check=True)


def _send_digest(now: datetime) -> None:
    from helm.briefing.digest import compose_digest
    from helm.daemons.lifecycle import start_logging
    from helm.home.paths import find_home
    from helm.home.settings import load_settings
    from helm.wiring import open_store

    start_logging()
    home = find_home()
    compose_digest(open_store(home), load_settings(home), now, morning=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        _send_digest(datetime.fromisoformat(sys.argv[1]))
    else:
        run_role("courier", work, background=True)
