"""The morning's digest and the nudges, under a clock that the tests turn."""

import random
from collections import Counter
from datetime import UTC, datetime, time, timedelta

import pytest

from helm.briefing.digest import compose_digest, past_digests
from helm.briefing.muting import mute, muted
from helm.briefing.nudges import is_quiet, nudge
from helm.briefing.records import Nudged
from helm.briefing.rounds import Rounds
from helm.errors import BadInput, HelmError
from helm.home.locks import dream_lock, locked
from helm.home.settings import Briefing, Settings, load_settings
from helm.memory.forgetting import forget
from helm.memory.promises.matters import State
from helm.memory.promises.owed import mark
from helm.orders import outbox, queue
from helm.orders.events import Filed
from helm.store.events import Authority
from tests.briefing.conftest import at

CONTRACT = "I promised Wren I'd send her the contract by Thursday."


def rounds(store):
    return Rounds(store, Settings(), lambda now: compose_digest(store, Settings(), now, morning=True))


def sent(store):
    return store.column("SELECT at FROM digests")


def test_one_digest_each_morning_across_restarts_and_none_on_the_first_day(store):
    for hour in range(60):
        rounds(store).tick(at(0, 12) + timedelta(hours=hour))
    assert sent(store) == [at(1).timestamp(), at(2).timestamp()]


@pytest.mark.parametrize("hour", [5, 15])
def test_one_catches_up_after_a_long_sleep(store, hour):
    for now in at(0, 12), at(9, hour), at(9, hour + 3), at(10, 7):
        rounds(store).tick(now)
    assert sent(store) == [at(9, hour).timestamp(), at(10).timestamp()]


def test_it_waits_for_a_dream_but_not_for_ever(store):
    courier = rounds(store)
    courier.tick(at(0, 12))
    with locked(dream_lock(store.home)):
        courier.tick(at(1, 7))
    courier.tick(at(1, 7, 5))
    with locked(dream_lock(store.home)):
        for minute in 0, 20, 40:
            courier.tick(at(2, 7, minute))
    timely, late = past_digests(store)
    assert (timely.at, timely.items, late.at) == (at(1, 7, 5), [], at(2, 7, 40))
    assert "has not finished" in late.failed.items[0].text


def test_a_digest_that_fails_is_tried_again(store):
    courier = rounds(store)
    courier.tick(at(0, 12))
    store.raise_alarm("Damage")
    courier.tick(at(1, 7))
    store.alarm.unlink()
    courier.tick(at(1, 7, 15))
    assert sent(store) == [at(1, 7, 15).timestamp()]


def test_a_promise_is_raised_once_before_it_lapses(store, tell):
    tell(CONTRACT)
    raised = [hour for hour in range(24) if nudge(store, Briefing(), at(3, hour))]
    [post] = outbox.waiting(store)
    assert (raised, post.kind, "Thu 5 Mar" in post.text) == ([14], "nudge", True)
    forget(store, [post.about])
    assert not nudge(store, Briefing(), at(3, 16))


def test_what_is_due_early_is_raised_the_evening_before(store, tell):
    tell("I promised Wren I'd send her the contract by 8am on Thursday.")
    assert [hour for hour in range(24) if nudge(store, Briefing(), at(2, hour))] == [19]


def test_what_did_not_come_on_time_is_raised_an_hour_later(store, tell):
    tell("Osric promised he'd send me the figures by 2:30pm on Thursday.")
    assert [hour for hour in range(24) if nudge(store, Briefing(), at(3, hour))] == [16]


def test_a_question_that_was_seen_and_left_is_raised_after_a_day(store):
    with store.write() as tx:
        queue.file_order(tx, Filed("external", "Book the hall."), Authority.OPERATOR)
    queue.ask_operator(store, queue.claim_next(store, "agent", external=True), "when", "Which evening?")
    now, always = datetime.now(UTC), Briefing(quiet_from=time(0), quiet_until=time(0))
    assert not nudge(store, always, now + timedelta(days=2))
    outbox.confirm(store, [post.id for post in outbox.waiting(store)], "chat")
    assert [len(nudge(store, always, now + timedelta(days=days))) for days in (0, 2, 3)] == [0, 1, 0]


def test_no_nudge_follows_hard_on_a_digest_that_said_the_same(store, tell):
    tell(CONTRACT)
    compose_digest(store, Settings(), at(3, 14), morning=True)
    assert [hour for hour in range(14, 18) if nudge(store, Briefing(), at(3, hour))] == [15]


def test_an_undelivered_nudge_is_withdrawn_once_the_promise_is_kept(store, tell):
    tell(CONTRACT)
    [item] = nudge(store, Briefing(), at(3, 15))
    mark(store, item.id, State.DONE)
    nudge(store, Briefing(), at(3, 16))
    assert outbox.waiting(store) == []


def test_stop_telling_me_this_sticks_when_the_date_moves(store, tell):
    with pytest.raises(BadInput, match="nothing yet"):
        mute(store)
    tell(CONTRACT)
    [item] = nudge(store, Briefing(), at(3, 15))
    assert (mute(store).id, outbox.waiting(store)) == (item.id, [])
    tell(CONTRACT.replace("Thursday", "Saturday"), day=3, hour=16)
    assert not nudge(store, Briefing(), at(5, 15))
    assert [subject.id for subject in muted(store)] == [item.id]


@pytest.mark.parametrize("seed", range(3))
def test_quiet_hours_and_the_limit_hold_whenever_the_machine_is_awake(store, tell, seed):
    chance = random.Random(seed)
    things = {"Wren": "contract", "Ada": "map", "Osric": "invoice", "Bo": "photos", "Tamsin": "keys", "Ivo": "slides"}
    tell(
        *(
            f"I promised {who} I'd send the {what} by {chance.choice(['Tuesday', 'Wednesday'])}."
            for who, what in things.items()
        )
    )
    briefing, now = (
        Briefing(quiet_from=time(chance.randrange(17, 24)), quiet_until=time(chance.randrange(12))),
        at(0, 10),
    )
    while (now := now + timedelta(minutes=chance.randrange(90))) < at(4):
        nudge(store, briefing, now)
    made = store.events(Nudged, "WHERE type = 'nudge'")
    assert max(Counter(event.said_at.date() for event in made).values()) == briefing.nudges_a_day
    assert not any(is_quiet(briefing, event.said_at) for event in made)
    assert len({event.payload.item.id for event in made}) == len(made)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ('"03:00"', time(3)),
        ('"3:30"', time(3, 30)),
        ('"12am"', time(0)),
        ('"9 PM"', time(21)),
        ("04:15:00", time(4, 15)),
    ],
)
def test_a_time_is_read_as_people_type_it(home, typed, meant):
    home.settings.write_text(f"[dream]\nat = {typed}\n[briefing]\nquiet_from = {typed}\n")
    assert (load_settings(home).dream.at, load_settings(home).briefing.quiet_from) == (meant, meant)


@pytest.mark.parametrize("typed", ['"25:00"', '"13pm"', '"dawn"', "true", '"7:5"'])
def test_a_time_that_is_none_is_refused(home, typed):
    home.settings.write_text(f"[briefing]\ndigest_at = {typed}\n")
    with pytest.raises(HelmError, match=r"briefing\.digest_at. must be a time of day"):
        load_settings(home)
