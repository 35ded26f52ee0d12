"""One attempt at one order, as the worker starts it: `python -m helm.daemons.order ID FENCE`."""

import os
import signal
import sys
import threading

from helm.daemons.lifecycle import start_logging, take_lifeline
from helm.home.paths import find_home
from helm.home.settings import load_settings
from helm.orders.queue import Claim
from helm.orders.records import filing
from helm.orders.run import Run
from helm.wiring import open_store, order_kind


def leave_with_the_worker(lifeline: int, order: str) -> None:
    os.read(lifeline, 1)
    from helm.orders.children import end_tree

    end_tree(order, os.getpid())
    os.killpg(0, signal.SIGKILL)


def main(order: str, fence: str) -> None:
    start_logging()
    threading.Thread(target=leave_with_the_worker, args=[take_lifeline(), order], daemon=True).start()
    store = open_store(find_home())
    claim = Claim(filing(store, order), int(fence))
    Run(store, load_settings(store.home), claim).carry_out(order_kind(claim.order.payload.kind))


if __name__ == "__main__":
    main(*sys.argv[1:])
