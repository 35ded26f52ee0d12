"""The dreamer process."""

import threading

from helm.daemons.lifecycle import run_role
from helm.home.paths import Home


def work(home: Home, stopping: threading.Event) -> None:
    from helm.dream.schedule import Dreamer
    from helm.home.settings import load_settings
    from helm.wiring import open_store

    Dreamer(open_store(home), load_settings(home).dream.at, stopping).keep_watch()


if __name__ == "__main__":
    run_role("dreamer", work, background=True)
