"""Who has the local model: first come, first served."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager


class Floor:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._line: deque[int] = deque()  # threads; the first has the floor

    @property
    def wanted(self) -> bool:
        return len(self._line) > 1

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._changed:
            self._line.append(threading.get_ident())
            self._wait()
        try:
            yield
        finally:
            with self._changed:
                self._line.popleft()
                self._changed.notify_all()

    def pass_round(self) -> None:
        """The holder goes to the back of the line, and returns when it has the floor again."""
        with self._changed:
            self._line.rotate(-1)
            self._changed.notify_all()
            self._wait()

    def _wait(self) -> None:
        self._changed.wait_for(lambda: self._line[0] == threading.get_ident())
