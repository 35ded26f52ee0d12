"""The outbox, to the phone. A post gets its receipt only once Telegram has accepted the whole of it."""

import logging

from helm.briefing.approvals import Approval, approvals
from helm.interfaces.telegram.bot import Bot, Declined, Outgoing
from helm.interfaces.telegram.reviewing import MOST, of_approval, spelled_out
from helm.orders import outbox
from helm.orders.events import Posted
from helm.orders.phone.pairing import Link
from helm.orders.records import filing
from helm.projects.policy import must_stay_local
from helm.prose import one_line
from helm.store.events import SHORT_ID, Event
from helm.store.ledger import Reader, Store

CURSOR = "telegram.sent"  # what it has passed and is still pending waits for the computer
_HEADINGS = {"result": "Done", "delay": "Held up", "failure": "Failed", "question": "Waiting on you"}

log = logging.getLogger(__name__)


def send_next(store: Store, bot: Bot, link: Link) -> bool:
    """Returns whether there was anything to send."""
    clause = "WHERE seq = (SELECT min(seq) FROM posts WHERE pending AND seq > ?)"
    if link.account is None or not (found := store.events(Posted, clause, store.cursor(CURSOR))):
        return False
    [post] = found
    why = "draws on a local-only project" if must_stay_local(store, post.project, [post.id]) else None
    why = why or ("is too long for the phone" if len(post.payload.text) > MOST else None)
    notice = f"A {post.payload.kind} is waiting, but it {why}. Open `helm` on your computer to see it."
    try:
        bot.send(link.account, Outgoing(notice) if why else _worded(store, post))
        if not why:
            outbox.confirm(store, [post.id], "telegram")
    except Declined:
        log.warning("Telegram declined post %s, which waits for the computer", post.id)
    with store.write() as tx:
        tx.move_cursor(CURSOR, post.seq)
    return True


def _worded(store: Reader, post: Event[Posted]) -> Outgoing:
    kind, text = post.payload.kind, post.payload.text
    if kind not in _HEADINGS:  # a digest or a nudge speaks for itself
        return Outgoing(f"Reminder: {text}" if kind == "reminder" else text)
    order = filing(store, post.parents[0])
    if kind == "question":
        if approval := next((each for each in approvals(store) if each.id == post.id), None):
            return of_approval(approval)
        asked = spelled_out(Approval(post.id, order.id, order.payload.text, text, post.said_at))
        text = f"{asked}\n\nTo answer: /reply {post.id[:SHORT_ID]} TEXT"
    return Outgoing(f"{_HEADINGS[kind]}: {one_line(order.payload.text)} (order {order.id[:SHORT_ID]})\n\n{text}")
