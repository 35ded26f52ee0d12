import pytest

from helm.frontman.replies import Request
from helm.frontman.turn import Frontman
from helm.home.settings import Models, Settings
from helm.memory.indexing import Indexer
from helm.memory.promises.owed import promises


@pytest.fixture
def say(store, models):
    frontman = Frontman(store, Settings(models=Models(chat="/absent.gguf")))

    def say(text):
        reply = frontman.turn(Request(text, "c"))
        Indexer(store, models).drain()
        return reply

    yield say
    frontman.voice.close()


@pytest.mark.parametrize("report", ["Sent it", "Done", "Sent Nadia the invoice."])
def test_a_promise_made_in_the_chat_is_closed_there(store, say, report):
    say("I told Nadia I'd send the invoice by Monday.")
    assert len(promises(store)) == 1
    say(report)
    assert promises(store) == []


def test_what_is_owed_is_answered_in_the_direction_asked(say):
    say("Tom owes me £40.")
    assert say("What do I owe?").route == "abstain"
    say("need to get Lena the budget")
    mine, theirs = say("What do I owe Lena?"), say("who owes me")
    assert ("budget" in mine.text, "Tom" in mine.text, "£40" in theirs.text, len(theirs.evidence)) == (
        True,
        False,
        True,
        1,
    )


def test_a_person_and_the_decisions_are_answered_from_their_tables(say):
    say("My cousin Oriel keeps bees.")
    say("I've decided the launch is in May.")
    assert "keeps bees" in say("tell me about Oriel").text
    assert "launch is in May" in say("What have we decided?").text
