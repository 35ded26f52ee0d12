"""A clock that jumps a year ahead and is put back, or the other way round."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from helm.interfaces.status import ModelState, status
from helm.memory.words import remember
from helm.orders import outbox, queue
from helm.orders.clock_jumps import retime
from helm.orders.events import EXTERNAL, Filed
from helm.orders.reminders import fire_due, set_reminder
from helm.orders.schedules import read_schedule
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from helm.store.verify import verify

HOUR, DAY, YEAR = timedelta(hours=1), timedelta(days=1), timedelta(days=365)


@pytest.fixture
def clock(store, monkeypatch):
    """Sets the clock this far from a June noon, and gives what the courier then fires."""
    noon = datetime(2027, 6, 1, 12).astimezone().astimezone(UTC)

    class Clock(datetime):
        shown = noon

        @classmethod
        def now(cls, zone=None):
            return cls.shown.astimezone(zone)

    for module in ("store.transaction", "orders.queue", "interfaces.status"):
        monkeypatch.setattr(f"helm.{module}.datetime", Clock)
    monkeypatch.setattr(time, "time", lambda: Clock.shown.timestamp())

    def jump(offset):
        Clock.shown = noon + offset
        retime(store, Clock.shown)
        return fire_due(store, Clock.shown)

    jump.noon = noon
    return jump


def file(store, kind="think", **details):
    with store.write() as tx:
        return queue.file_order(tx, Filed(kind, "Do it.", **details), Authority.OPERATOR)


def run(store):
    if claim := queue.claim_next(store, "worker", external=False):
        queue.accept_result(store, claim.order, "Done.", Authority.ASSISTANT, claim.fence)
    return bool(claim)


@pytest.mark.parametrize("jump", [YEAR, -YEAR])
def test_a_daily_reminder_and_a_daily_order_take_up_their_round_again(store, clock, jump):
    set_reminder(store, read_schedule("every day at 9 to water the ferns", clock.noon))
    file(store, cron="0 9 * * *")
    assert (len(clock(jump)), run(store), run(store)) == (jump > DAY, jump > DAY, False)
    assert (len(clock(HOUR)), run(store)) == (jump < DAY, jump < DAY)  # one catch-up, for the year that seemed to pass
    for day in (1, 2):
        assert (clock(day * DAY - 3 * HOUR), run(store), run(store)) == (["water the ferns"], True, False)
    before = store.rows("SELECT * FROM orders")
    rebuild(store)
    assert (store.rows("SELECT * FROM orders"), verify(store).ok) == (before, True)


def test_a_small_correction_repeats_nothing(store, clock):
    set_reminder(store, read_schedule("every day at 1pm to stretch", clock.noon))
    file(store, cron="0 13 * * *")
    assert [(len(clock(n * HOUR)), run(store)) for n in (1, -2, 1)] == [(1, True), (0, False), (0, False)]


def test_a_time_that_the_operator_named_stands(store, clock):
    set_reminder(store, read_schedule("in 3 hours to stir", clock.noon))
    file(store, due=clock.noon + 3 * HOUR)
    assert [(clock(offset), run(store)) for offset in (-YEAR, HOUR, 3 * HOUR)] == [([], False)] * 2 + [(["stir"], True)]


def test_a_reminder_that_fired_early_is_still_delivered(store, clock):
    set_reminder(store, read_schedule("every day at 9 to stretch", clock.noon))
    assert ("late" in clock(YEAR)[0], clock(HOUR), len(outbox.waiting(store))) == (True, [], 1)


def test_neither_a_retry_nor_a_lease_waits_for_the_wrong_year(store, clock):
    clock(YEAR)
    file(store), file(store, EXTERNAL)
    queue.set_back(store, queue.claim_next(store, "worker", external=False), "It failed.", wait=2)
    queue.claim_next(store, "agent", external=True)
    clock(HOUR)
    assert run(store)
    clock(2 * HOUR)
    queue.expire_leases(store)
    assert queue.claim_next(store, "another", external=True)


def test_status_says_when_the_clock_is_behind_the_ledger(store, clock):
    remember(store, "Kept.", Authority.OPERATOR)
    clock(-HOUR)
    assert ["ahead of the clock" in each for each in status(store, ModelState()).hindrances] == [True]
    clock(HOUR)
    assert status(store, ModelState()).hindrances == []
