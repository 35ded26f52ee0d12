"""What this machine offers a local model."""

import os
import sys
from pathlib import Path

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def has_gpu() -> bool:
    """Whether llama.cpp was built for a GPU and finds one. On Apple silicon it is by default."""
    from helm.seats.llama import supports_gpu

    return supports_gpu()


def memory_gigabytes() -> float:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9


def model_threads() -> int:
    """llama.cpp's threads wait for each other by spinning, so one too many costs far more than one too few."""
    processors = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    threads = min(processors, max(4, processors // 2), 16)  # past four, half are usually hyperthreads or slow cores
    if _CPU_QUOTA.exists():  # a container sees all of its host's processors
        quota, period = _CPU_QUOTA.read_text().split()
        if quota != "max":
            return max(1, min(threads, int(quota) // int(period)))
    return threads
