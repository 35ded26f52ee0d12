"""One dream, as the dreamer starts it: `python -m helm.daemons.dream [PHASE TO LEAVE OUT]...`."""

import logging
import os
import sys
import threading
from datetime import datetime

from helm.daemons.lifecycle import start_logging, take_lifeline
from helm.dream.night import Night
from helm.dream.run import PHASES, dream
from helm.home.paths import find_home
from helm.home.settings import load_settings
from helm.wiring import open_store

log = logging.getLogger(__name__)


def leave_with_the_dreamer(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(1)


def main(*without: str) -> None:
    start_logging()
    threading.Thread(target=leave_with_the_dreamer, args=[take_lifeline()], daemon=True).start()
    home = find_home()
    night = Night(open_store(home), load_settings(home), datetime.now().astimezone())
    phases = {name: phase for name, phase in PHASES.items() if name not in without}
    failures = dream(night, phases, lambda name: log.info("dreaming: %s", name))
    log.info("the dream ended; %d of its phases failed", len(failures))


if __name__ == "__main__":
    main(*sys.argv[1:])
