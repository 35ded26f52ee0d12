"""Reading the processes' logs as one, across rotation."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from helm.errors import BadInput
from helm.home.paths import Home
from helm.home.supervisor import SUPERVISORD, roles

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}")
_POLL_SECONDS = 0.2


class LogLine(Struct, frozen=True):
    process: str
    text: str


class _Log:
    """One process's log. The open file is kept, since rotation renames it."""

    def __init__(self, process: str, path: Path) -> None:
        self.process, self._path = process, path
        self._file: BinaryIO | None = None
        self._unfinished = b""
        with suppress(FileNotFoundError):
            self._unfinished = path.with_name(f"{path.name}.1").read_bytes()

    def new_lines(self) -> list[str]:
        data = self._unfinished
        with suppress(FileNotFoundError):
            if self._file and not os.path.samestat(os.fstat(self._file.fileno()), self._path.stat()):
                data += self._file.read()
                self.close()
            self._file = self._file or self._path.open("rb")
            data += self._file.read()
        *lines, self._unfinished = data.split(b"\n")
        return [line.decode(errors="replace") for line in lines]

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None


def read_logs(home: Home, process: str | None, *, last: int, follow: bool) -> Iterator[LogLine]:
    """The last lines of one log, or of all in order of time; then, when following, each new line without end."""
    names = [*roles(), SUPERVISORD]
    if process is not None and process not in names:
        raise BadInput(f"There is no process called {process}; choose from {', '.join(names)}.")
    logs = [_Log(name, home.logs / f"{name}.log") for name in names if process in (None, name)]
    with ExitStack() as opened:
        for log in logs:
            opened.callback(log.close)
        earlier = _merge_new_lines(logs)
        yield from earlier[max(0, len(earlier) - last) :]
        while follow:
            time.sleep(_POLL_SECONDS)
            yield from _merge_new_lines(logs)


def _merge_new_lines(logs: list[_Log]) -> list[LogLine]:
    timed = []
    for log in logs:
        at = ""
        for text in log.new_lines():
            if stamp := _TIMESTAMP.match(text):  # a traceback's lines have none, and stay with the line before
                at = max(at, stamp[0])  # a clock set back must not reorder one log
            timed.append((at, LogLine(log.process, text)))
    return [line for _, line in sorted(timed, key=lambda pair: pair[0])]
