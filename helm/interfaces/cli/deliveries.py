"""Showing results, reminders, digests and nudges in the terminal. One is confirmed only after it has been written out."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from helm.errors import HelmError
from helm.home.paths import Home
from helm.interfaces.cli import client
from helm.interfaces.cli.output import say
from helm.orders.outbox import Delivery
from helm.store.events import SHORT_ID

POLL = 1  # seconds
_HEADINGS = {
    "result": "Order {} is done:",
    "delay": "Order {} is held up:",
    "failure": "Order {} failed:",
    "question": "Order {0} is waiting on you (`helm order reply {0} TEXT`, or `/reply {0} TEXT` in the chat):",
    "reminder": "Reminder {}:",
}


def deliver(home: Home, deliveries: Sequence[Delivery]) -> None:
    for delivery in deliveries:
        say()
        if heading := _HEADINGS.get(delivery.kind):  # a digest or a nudge speaks for itself
            say(heading.format(delivery.about[:SHORT_ID]))
        say(delivery.text)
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
