import pytest

from helm.briefing.review import LONGEST, queue, rule, undo
from helm.errors import BadInput
from helm.memory.decisions.rulings import Decided, decisions
from helm.memory.words import remember
from helm.projects.identity import find_project
from helm.store.erase import erase
from helm.store.events import Authority, new_id
from helm.store.rebuild import rebuild


def doubt(store, text, project=None):
    message = remember(store, text, Authority.OPERATOR, project)
    made = Decided(new_id(), message.id, text, doubtful=True)
    with store.write() as tx:
        tx.append(made, Authority.OPERATOR, project=message.project, parents=[message.id])
    return made.id


def test_every_ruling_takes_a_question_off_the_queue_and_undo_puts_it_back(store, propose, dispute):
    dispute("Maud has never been to Spain.", "Maud loved her three years in Madrid.")
    propose("You prefer metric units.")
    doubt(store, "Perhaps the blue one.")
    before = queue(store)
    assert [question.kind for question in before] == ["belief", "conflict", "decision"]
    for question in before:
        for ruling in question.rulings:
            rule(store, question.id[:10], ruling, "In my own words." if ruling == "edit" else None)
            assert queue(store) == [other for other in before if other != question]
            undo(store, question.id)
            assert (queue(store), decisions(store)) == (before, [])
        with pytest.raises(BadInput):
            undo(store, question.id)
    rebuild(store)
    assert queue(store) == before


def test_an_edited_decision_is_in_force_in_the_new_words(store):
    rule(store, doubt(store, "Perhaps the blue one."), "edit", "The door will be blue.")
    assert [decision.text for decision in decisions(store)] == ["The door will be blue."]


def test_an_edit_made_in_chat_is_erased_with_its_message(store):
    said = remember(store, "edit: The door will be teal.", Authority.OPERATOR)
    rule(store, doubt(store, "Perhaps the blue one."), "edit", "The door will be teal.", said_in=[said.id])
    assert [decision.text for decision in decisions(store)] == ["The door will be teal."]
    erase(store, [said.id])
    assert not store.rows("SELECT 1 FROM payloads WHERE body LIKE '%teal%'")


def test_a_long_neglect_leaves_a_short_queue_with_every_kind_in_it(store, propose, dispute):
    dispute("We decided to host the site in Frankfurt.", "The site runs on a box in Ohio.")
    for n in range(30):
        doubt(store, f"Perhaps option {n}.")
    for n in range(12):
        propose(f"You prefer style {n}.")
    questions = queue(store)
    assert len({question.id for question in questions}) == len(questions) == LONGEST
    assert [question.kind for question in questions[:3]] == ["conflict", "belief", "decision"]
    assert questions[2].text == "Perhaps option 29."


@pytest.mark.parametrize(("ruling", "text"), [("both", None), ("edit", None), ("edit", " "), ("ratify", "Words.")])
def test_a_ruling_that_does_not_fit_changes_nothing(store, ruling, text):
    decision, head = doubt(store, "Perhaps the blue one."), store.head()
    with pytest.raises(BadInput):
        rule(store, decision, ruling, text)
    assert store.head() == head


def test_a_project_can_neither_see_nor_rule_on_anothers(store):
    own, other = doubt(store, "Perhaps blue.", "harbour"), doubt(store, "Perhaps red.", "shop")
    harbour = find_project(store, "harbour")
    assert [question.id for question in queue(store, harbour)] == [own]
    with pytest.raises(BadInput, match="no question"):
        rule(store, other, "ratify", project=harbour)
