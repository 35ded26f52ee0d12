"""Whatever was timed by a clock that ran far ahead would wait for that date, so it is timed again from now.

A time that the operator named stands. So does everything after a small correction, or it would happen twice.
"""

from datetime import datetime

from helm.orders.clock import FAR_AHEAD, next_time
from helm.orders.events import Requeued
from helm.orders.queue import LEASE
from helm.orders.records import filing
from helm.orders.reminders import ReminderSet, ReminderTurned
from helm.store.events import Authority
from helm.store.ledger import Store

_AHEAD = "unixepoch(said_at) > ?1"
_ORDERS = f"""SELECT orders.id, move FROM orders CROSS JOIN events ON events.seq = max(move, orders.seq)
              WHERE status = 'queued' AND due > ?1 AND {_AHEAD}"""
_REMINDERS = f"""SELECT live.id FROM live_reminders AS live CROSS JOIN events ON events.seq = coalesce(turn, live.seq)
                 WHERE recurs AND (turn IS NULL OR authority != 'operator') AND {_AHEAD}"""
_LEASES = "SELECT seq FROM leases WHERE expires > ?1"


def retime(store: Store, now: datetime) -> None:
    horizon = (now + FAR_AHEAD).timestamp()
    if not any(store.rows(sql, horizon) for sql in (_ORDERS, _REMINDERS, _LEASES)):
        return
    with store.write() as tx:
        for found, move in tx.rows(_ORDERS, horizon):
            order = filing(tx, found)
            if move or order.payload.cron:
                due = next_time(order.payload.cron, now) if order.payload.cron else None
                again = Requeued("The clock was put back.", due)
                tx.append(again, Authority.HARNESS, said_at=now, project=order.project, parents=[order.id])
        for made in tx.events_named(ReminderSet, tx.column(_REMINDERS, horizon)):
            turn = ReminderTurned("snoozed", next_time(made.payload.cron or "", now))
            tx.append(turn, Authority.HARNESS, said_at=now, project=made.project, parents=[made.id])
        tx.execute("UPDATE leases SET expires = ? WHERE expires > ?", now.timestamp() + LEASE, horizon)
