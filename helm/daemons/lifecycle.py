"""What every role does around its work. Restarts and back-off are in helm.home.supervisord."""

import _thread
import faulthandler
import logging
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from helm.errors import HelmError
from helm.home.locks import role_lock
from helm.home.paths import Home, find_home
from helm.home.pidfiles import claim
from helm.home.priority import lower_priority

ORPHAN_GRACE_SECONDS = 1
RETRY_SECONDS = 5

log = logging.getLogger(__name__)


def run_role(role: str, work: Callable[[Home, threading.Event], None], *, background: bool) -> None:
    """Run `work` as this home's only instance of the role. It should return soon after the event is set."""
    os.umask(0o077)
    start_logging()
    stopping = threading.Event()
    for request in (signal.SIGTERM, signal.SIGINT):
        # A handler can interrupt the main thread while that holds the event's own lock, so another thread sets it.
        signal.signal(request, lambda *_: _thread.start_new_thread(stopping.set, ()))
    supervised = os.environ.pop("SUPERVISOR_PROCESS_NAME", None) == role
    orphaned = _watch_supervisor(stopping) if supervised else threading.Event()
    if background:
        lower_priority()
    try:
        home = find_home()
        if claim(role_lock(home, role)) is None:
            raise HelmError(f"A {role} is already running in {home.root}.")
        log.info("%s started with pid %d", role, os.getpid())
        if not stopping.is_set():
            work(home, stopping)
        log.info("%s stopped", role)
    except Exception:
        log.exception("%s failed", role)
        sys.exit(1)
    finally:
        if orphaned.is_set():
            os.killpg(os.getpid(), signal.SIGKILL)


def keep_at(name: str, duty: Callable[[], None], stopping: threading.Event) -> None:
    """A full disk, an alarm or a missing model holds a duty up until it is put right, and is no reason to exit."""
    while not stopping.is_set():
        try:
            duty()
        except HelmError:
            log.exception("%s is held up", name)
            stopping.wait(RETRY_SECONDS)


def take_lifeline() -> int:
    """Standard input, moved to where no child can inherit it."""
    lifeline = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return lifeline


def _watch_supervisor(stopping: threading.Event) -> threading.Event:
    """Only supervisord holds the other end of stdin, so the pipe ends when it does, however it dies."""
    lifeline, orphaned = take_lifeline(), threading.Event()

    def leave_with_it() -> None:
        os.read(lifeline, 1)
        orphaned.set()
        stopping.set()
        os.killpg(os.getpid(), signal.SIGTERM)  # supervisord made this process the leader of its own group
        time.sleep(ORPHAN_GRACE_SECONDS)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=leave_with_it, name="lifeline", daemon=True).start()
    return orphaned


class _DiscreetFormatter(logging.Formatter):
    """An exception's message can quote a conversation, and a log cannot be erased. Only Helm's own are written."""

    def formatException(self, ei: Any) -> str:
        chain: list[BaseException] = []
        error = ei[1]
        while error is not None and error not in chain:
            chain.append(error)
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        return "\nwhich led to:\n".join(map(_describe, reversed(chain)))


def _describe(error: BaseException) -> str:
    text = "".join(traceback.format_tb(error.__traceback__)) + type(error).__qualname__
    if isinstance(error, HelmError):
        return f"{text}: {error}"
    if isinstance(error, OSError) and error.errno:
        return f"{text}: {os.strerror(error.errno)}"
    if isinstance(error, BaseExceptionGroup):
        return "\nholding:\n".join([text, *map(_describe, error.exceptions)])
    return text


def start_logging() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_DiscreetFormatter("%(asctime)s %(levelname)s %(message)s"))
    # Libraries stay at WARNING: below that they log URLs, which hold queries.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for ours in ("helm", "__main__"):
        logging.getLogger(ours).setLevel(logging.INFO)
    sys.excepthook = lambda _kind, error, _frames: log.error("uncaught exception", exc_info=error)
    threading.excepthook = lambda failure: log.error("a thread failed", exc_info=failure.exc_value)
    sys.unraisablehook = lambda failure: log.error("a finaliser failed", exc_info=failure.exc_value)
    faulthandler.enable()
