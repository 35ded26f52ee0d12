"""Taking and printing everything.py's times."""

import resource
import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

import psutil


class Timing(NamedTuple):
    wall: float  # milliseconds
    cpu: float  # here, in the commands that ended, and in the servers
    kind: str
    name: str


class Clock:
    def __init__(self) -> None:
        self.timings: list[Timing] = []
        self.untimed: list[str] = []
        self.servers: list[psutil.Process] = []

    def time(self, kind: str, name: str, ready: Callable[[], Callable[[], object]], times: int = 1) -> None:
        """`ready` is not timed, and returns what is. The median is kept. A failure is reported, and is no time."""
        walls, cpus = [], []
        try:
            for _ in range(times):
                act = ready()
                cpu, start = self._cpu(), time.perf_counter()
                act()
                walls.append(time.perf_counter() - start)
                cpus.append(self._cpu() - cpu)
        except (LookupError, RuntimeError) as error:
            self.untimed.append(f"{kind} {name}: {' '.join(str(error).split())[-160:]}")
        else:
            self.timings.append(Timing(1000 * median(walls), 1000 * median(cpus), kind, name))

    def of(self, *kinds: str) -> list[Timing]:
        """The worst first."""
        return sorted((timing for timing in self.timings if timing.kind in kinds or not kinds), reverse=True)

    def _cpu(self) -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        served = sum(sum(server.cpu_times()[:2]) for server in self.servers)
        return time.process_time() + children.ru_utime + children.ru_stime + served
