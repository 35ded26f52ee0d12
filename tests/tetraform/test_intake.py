import json

import pytest

from helm.home.settings import load_settings, save_setting
from helm.seats.auditions import Auditioned, script_digest
from helm.store.erase import erase
from helm.store.events import Authority
from helm.tetraform.intake import MOST_FOLLOW_UPS, TOPICS, Intake, Interviewer
from tests.providers import Says

ANSWERS = "The export takes 40 minutes [bold]\nSince March\n\nNo new hardware\nUnder 10 minutes\nby the log\n"


def hear(intake, **answers):
    for topic, answer in answers.items():
        intake.hear(topic, TOPICS[topic].question, answer)


@pytest.fixture
def parietal(store, provider):
    engine = f"vllm:big@{provider.url}/v1"
    save_setting(store.home, "seats", "parietal", engine)
    with store.write() as tx:
        tx.append(Auditioned(engine, script_digest(), 0.1, 1, 1, 1, 1), Authority.HARNESS)
    return lambda intake: Interviewer(intake, load_settings(store.home))


def test_a_pipe_gives_a_statement_in_the_operators_words_which_is_filed_once(helm, store):
    statement = helm("intake", input=ANSWERS).stdout.strip()
    assert statement == (
        "What is seen: The export takes 40 minutes [bold]\n\nSince when: Since March\n\n"
        "Constraints: No new hardware\n\nWhat solved looks like: Under 10 minutes\nby the log"
    )
    assert not store.rows("SELECT 1 FROM orders UNION ALL SELECT 1 FROM calls")
    order = helm.json("order", "show", helm.json("intake", "--resume", "--file")["order"])
    assert (order["kind"], order["text"]) == ("research", statement)
    assert "already filed" in helm.fails("intake", "--resume", "--file")
    assert order["id"] in erase(store, Intake.latest(store, None).sources()[:1])


def test_no_answer_is_refused_and_leaves_nothing(helm):
    assert "first line" in helm.fails("intake")
    assert "no intake" in helm.fails("intake", "--resume")


def test_an_interrupted_intake_carries_on_where_it_was(store):
    hear(Intake(store, None), seen="Exports are slow", since="March")
    again = Intake.latest(store, None)
    assert again.topics_left() == ["tried", "constraints", "solved"]
    assert [(e.answer.payload.text, e.answer.authority) for e in again.exchanges()] == [
        ("Exports are slow", "operator"),
        ("March", "operator"),
    ]


def test_wording_that_adds_a_fact_gives_way_to_the_operators_words(store, models, provider, parietal):
    hear(intake := Intake(store, None), seen="export is slow", since="since march", tried="restarted it")
    intake.hear("seen", "How long does it take now?", "40 minutes")
    wording = {
        "seen": "The export is slow. It takes 40 minutes.",
        "since": "It began on 3 March.",
        "tried": "I restarted it. I also rebuilt the index.",
        "constraints": "It must be cheap.",
        "solved": "",
    }
    provider.script = [Says(json.dumps(wording))]
    assert intake.draft(parietal(intake).wording()).payload.text == (
        "What is seen: The export is slow. It takes 40 minutes.\n\nSince when: since march\n\nWhat was tried: restarted it"
    )


def test_follow_ups_are_bounded(store, provider, parietal):
    hear(intake := Intake(store, None), seen="Exports are slow")
    provider.script = [Says('{"question": "How slow?"}')]
    assert parietal(intake).qualified
    while question := parietal(intake).follow_up():
        intake.hear("seen", question, "An hour")
    assert len(provider.requests) == MOST_FOLLOW_UPS
    assert "(How slow?) An hour" in intake.draft({}).payload.text
