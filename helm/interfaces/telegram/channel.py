"""The courier's two Telegram threads. Sending keeps apart from receiving, so a reminder never waits for a turn."""

import logging
import threading
import time
from collections.abc import Callable
from functools import lru_cache, partial

from helm.errors import HelmError
from helm.home.paths import Home
from helm.interfaces.telegram.bot import Bot, Trouble
from helm.interfaces.telegram.receiving import Receiver
from helm.interfaces.telegram.sending import send_next
from helm.interfaces.telegram.standing import clear_failure, note_failure
from helm.orders.phone.pairing import Link, link_file, load_link, token_of
from helm.store.ledger import Store

PACE = 1  # seconds between posts; Telegram asks for no more than one a second in a chat
LONGEST_BACKOFF = 60  # seconds

log = logging.getLogger(__name__)


def serve(store: Store, stopping: threading.Event) -> None:
    bots = lru_cache(maxsize=1)(Bot)  # one for both threads, so that both heed a request to slow down
    keep = partial(_keep, store.home, stopping, bots)
    sending = threading.Thread(target=keep, args=("sending", partial(send_next, store), PACE), daemon=True)
    sending.start()
    keep("receiving", Receiver(store).poll, 0.1)
    sending.join()


def _keep(
    home: Home,
    stopping: threading.Event,
    bots: Callable[[str, str], Bot],
    duty: str,
    step: Callable[[Bot, Link], object],
    pause: float,
) -> None:
    backoff = 0.0
    while not stopping.is_set():
        version, wait = _version(home), float(PACE)
        try:
            if (link := load_link(home)) and (link.account or link.pairing):
                step(bots(link.server, token_of(home, link)), link)
                wait = pause
            clear_failure(home, duty)
            backoff = 0
        except Exception as error:  # the edge of this thread
            what = str(error) if isinstance(error, HelmError) else "Helm failed; `helm logs courier` has the cause."
            if note_failure(home, duty, what):
                log.warning("Telegram, %s: %s", duty, what, exc_info=not isinstance(error, HelmError))
            backoff = min(2 * backoff or PACE, LONGEST_BACKOFF)
            wait = max(backoff, error.wait if isinstance(error, Trouble) else 0)
        until = time.monotonic() + wait
        while (left := until - time.monotonic()) > 0 and _version(home) == version:  # a new token is tried at once
            if stopping.wait(min(left, PACE)):
                return


def _version(home: Home) -> int | None:
    try:
        return link_file(home).stat().st_mtime_ns
    except FileNotFoundError:
        return None
