"""Sending what is being typed, so that the model has read most of it by the time Enter is pressed."""

import threading
from collections.abc import Mapping
from contextlib import suppress

from helm.errors import HelmError
from helm.home.paths import Home
from helm.interfaces.cli import client
from helm.memory.words import well_formed

PAUSE = 0.2  # seconds between drafts
LONGEST = 1200  # characters; the model sees no more of a message


class Drafts:
    """Enter it around each prompt. Leaving waits for nothing, and sends nothing more."""

    def __init__(self, home: Home, fields: Mapping[str, object]) -> None:
        self._home, self._fields = home, fields
        self._words = ""
        self._timer: threading.Timer | None = None

    def __enter__(self) -> None:
        self._send()  # the conversation so far, if it is being carried on

    def __exit__(self, *error: object) -> None:
        self._words = ""
        if self._timer:
            self._timer.cancel()

    def typed(self, text: str) -> None:
        words = "" if text.startswith("/") else text[:LONGEST].rpartition(" ")[0]  # the last word may yet grow
        if words != self._words:
            self._words = words
            if words and not (self._timer and self._timer.is_alive()):
                self._send()

    def _send(self) -> None:
        def post() -> None:
            with suppress(HelmError):  # the turn itself will report whatever is wrong
                client.post(self._home, "/api/chat/draft", text=well_formed(self._words), **self._fields)

        self._timer = threading.Timer(PAUSE, post)
        self._timer.daemon = True
        self._timer.start()
