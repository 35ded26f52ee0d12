"""A delivery as it is shown in a chat."""

from helm.orders.outbox import Delivery
from helm.store.events import SHORT_ID

_HEADINGS = {
    "result": "Order {} is done:",
    "delay": "Order {} is held up:",
    "failure": "Order {} failed:",
    "question": "Order {0} is waiting on you (`helm order reply {0} TEXT`{1}):",
    "reminder": "Reminder {}:",
}


def headed(delivery: Delivery, terminal: bool = False) -> str:
    if not (heading := _HEADINGS.get(delivery.kind)):  # a digest or a nudge speaks for itself
        return delivery.text
    about = delivery.about[:SHORT_ID]
    shortcut = f", or `/reply {about} TEXT` in the chat" if terminal else ""
    return f"{heading.format(about, shortcut)}\n{delivery.text}"
