"""Telling a full disk from the other reasons for which a file cannot be opened or written."""

import os

from helm.home.paths import Home, disk_full

LEAST_ROOM = 1 << 20  # bytes


def is_full(home: Home) -> bool:
    disk = os.statvfs(home.root)
    return disk.f_bavail * disk.f_frsize < LEAST_ROOM


def require_room(home: Home) -> None:
    if is_full(home):
        raise disk_full(home.root)
