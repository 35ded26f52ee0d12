"""The courier process. Each digest is made by a child, so that the courier itself holds no model."""

import subprocess
import sys
import threading
from datetime import datetime
from typing import TYPE_CHECKING

from helm.daemons.lifecycle import keep_at, run_role
from helm.home.paths import Home

if TYPE_CHECKING:
    from helm.store.ledger import Store

LONGEST_DIGEST = 600  # seconds


def work(home: Home, stopping: threading.Event) -> None:
    from helm.briefing.rounds import Rounds
    from helm.home.settings import load_settings
    from helm.orders.courier import carry
    from helm.wiring import open_store

    store = open_store(home)
    rounds = Rounds(store, load_settings(home), _in_a_child)
    threading.Thread(target=rounds.keep, args=(stopping,), name="briefing", daemon=True).start()
    threading.Thread(target=_telegram, args=(store, stopping), name="telegram", daemon=True).start()
    keep_at("the courier", lambda: carry(store, stopping), stopping)


def _telegram(store: "Store", stopping: threading.Event) -> None:
    """Its code is not loaded until it has been set up."""
    from helm.orders.phone.pairing import link_file

    while not link_file(store.home).exists():
        if stopping.wait(1):
            return
    from helm.interfaces.telegram.channel import serve

    serve(store, stopping)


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
