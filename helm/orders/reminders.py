"""Reminders. Firing is one transaction with its post, so each occurrence fires once, however long Helm was away."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from helm.errors import BadInput
from helm.memory.words import checked
from helm.orders.clock import next_time, spelled
from helm.orders.events import Posted
from helm.orders.outbox import post, withdraw
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader, Store, Transaction
from helm.store.schema import Feature

if TYPE_CHECKING:
    from helm.orders.schedules import Schedule

LATE = 120  # seconds


class ReminderSet(Payload, frozen=True):
    TYPE = "reminder.set"
    text: str
    due: datetime  # the first time; of a recurring one, only until the operator changes zone
    cron: str | None = None


class ReminderTurned(Payload, frozen=True):
    TYPE = "reminder.turned"
    what: Literal["fired", "snoozed", "cancelled"]
    until: datetime | None = None


class Reminder(Struct, frozen=True):
    id: str
    text: str
    due: datetime
    cron: str | None


def set_reminder(store: Store, schedule: "Schedule", project: str | None = None) -> Reminder:
    if not schedule.rest:
        raise BadInput("Say what the reminder is for.")
    with store.write() as tx:
        made = tx.append(
            ReminderSet(checked(schedule.rest), schedule.due, schedule.cron),
            Authority.OPERATOR,
            said_at=schedule.read_at,
            project=project,
        )
    return Reminder(made.id, made.payload.text, schedule.due, schedule.cron)


def reminders(store: Reader, project: str | None = None) -> list[Reminder]:
    """Those still to come, the soonest first."""
    turns = dict(store.rows("SELECT seq, turn FROM live_reminders"))
    latest = store.events_at(ReminderTurned, filter(None, turns.values()))
    found = [
        Reminder(made.id, made.payload.text, _due(made, latest.get(turns[seq])), made.payload.cron)
        for seq, made in store.events_at(ReminderSet, turns).items()
        if project in (None, made.project)
    ]
    return sorted(found, key=lambda reminder: reminder.due.timestamp())


def fire_due(store: Store, now: datetime) -> list[str]:
    """Returns the text of each that fired."""
    fired = []
    with store.write() as tx:
        for reminder in (reminder for reminder in reminders(tx) if reminder.due.timestamp() <= now.timestamp()):
            late = now.timestamp() - reminder.due.timestamp() > LATE
            fired.append(f"{reminder.text} (late: it was due {spelled(reminder.due)})" if late else reminder.text)
            made = _turn(tx, reminder.id, ReminderTurned("fired"), Authority.HARNESS, now)
            post(tx, made, Posted("reminder", fired[-1]), Authority.HARNESS)
    return fired


def snooze(store: Store, beginning: str, until: datetime) -> None:
    """One that has already fired comes again. A recurring one takes up its round after that."""
    with store.write() as tx:
        _turn(tx, tx.find_id(beginning, "reminders", "reminder"), ReminderTurned("snoozed", until), Authority.OPERATOR)


def cancel_reminder(store: Store, beginning: str) -> None:
    with store.write() as tx:
        _turn(tx, tx.find_id(beginning, "reminders", "reminder"), ReminderTurned("cancelled"), Authority.OPERATOR)


def _turn(
    tx: Transaction, reminder: str, turn: ReminderTurned, by: Authority, at: datetime | None = None
) -> Event[ReminderSet]:
    """An earlier occurrence that was never seen gives way, so a week away leaves one reminder and not seven."""
    [made] = tx.events(ReminderSet, "WHERE id = ?", reminder)
    withdraw(tx, reminder)
    tx.append(turn, by, said_at=at or datetime.now(UTC), project=made.project, parents=[reminder])
    return made


def _due(made: Event[ReminderSet], latest: Event[ReminderTurned] | None) -> datetime:
    if latest and latest.payload.until:
        return latest.payload.until
    return next_time(made.payload.cron, (latest or made).said_at) if made.payload.cron else made.payload.due


def _set(tx: Transaction, event: Event[ReminderSet]) -> None:
    tx.execute("INSERT INTO reminders VALUES (?, ?, ?)", event.seq, event.id, event.payload.cron is not None)


def _turned(tx: Transaction, event: Event[ReminderTurned]) -> None:
    tx.execute("INSERT INTO reminder_turns VALUES (?, ?, ?)", event.seq, event.parents[0], event.payload.what)


REMINDERS = Feature(tables=("reminders", "reminder_turns"), projectors={ReminderSet: _set, ReminderTurned: _turned})
