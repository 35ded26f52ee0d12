"""Giving freed memory back to the system."""

import ctypes
import sys


def trim_heap() -> None:
    """For after a large load: glibc would keep all that it used, for as long as the process lives."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
