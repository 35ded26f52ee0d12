"""Taking back the last act of a conversation. Said again, it takes back the one before."""

from collections.abc import Callable
from datetime import UTC, datetime

from helm.briefing import muting, review
from helm.errors import BadInput
from helm.frontman.acts.forgetting import offer
from helm.frontman.acts.records import PATIENCE, Acted, Call, Outcome, last_standing, quoted
from helm.memory.forgetting import forget
from helm.memory.words import Message
from helm.orders import queue
from helm.orders.clock import next_time
from helm.orders.records import filing
from helm.orders.reminders import ReminderSet, cancel_reminder, snooze
from helm.store.events import Event


def undo(call: Call) -> Outcome:
    last = last_standing(call.store, call.request)
    if last is None:
        return Outcome(f"There is nothing to undo in this conversation{call.sir}.", Acted("undo"))
    if last.payload.action == "forget":  # and it stays the last, so that a second try erases nothing older
        return Outcome(
            f"What is erased cannot be brought back{call.sir}. Tell me again, and I will keep it.", Acted("undo")
        )
    acted = Acted("undo", undoes=last.id)
    if call.store.any_erased(last.payload.made[:1]):
        return Outcome(f"That has since been erased{call.sir}, so there is nothing of it to undo.", acted)
    if last.payload.action not in _UNDOINGS and _talk_has_moved_on(call, last):  # erasure is for good, so it asks
        return offer(call, list(last.payload.made))
    try:
        return _UNDOINGS.get(last.payload.action, _unsay)(call, last.payload.made)._replace(acted=acted)
    except (BadInput, queue.Refused) as error:
        return Outcome(f"That can no longer be undone{call.sir}. {error}", acted)


def _talk_has_moved_on(call: Call, last: Event[Acted]) -> bool:
    """Whether the operator has said anything since but "undo", or has been away."""
    since = [said for said in call.said_before() if said.seq > last.seq]
    acts = call.store.events(
        Acted, "WHERE conversation = ? AND seq > ? AND +type = ?", last.conversation, last.seq, Acted.TYPE
    )
    return len(since) > sum(bool(act.payload.undoes) for act in acts) or datetime.now(UTC) - last.said_at > PATIENCE


def _unsay(call: Call, made: tuple[str, ...]) -> Outcome:
    """With the message goes all that followed from it, so whatever it replaced or closed stands again."""
    note = call.store.events_named(Message, made[:1])[0]
    forget(call.store, made)
    rest = "is erased, and the record is as it was before."
    return Outcome(f"Undone{call.sir}. {quoted(note.payload.text)} {rest}", kept=f"Undone{call.sir}. That note {rest}")


def _drop_reminder(call: Call, made: tuple[str, ...]) -> Outcome:
    [reminder] = call.store.events_named(ReminderSet, made)
    cancel_reminder(call.store, reminder.id)
    return Outcome(f"Undone{call.sir}. I cancelled the reminder {quoted(reminder.payload.text)}.", sources=made)


def _restore_reminder(call: Call, made: tuple[str, ...]) -> Outcome:
    [reminder] = call.store.events_named(ReminderSet, made)
    cron = reminder.payload.cron
    snooze(call.store, reminder.id, next_time(cron, datetime.now(UTC)) if cron else reminder.payload.due)
    return Outcome(f"Undone{call.sir}. The reminder {quoted(reminder.payload.text)} is set again.", sources=made)


def _cancel_order(call: Call, made: tuple[str, ...]) -> Outcome:
    queue.cancel(call.store, order := filing(call.store, made[0]))
    return Outcome(f"Undone{call.sir}. I cancelled the order {quoted(order.payload.text)}.", sources=made)


def _unmute(call: Call, made: tuple[str, ...]) -> Outcome:
    muting.unmute(call.store, made[0], call.request.project)
    return Outcome(f"Undone{call.sir}. That is no longer muted.")


def _reopen(call: Call, made: tuple[str, ...]) -> Outcome:
    review.undo(call.store, made[0], call.request.project)
    return Outcome(f"Undone{call.sir}. That question is back in the review queue.")


_UNDOINGS: dict[str, Callable[[Call, tuple[str, ...]], Outcome]] = {
    "remind": _drop_reminder,
    "cancel": _restore_reminder,
    "handoff": _cancel_order,
    "research": _cancel_order,
    "mute": _unmute,
    "review": _reopen,
}
