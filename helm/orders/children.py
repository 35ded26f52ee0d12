"""An order's process, and everything that it starts."""

import os
import subprocess
import sys
from contextlib import suppress

import psutil

from helm.home.supervisor import kill_group
from helm.orders.events import MARK
from helm.orders.queue import Claim


class Child:
    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "helm.daemons.order", claim.order.id, str(claim.fence)],
            env={**os.environ, MARK: claim.order.id},
            stdin=subprocess.PIPE,  # never written to: it closes when the worker dies, and then the child leaves
            process_group=0,
        )

    def end(self) -> None:
        end_tree(self.claim.order.id, self.process.pid if self.process.poll() is None else None)
        kill_group(self.process.pid)
        self.process.communicate()


def end_tree(order: str, root: int | None = None) -> None:
    """Kill what an order left running, this process apart. Again until none is found, since one may fork meanwhile."""
    doomed: list[psutil.Process] = []
    with suppress(psutil.Error):
        doomed = psutil.Process(root).children(recursive=True) if root else []
    for _ in range(20):
        doomed += filter(lambda process: _belongs(process, order), psutil.process_iter())
        if not doomed:
            return
        while doomed:
            with suppress(psutil.Error):
                doomed.pop().kill()


def _belongs(process: psutil.Process, order: str) -> bool:
    try:
        return process.pid != os.getpid() and process.environ().get(MARK) == order
    except (psutil.Error, OSError):
        return False
