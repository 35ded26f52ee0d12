"""File-system events only wake the sweeper. What to read is always decided by a scan against the watermarks."""

import logging
import threading
from collections.abc import Iterable
from pathlib import Path

from watchdog.events import (
    DirCreatedEvent,
    DirMovedEvent,
    FileCreatedEvent,
    FileModifiedEvent,
    FileMovedEvent,
    FileSystemEvent,
    FileSystemEventHandler,
)
from watchdog.observers import Observer

from helm.sweep.files import is_candidate

log = logging.getLogger(__name__)

_WRITES = [FileCreatedEvent, FileModifiedEvent, FileMovedEvent, DirCreatedEvent, DirMovedEvent]


class Waker(FileSystemEventHandler):
    def __init__(self) -> None:
        self.woken = threading.Event()
        self.blind = False  # some folder gives no events, so only frequent scans will notice its changes
        self._folders: set[str] = set()
        self._observer = Observer()
        self._observer.start()

    def on_any_event(self, event: FileSystemEvent) -> None:
        if event.is_directory or is_candidate(Path(str(event.dest_path or event.src_path)).name.removesuffix("-wal")):
            self.woken.set()

    def follow(self, paths: Iterable[str]) -> None:
        """A folder that was replaced has another inode, and must be followed afresh."""
        places = {path: Path(path) if Path(path).is_dir() else Path(path).parent for path in paths}
        present = {path: folder for path, folder in places.items() if folder.is_dir()}
        folders = {f"{path} {folder.stat().st_ino}" for path, folder in present.items()}
        if folders == self._folders:
            return
        self._folders, self.blind = folders, False
        self._observer.unschedule_all()
        for path, folder in present.items():
            try:
                self._observer.schedule(self, str(folder), recursive=path == str(folder), event_filter=_WRITES)
            except OSError:
                log.exception("a folder cannot be followed, and will be scanned instead")
                self.blind = True
        self.woken.set()

    def close(self) -> None:
        self._observer.stop()
