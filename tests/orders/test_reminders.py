import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from helm.errors import BadInput
from helm.orders import courier, outbox
from helm.orders.reminders import cancel_reminder, fire_due, reminders, set_reminder, snooze
from helm.orders.schedules import read_schedule
from helm.store.rebuild import rebuild

YORK = ZoneInfo("America/New_York")
NOW = datetime(2027, 1, 2, 13, tzinfo=YORK)  # a Saturday


@pytest.fixture(autouse=True)
def move_to():
    with pytest.MonkeyPatch.context() as patch:

        def move_to(zone):
            patch.setenv("TZ", zone)
            time.tzset()

        move_to(YORK.key)
        yield move_to
    time.tzset()


@pytest.mark.parametrize(
    ("text", "due", "cron", "rest"),
    [
        ("me tomorrow at 9 to call the vet", "01-03 09:00", None, "call the vet"),
        ("call the vet in 2 hours", "01-02 15:00", None, "call the vet"),
        ("on Friday to pay Bram", "01-08 09:00", None, "pay Bram"),
        ("tomorrow, ring Ines at 3pm", "01-03 15:00", None, "ring Ines"),
        ("on Monday to prepare the talk for Thursday", "01-04 09:00", None, "prepare the talk for Thursday"),
        ("every weekday at 8:30 to stretch", "01-04 08:30", "30 8 * * 1-5", "stretch"),
        ("every Monday at 8 water the ferns", "01-04 08:00", "0 8 * * 1", "water the ferns"),
        ("bins every Monday and Thursday at 7pm", "01-04 19:00", "0 19 * * 1,4", "bins"),
        ("every evening at 8 to lock up", "01-02 20:00", "0 20 * * *", "lock up"),
        ("pay rent on the 1st of every month", "02-01 09:00", "0 9 1 * *", "pay rent"),
        ("on Friday to book the 7pm table", "01-08 09:00", None, "book the 7pm table"),
        ("to call Ana tomorrow about the lease at 4pm", "01-03 16:00", None, "call Ana about the lease"),
        ("at 9 to call Ana tomorrow", "01-03 09:00", None, "call Ana"),
        ("in 2 hours to check the 5pm train", "01-02 15:00", None, "check the 5pm train"),
        ("to call Ana on Friday about tomorrow's launch", "01-08 09:00", None, "call Ana about tomorrow's launch"),
        ("tomorrow morning to cancel what bills every month", "01-03 09:00", None, "cancel what bills every month"),
        ("every night at 1am to back up", "01-03 01:00", "0 1 * * *", "back up"),
        ("every Monday to Wednesday at 8 to run", "01-04 08:00", "0 8 * * 1,2,3", "run"),
        ("on Mondays and Thursdays at 7pm to row", "01-04 19:00", "0 19 * * 1,4", "row"),
        ("every Friday evening to ring Mum", "01-08 18:00", "0 18 * * 5", "ring Mum"),
        ("weekdays at 8 to stretch", "01-04 08:00", "0 8 * * 1-5", "stretch"),
        ("to stretch everyday at 8", "01-03 08:00", "0 8 * * *", "stretch"),
        ("the last Friday of every month to invoice", "01-29 09:00", "0 9 * * 5L", "invoice"),
        ("every 15 minutes to blink", "01-02 13:15", "*/15 * * * *", "blink"),
    ],
)
def test_plain_language_times(text, due, cron, rest):
    schedule = read_schedule(text, NOW)
    assert (f"{schedule.due:%m-%d %H:%M}", schedule.cron, schedule.rest) == (due, cron, rest)


@pytest.mark.parametrize(
    "text",
    [
        "to call the vet",
        "on 03/04 to call",
        "yesterday at 9 to call",
        "every other week to call",
        "every day at 9am and 5pm to call",
        "every second Tuesday to call",
    ],
)
def test_a_missing_ambiguous_past_or_unsupported_time_is_refused(text):
    with pytest.raises(BadInput):
        read_schedule(text, NOW)


@pytest.mark.parametrize(
    ("start", "clock", "fired"),
    [
        ((2027, 3, 13), "2:30am", ["13 02:30", "14 03:00", "15 02:30"]),
        ((2027, 11, 6), "1:30am", ["06 01:30", "07 01:30", "08 01:30"]),
    ],
)
def test_it_fires_once_at_local_time_over_both_clock_changes(store, start, clock, fired):
    start = datetime(*start, tzinfo=YORK).astimezone(UTC)
    set_reminder(store, read_schedule(f"every day at {clock} to check the kiln", start))
    ticks = (start + timedelta(minutes=30 * n) for n in range(120))
    assert [f"{tick.astimezone(YORK):%d %H:%M}" for tick in ticks if fire_due(store, tick)] == fired


def test_three_days_asleep_gives_one_catch_up_marked_late(store):
    set_reminder(store, read_schedule("every day at 9 to water the ferns", NOW))
    woken = NOW + timedelta(days=3)
    assert [fire_due(store, woken) for _ in range(2)] == [
        ["water the ferns (late: it was due Sun 3 Jan 2027 at 09:00)"],
        [],
    ]
    assert reminders(store)[0].due == datetime(2027, 1, 6, 9, tzinfo=YORK)


def test_a_recurring_reminder_follows_the_operator_to_another_zone(store, move_to):
    set_reminder(store, read_schedule("every day at 9 to stretch", NOW))
    move_to("Europe/Lisbon")
    assert reminders(store)[0].due == datetime(2027, 1, 3, 9, tzinfo=ZoneInfo("Europe/Lisbon"))


def test_snoozing_brings_it_back_and_cancelling_ends_it(store):
    reminder = set_reminder(store, read_schedule("in 1 hour to stir", NOW))
    assert fire_due(store, NOW + timedelta(hours=1)) == ["stir"]
    snooze(store, reminder.id[:8], NOW + timedelta(hours=2))
    assert outbox.waiting(store) == []
    rebuild(store)
    assert fire_due(store, NOW + timedelta(hours=2)) == ["stir"]
    cancel_reminder(store, reminder.id)
    assert (reminders(store), outbox.waiting(store)) == ([], [])


def test_a_notification_announces_once_holds_no_text_and_delivers_nothing(store, tmp_path, monkeypatch):
    (tool := tmp_path / "notify-send").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/shown\n')
    tool.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    set_reminder(store, read_schedule("in 1 hour to stir", NOW))
    fire_due(store, NOW + timedelta(hours=1))
    courier.announce(store)
    courier.announce(store)
    assert (tmp_path / "shown").read_text() == "Helm A reminder is due. Open `helm` to see.\n"
    assert len(outbox.waiting(store)) == 1
