"""What Helm raises unprompted: outside quiet hours, within a daily limit, and once for each occasion."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta

from helm.briefing.calendar.meetings import brief_item, brief_on, imminent
from helm.briefing.items import dated, hour_of, promise_item, waiting_item
from helm.briefing.needs import start_of_day
from helm.briefing.records import Item, Nudged, muted_ids
from helm.home.settings import Briefing
from helm.memory.promises.matters import Direction
from helm.memory.promises.owed import promises_near
from helm.orders import outbox
from helm.orders.events import Posted
from helm.store.events import SHORT_ID, Authority, key_of
from helm.store.ledger import Store

NOTICE = timedelta(hours=3)  # before a promise lapses, not counting quiet hours
CLOSE_OF_DAY = time(17)  # when a promise with no hour is taken to be due
FRESH = timedelta(hours=1)  # the operator needs no reminding of what they have just said, or been told
PATIENCE = timedelta(days=1)
_STEP = timedelta(minutes=10)


def nudge(store: Store, briefing: Briefing, now: datetime) -> list[Item]:
    """Returns what it raised. A nudge that is still undelivered when its occasion passes is withdrawn."""
    with store.snapshot():
        seen, muted = store.head().seq, muted_ids(store)
        occasions = {key: item for key, item in _occasions(store, briefing, now) if item.id not in muted}
        sql = "SELECT about, source_key FROM posts JOIN events ON events.id = about WHERE pending AND kind = 'nudge'"
        meetings = {key: meeting for key, meeting in imminent(store, now).items() if meeting.series not in muted}
        passed = [event for event, key in store.rows(sql) if key not in occasions and key not in meetings]
        today = store.value("SELECT count(*) FROM nudges WHERE at >= ? AND NOT brief", start_of_day(now).timestamp())
        room = 0 if is_quiet(briefing, now) else max(0, briefing.nudges_a_day - today)
        sql = "SELECT raised.id FROM digests CROSS JOIN raised USING (seq) WHERE at > ?"
        told = set(store.column(sql, (now - FRESH).timestamp()))
        due = [(key, item) for key, item in occasions.items() if not (item.id in told or store.event_under(key))][:room]
        for key, meeting in meetings.items() if briefing.nudges_a_day and not is_quiet(briefing, now) else ():
            if not store.event_under(key) and (brief := brief_on(store, meeting, now)):
                due.append((key, brief_item(brief)))
    if not (due or passed):
        return []
    with store.write() as tx:
        if tx.last_erasure() > seen or tx.rows("SELECT 1 FROM mutings WHERE seq > ?", seen):
            return []
        for event in passed:
            outbox.withdraw(tx, event)
        for key, item in due:
            text = (
                f"{item.text}\n{item.why}\n`{item.command}`, or `helm mute {item.id[:SHORT_ID]}` to hear no more of it."
            )
            made = tx.append(
                Nudged(text, item), Authority.HARNESS, said_at=now, project=item.project, key=key, parents=item.sources
            )
            outbox.post(tx, made, Posted("nudge", text), Authority.HARNESS)
    return [item for _, item in due]


def is_quiet(briefing: Briefing, moment: datetime) -> bool:
    start, end, hour = briefing.quiet_from, briefing.quiet_until, moment.astimezone().time()
    return start <= hour < end if start <= end else not end <= hour < start


def _occasions(store: Store, briefing: Briefing, now: datetime) -> Iterator[tuple[bytes, Item]]:
    """The most pressing first. A nudge may wait to be read, so it gives dates and never says "today"."""
    horizon, lapsed = _horizon(briefing, now), []
    for promise in promises_near(store, None, now, PATIENCE, horizon - now + PATIENCE):
        if promise.due is None:
            continue
        key, when = key_of("nudge", promise.id, promise.due.timestamp()), dated(promise.due, now) + hour_of(promise)
        deadline = promise.due if promise.timed else datetime.combine(promise.due.date(), CLOSE_OF_DAY).astimezone()
        if now - promise.quotes[-1].said_at < FRESH:
            continue
        if promise.direction is Direction.OWES and not promise.overdue and deadline <= horizon:
            yield key, promise_item(store, promise, f"You promised it by {when}, and it is about to lapse.")
        elif promise.direction is Direction.OWED and promise.timed and now - PATIENCE < promise.due < now - FRESH:
            lapsed.append(
                (key, promise_item(store, promise, f"It was promised by {when}; I have no word that it came."))
            )
    yield from lapsed
    sql = """SELECT orders.id, move, said_at FROM orders JOIN events ON events.seq = move WHERE status = 'waiting'
             AND NOT EXISTS (SELECT 1 FROM posts WHERE about = orders.id AND +pending)"""
    for order, move, asked in store.rows(sql):
        if now - datetime.fromisoformat(asked) > PATIENCE:
            yield key_of("nudge", order, move), waiting_item(store, order)


def _horizon(briefing: Briefing, now: datetime) -> datetime:
    """So something that is due first thing in the morning is raised the evening before."""
    moment, left = now, NOTICE
    while left and moment - now < PATIENCE:
        left -= timedelta() if is_quiet(briefing, moment) else _STEP
        moment += _STEP
    return moment
