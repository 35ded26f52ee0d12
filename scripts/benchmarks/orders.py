"""Orders under random kills of every process, and how soon an idle worker starts one. Usage: orders.py [COUNT]"""

import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from helm.errors import HelmError
from helm.home import supervisor
from helm.home.paths import prepare_home
from helm.home.pidfiles import comes_true, holder
from helm.home.settings import save_setting
from helm.interfaces.cli import client
from helm.interfaces.ordering import place_order
from helm.orders.outbox import Delivery
from helm.orders.records import find_order
from helm.projects.identity import find_project
from helm.projects.policy import change_policy
from helm.store.events import Authority
from helm.store.verify import verify
from helm.wiring import open_store

LIMIT = 1800  # seconds


def start_delay(store, project, folder):
    (started := folder / "started").unlink(missing_ok=True)
    time.sleep(0.3)
    begun = time.perf_counter()
    order = place_order(store, "command", "Start.", Authority.OPERATOR, project, using="touch")
    while not started.exists():
        time.sleep(0.002)
    delay = time.perf_counter() - begun
    comes_true(lambda: find_order(store, order).result, within=10)
    return delay


def kill_at_random(home, done, kills):
    chance = random.Random(5)
    while not done.wait(chance.uniform(0.3, 1.5)):
        victim = chance.choice([*supervisor.roles(), supervisor.SUPERVISORD, "order", "order"])
        with suppress(psutil.Error, ProcessLookupError, IndexError):
            if pid := holder(supervisor.pid_file(home, "worker" if victim == "order" else victim)):
                os.kill(psutil.Process(pid).children()[0].pid if victim == "order" else pid, signal.SIGKILL)
                kills[victim] += 1
        time.sleep(0.05)
        supervisor.start(home)


def receive(home, shown):
    with suppress(HelmError):
        deliveries = client.get(home, "/api/deliveries", list[Delivery])
        shown.update(delivery.text for delivery in deliveries)
        client.post(home, "/api/deliveries/receipts", ids=[delivery.id for delivery in deliveries])
        return len(deliveries)


def main(count):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HELM_HOME"] = f"{scratch}/home"
        store = open_store(home := prepare_home(Path(scratch) / "home"))
        save_setting(home, "commands", "cat", ["cat"])
        save_setting(home, "commands", "touch", ["touch", "started"])
        change_policy(store, "bench", workspace=scratch)
        project, done, kills, shown = find_project(store, "bench"), threading.Event(), Counter(), Counter()
        subprocess.run([Path(sys.executable).with_name("helm-agent"), "up"], check=True, capture_output=True)
        killer = threading.Thread(target=kill_at_random, args=[home, done, kills])
        try:
            delays = [start_delay(store, project, Path(scratch)) for _ in range(10)]
            print(
                f"from filing to the command's start: median {statistics.median(delays):.2f} s, worst {max(delays):.2f} s"
            )
            orders = [
                place_order(store, "command", f"order {n}", Authority.OPERATOR, project, using="cat")
                for n in range(count)
            ]
            killer.start()
            deadline = time.monotonic() + LIMIT
            while (
                store.rows("SELECT 1 FROM orders WHERE status NOT IN ('closed', 'failed')")
                and time.monotonic() < deadline
            ):
                time.sleep(0 if receive(home, shown) else 0.2)
        finally:
            done.set()
            if killer.is_alive():
                killer.join()
            supervisor.stop(home)
        ended = [find_order(store, order) for order in orders]
        closures = Counter(store.column("SELECT parents FROM events WHERE type = 'order.closed'"))
        lost = sum(order.status != "closed" or order.result != order.text or not shown[order.text] for order in ended)
        print(
            f"{count} orders, {kills.total()} kills {dict(kills)}: {lost} lost, {sum(n > 1 for n in closures.values())} closed twice, "
            f"{sum(shown[order.text] > 1 for order in ended)} sent again; verify {'passes' if verify(store).ok else 'FAILS'}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
