"""Showing results, reminders, digests and nudges in the terminal. One is confirmed only after it has been written out."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from helm.errors import HelmError
from helm.home.paths import Home
from helm.interfaces.cli import client
from helm.interfaces.cli.output import say
from helm.interfaces.headings import headed
from helm.orders.outbox import Delivery

POLL = 1  # seconds


def deliver(home: Home, deliveries: Sequence[Delivery]) -> None:
    for delivery in deliveries:
        say()
        say(headed(delivery, terminal=True))
    confirm(home, deliveries)


def confirm(home: Home, deliveries: Sequence[Delivery]) -> None:
    if deliveries:
        sys.stdout.flush()
        with suppress(client.Unreachable):  # then it is shown again, which is the safe way to be wrong
            client.post(home, "/api/deliveries/receipts", ids=[delivery.id for delivery in deliveries], channel="chat")


@contextmanager
def delivering(home: Home, conversation: str) -> Iterator[None]:
    """While the chat waits at its prompt."""
    from prompt_toolkit.patch_stdout import patch_stdout

    done = threading.Event()

    def poll() -> None:
        while not done.is_set():
            with suppress(HelmError):
                deliver(
                    home,
                    client.get(home, "/api/deliveries", list[Delivery], conversation=conversation),
                )
            done.wait(POLL)

    with patch_stdout():
        thread = threading.Thread(target=poll, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
