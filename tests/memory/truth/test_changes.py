from datetime import UTC, datetime

import pytest

from helm.frontman.replies import Request
from helm.frontman.turn import Frontman
from helm.home.settings import Models, Settings
from helm.memory.forgetting import forget
from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.memory.truth.changes import changes, undo_change
from helm.projects.identity import find_project
from helm.store.rebuild import rebuild
from helm.store.verify import verify

OLD, NEW = "The storage unit costs $80 a month.", "The storage unit went up to $95 a month."


@pytest.fixture
def recalled(store, embedder):
    recall = Recall(store, embedder)
    return lambda text, **filters: recall.search(Query(text, **filters))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (OLD, NEW),
        ("My sister Ines lives in Porto.", "Ines has moved to Braga."),
        ("The door code is 4471.", "The door code is 9902."),
        ("Choir practice is on Tuesday.", "Sorry, it's on Wednesday, not Tuesday."),
        ("My dentist is Dr Okafor.", "My dentist is now Dr Lindqvist."),
        ("Bram coaches the rowing team.", "Bram no longer coaches the rowing team."),
    ],
)
def test_a_changed_value_supersedes(store, talk, old, new):
    talk(old, new)
    assert [(change.old, change.new) for change in changes(store)] == [(old, new)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Bram drives a blue van.", "Odette now drives a red van."),
        ("Bram is our treasurer.", "Bram is now also our secretary."),
        ("The Basic plan is $9 a month.", "The Plus plan is now $19 a month."),
        ("I paid $40 for the taxi.", "I paid $55 for the taxi."),
        ("Room 101 holds 12 people.", "Room 102 holds 30 people."),
        ("Tomas Berg lives in Oslo.", "Tomas Lindqvist lives in Lund."),
        ("My sister lives in Porto.", "My brother has moved to Braga."),
    ],
)
def test_compatible_facts_both_stay(store, talk, old, new):
    talk(old, new)
    assert changes(store) == []


def test_an_assistant_cannot_supersede_the_operator(store, talk):
    talk(OLD, ("assistant", NEW))
    assert changes(store) == []


def test_the_older_statement_gives_way_even_if_it_is_imported_later(store, talk):
    talk(NEW, day=9)
    talk(OLD, day=2)
    assert [(change.old, change.new) for change in changes(store)] == [(OLD, NEW)]


def test_recall_puts_the_current_value_first_marks_the_old_and_can_look_back(talk, recalled):
    talk(OLD)
    talk(NEW)
    new, old = recalled("storage unit costs $80")
    assert (new.text, old.statements[0].superseded_by.text) == (NEW, NEW)
    [then] = recalled("storage unit", as_of=datetime(2026, 3, 1, 23, tzinfo=UTC))
    assert (then.text, then.statements[0].status) == (OLD, "current")


def test_a_scoped_search_is_told_nothing_of_a_change_made_outside_it(store, talk, recalled):
    talk(OLD, project="move")
    talk(NEW)
    assert "95" not in repr(
        [
            (hit.text, hit.statements[0].superseded_by)
            for hit in recalled("storage", project=find_project(store, "move"))
        ]
    )


def test_undoing_or_erasing_the_change_restores_the_old_statement(store, talk, recalled):
    talk(OLD, NEW, "The door code is 4471.", "The door code is 9902.")
    undo_change(store, changes(store)[0].id)
    forget(store, [recalled("9902")[0].id])
    assert changes(store) == []
    rebuild(store)
    assert {s.status for hit in recalled("storage door code") for s in hit.statements} == {"current"}


def test_the_chat_answers_with_the_current_value_and_banks_none_of_its_answers(store, talk):
    talk(OLD)
    talk(NEW)
    frontman, before = (
        Frontman(store, Settings(models=Models(chat="/absent.gguf"))),
        store.rows("SELECT id FROM statements"),
    )
    for _ in range(100):
        reply = frontman.turn(Request("What does the storage unit cost?", "c"))
        assert ("$95" in reply.text, "$80" in reply.text) == (True, False)
    frontman.voice.close()
    talk(("assistant", "Hello."), f"<helm-context>{reply.text}</helm-context>")
    assert store.rows("SELECT id FROM statements") == before


def test_a_relation_finds_what_names_the_person_and_who_she_is_gets_her_card(talk, recalled):
    talk("My wife Odette is an architect.", "The boiler was serviced in May.")
    talk("Odette is allergic to shellfish.", "Bram is allergic to pollen.")
    assert "shellfish" in recalled("what is my wife allergic to")[0].text
    card = recalled("Who is Odette?")[0]
    assert (card.kind, "architect" in card.text, "shellfish" in card.text) == ("entity", True, True)


def test_a_rule_that_fails_on_one_message_is_recorded_and_holds_up_nothing(store, talk, monkeypatch):
    monkeypatch.setattr("helm.memory.truth.noticing.claim_of", lambda text: text[10_000])
    assert len(talk(OLD, NEW, "We'll use Stripe for payments.")) == 1
    assert "statements.failed" in store.column("SELECT type FROM events")
    assert verify(store).ok
