import json
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from helm.frontman.replies import Request, conversation_id
from helm.frontman.turn import Frontman
from helm.home.paths import prepare_home
from helm.home.settings import Models, Settings
from helm.memory.indexing import Indexer
from helm.projects.identity import ensure_project
from helm.sweep.importing import import_paths
from helm.wiring import open_store

SAID = [
    "My sister Ilse is a midwife in Ghent.",
    "Ilse drives an orange Dacia.",
    "Tomas Brandt does our plumbing, and his number is 555-0177.",
    "Tomas Brand is the piano tuner. His number is 555-0910.",
    "The allotment rent is £60 a year.",
    "The allotment rent has gone up from £60 to £75.",
    "Farida Noor looks after my tax returns.",
    "Farida is on holiday until 9 April.",
    "I've decided to insulate the loft with sheep's wool rather than fibreglass, because fibreglass makes me cough.",
    "I'm wondering whether to get a wood stove some day.",
    "My cousin Oriel keeps bees.",
    "I told Nadia I'd send the invoice by Monday.",
]
TRANSCRIPT = [
    ("user", "Where should Larkspur keep its uploads?"),
    ("assistant", "Two options. First, the local disk. Second, an object store."),
    ("user", "Go with the second one, because the disk keeps filling up."),
    ("assistant", "Good. I also suggest adding a GraphQL layer."),
]


@pytest.fixture(scope="module")
def frontman(models, tmp_path_factory):
    folder, start = tmp_path_factory.mktemp("answers"), datetime(2026, 3, 1, 12, tzinfo=UTC)
    store = open_store(prepare_home(folder / "home"))
    lines = [{"role": role, "content": text, "timestamp": start.isoformat()} for role, text in TRANSCRIPT]
    (folder / "talk.json").write_text(json.dumps(lines))
    import_paths(store, [folder / "talk.json"])
    frontman = Frontman(store, Settings(models=Models(chat="/absent.gguf")))
    with closing(frontman.voice):
        for n, text in enumerate(SAID):
            frontman.turn(Request(text, conversation_id(None), at=start + timedelta(days=n)))
        Indexer(store, models).drain()
        yield frontman


@pytest.fixture
def ask(frontman):
    conversation = conversation_id(None)
    return lambda text, **fields: frontman.turn(Request(text, conversation, **fields))


def test_an_answer_leads_with_the_words_then_gives_the_date_and_the_quote(ask):
    reply = ask("Where does my sister work?")
    assert reply.text == "Ghent, sir. On 1 Mar 2026, you said: “My sister Ilse is a midwife in Ghent.”"
    assert [hit.text for hit in reply.evidence] == [SAID[0]]


@pytest.mark.parametrize(
    "question",
    [
        "Where does my brother work?",
        "When is Ilse's birthday?",
        "What is Tomas Brandt's email address?",
        "What does Oriel drive?",
        "How much is my garage rent?",
        "how old is oriel",
        "Who supplies our firewood?",
    ],
)
def test_a_near_miss_is_no_answer(ask, question):
    reply = ask(question)
    assert (reply.route, reply.evidence) == ("abstain", ())


def test_only_the_current_value_is_given(ask):
    reply = ask("How much is the allotment rent?")
    assert ("£75" in reply.text, "£60" in reply.text) == (True, False)


def test_a_pronoun_is_followed_across_turns(ask):
    ask("Where does my sister work?")
    assert "Dacia" in ask("And what car does she drive?").text
    assert ask("When is her birthday?").route == "abstain"


def test_the_last_question_is_asked_again_of_someone_else(ask):
    ask("What is Tomas Brandt's number?")
    assert "555-0910" in ask("And Tomas Brand's?").text


def test_an_ambiguous_name_is_asked_about(ask):
    reply = ask("What is Tomas's number?")
    assert (reply.text.startswith("Which one"), "555" in reply.text) == (True, False)
    assert "555-0177" in ask("Brandt").text


def test_two_facts_are_joined(ask):
    reply = ask("When is my tax adviser back from holiday?")
    assert "9 April" in reply.text


def test_two_subjects_get_an_answer_each(ask):
    text = ask("What are the numbers of Tomas Brandt and Tomas Brand?").text
    assert ("555-0177" in text, "555-0910" in text) == (True, True)


@pytest.mark.parametrize(
    ("question", "decided", "words"),
    [
        ("Did I decide on sheep's wool for the loft?", True, "cough"),
        ("Did I decide to use fibreglass in the loft?", False, "sheep"),
        ("Did I decide to get a wood stove?", False, "wondering"),
        ("Did we decide to keep Larkspur's uploads in an object store?", True, "filling up"),
        ("Did we decide to add a GraphQL layer?", False, "proposal"),
        ("Did I decide to sell the house?", False, "no record"),
    ],
)
def test_only_the_operators_ruling_is_called_decided(ask, question, decided, words):
    reply = ask(question)
    assert (reply.decided, words in reply.text) == (decided, True), reply.text


def test_a_ruling_comes_with_its_reason_and_what_was_passed_over(ask):
    text = ask("Why did we choose an object store for the uploads?").text
    assert ("filling up" in text, "local disk" in text) == (True, True)


@pytest.mark.parametrize(
    "idea", ["Should I use fibreglass for the loft?", "Maybe we should put fibreglass in the loft."]
)
def test_reopening_a_settled_question_cites_the_ruling(ask, idea):
    assert "sheep's wool" in ask(idea).text


def test_a_person_and_the_decisions_are_answered_from_their_tables(ask):
    assert "keeps bees" in ask("tell me about Oriel").text
    assert "sheep's wool" in ask("What have we decided?").text
    assert "invoice" in ask("What do I owe Nadia?").text


def test_a_scoped_question_learns_nothing_from_outside_its_project(frontman, ask):
    with frontman.store.write() as tx:
        project = ensure_project(tx, "elsewhere")
    for question in (
        "What is Tomas's number?",
        "Who is Ilse?",
        "Did I decide on sheep's wool?",
        "What have we decided?",
    ):
        reply = ask(question, project=project)
        assert (reply.route, reply.evidence, "Brandt" in reply.text) == ("abstain", (), False)
