from contextlib import closing, contextmanager

import pytest

from helm.errors import BadInput
from helm.frontman.replies import Request, conversation_id
from helm.frontman.turn import Frontman
from helm.home.paths import prepare_home
from helm.home.settings import Models, Operator, Settings
from helm.memory.recall.hits import Query
from helm.memory.words import remember
from helm.seats.local import Turn
from helm.store.events import Authority
from helm.store.log import read_log
from helm.wiring import open_store

SMALL_TALK = "What is the capital of France?"


@contextmanager
def awake(home, **settings):
    with closing(open_store(home)) as store:
        frontman = Frontman(store, Settings(**settings))
        with closing(frontman.voice):
            yield frontman


def turn(frontman, text, conversation=None, **fields):
    pieces = []
    request = Request(text, conversation_id(conversation), **fields)
    reply = frontman.turn(request, lambda piece: pieces.append(piece) or True)
    assert "".join(pieces) == reply.text
    assert reply.text.strip()
    return reply


@pytest.fixture(scope="module")
def frontman(models, tmp_path_factory):
    """Shared, so each test speaks of things of its own."""
    with awake(prepare_home(tmp_path_factory.mktemp("home"))) as frontman:
        yield frontman


def test_what_is_said_in_one_turn_is_answered_in_the_next_with_its_evidence(frontman):
    told = turn(frontman, "My dentist is Dr Okafor.")
    reply = turn(frontman, "Who is my dentist?")
    assert (told.route, reply.route) == ("act", "answer")
    assert "Okafor" in reply.text
    assert [(hit.text, hit.authority, hit.conversation) for hit in reply.evidence] == [
        ("My dentist is Dr Okafor.", "operator", told.conversation)
    ]


def test_what_is_said_is_at_once_recallable_by_meaning(frontman):
    for text in ("My passport expires in June.", "My puppy chewed the sofa.", "My rent went up."):
        turn(frontman, text)
    assert "puppy" in frontman.recall.search(Query("dog ruined furniture"))[0].text


def test_it_abstains_without_a_record_however_often_it_is_asked(frontman):
    replies = [turn(frontman, "What is my blood type?", "blood") for _ in range(3)]
    assert {(reply.route, reply.evidence) for reply in replies} == {("abstain", ())}


def test_a_record_about_someone_else_is_no_answer(frontman):
    turn(frontman, "My sister lives in Lisbon.")
    assert turn(frontman, "Where does my brother live?").route == "abstain"


def test_a_question_is_not_taken_for_a_fact(frontman):
    turn(frontman, "Is my locker number 4471?")
    assert turn(frontman, "What is my locker number?").route == "abstain"


def test_an_assistants_words_are_not_quoted_as_the_operators(frontman):
    turn(frontman, "The staging database runs on port 6543.", authority=Authority.ASSISTANT)
    reply = turn(frontman, "Which port does our staging database run on?")
    assert [hit.authority for hit in reply.evidence] == ["assistant"]
    assert "you said" not in reply.text


def test_it_chats_and_never_recalls_its_own_reply(frontman):
    reply = turn(frontman, SMALL_TALK)
    assert (reply.route, reply.evidence) == ("chat", ())
    assert (frontman.voice.state, frontman.voice.empty_turns) == ("ready", 0)  # so the words are the model's
    _, recorded = read_log(frontman.store, conversation=reply.conversation)
    assert recorded.id not in [hit.id for hit in frontman.recall.search(Query(reply.text))]


def test_a_reply_is_recorded_as_deriving_from_its_question_and_evidence(frontman):
    fact = remember(frontman.store, "My bicycle is a green Brompton.", Authority.OPERATOR)
    reply = turn(frontman, "What colour is my bicycle?")
    asked, answered = read_log(frontman.store, conversation=reply.conversation)
    assert (asked.authority, answered.authority, answered.text) == ("operator", "assistant", reply.text)
    assert {asked.id, fact.id} <= set(answered.parents)


def test_a_listener_can_stop_a_reply_and_what_was_said_is_kept(frontman):
    pieces = []
    reply = frontman.turn(Request("Write a long story about a fox.", conversation_id(None)), pieces.append)
    assert pieces == [reply.text]
    assert list(read_log(frontman.store, conversation=reply.conversation))[-1].text == reply.text


def test_an_empty_message_is_refused_and_not_recorded(frontman):
    head = frontman.store.head()
    with pytest.raises(BadInput):
        turn(frontman, " \n")
    assert frontman.store.head() == head


def test_a_message_too_dense_for_the_models_context_still_gets_a_reply(frontman):
    assert turn(frontman, "𓀀𓂀𓃰𓆣" * 400 + "\nWhat is a haiku?").route == "chat"


def test_the_model_reads_only_the_new_words_of_each_turn(frontman):
    countries = ["France", "Japan", "Italy", "Spain", "Egypt", "Peru", "Kenya", "Canada", "Norway", "Greece"]
    evaluated = []
    for country in countries:
        assert turn(frontman, f"What is the capital of {country}?", "capitals").route == "chat"
        evaluated.append(frontman.voice.model.last_evaluated)
    assert sorted(evaluated[1:])[-2] < 32, evaluated  # with no pause, one turn may find the window being cut back


@pytest.mark.parametrize("content", [None, b"GGUF but not really"], ids=["missing", "corrupt"])
def test_without_a_chat_model_it_still_records_quotes_and_says_why(models, home, tmp_path, content):
    path = tmp_path / "broken.gguf"
    if content:
        path.write_bytes(content)
    with awake(home, models=Models(chat=str(path)), operator=Operator(address="captain")) as frontman:
        assert "captain" in turn(frontman, "My dentist is Dr Okafor.").text
        assert "Okafor" in turn(frontman, "Who is my dentist?").text
        assert "broken.gguf" in turn(frontman, SMALL_TALK).text
        assert frontman.voice.state == "unavailable"
        assert "broken.gguf" in frontman.voice.detail


def test_an_edited_seed_is_used_after_a_restart(models, home):
    """A small model may ignore its seed, so the proof is that the model had already read it."""
    for character in ("Pirates speak of the sea. ", "Butlers speak of the silver. "):
        seed = (character * 8).strip()
        home.seed.write_text(seed)
        with awake(home) as frontman:
            turn(frontman, SMALL_TALK)
        list(frontman.voice.model.stream([Turn("system", seed), Turn("user", "Hello.")], 1))
        assert frontman.voice.model.last_evaluated < 16
