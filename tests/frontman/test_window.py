from itertools import pairwise

import pytest

from helm.errors import HelmError
from helm.frontman.conversations import Conversations
from helm.frontman.replies import Request
from helm.frontman.seed import read_seed, seed_turns
from helm.frontman.window import WIDEST, Windows
from helm.memory.words import Message, Source
from helm.seats.catalogue import chat_model_path
from helm.seats.local import LocalModel
from helm.store.events import Authority, Erased

SEED = "You are Helm."


@pytest.fixture(scope="module")
def count(models):
    return LocalModel(chat_model_path(models.chat)).count_tokens


@pytest.fixture
def windows(store, count):
    return Windows(Conversations(store), SEED, count)


def exchange(store, text, conversation="c", project=None, by=Authority.OPERATOR):
    where = {"conversation": conversation, "project": project}
    with store.write() as tx:
        said = tx.append(Message(text, Source("chat")), by, **where)
        tx.append(Message("Very good.", Source("chat"), route="chat"), Authority.ASSISTANT, **where)
    return said


def prompt(windows, store, project=None):
    return windows.prompt(Request("", "c", project=project), store.head().seq + 1).turns


def test_each_prompt_extends_the_last_until_the_bounded_window_is_cut_back(store, windows, count):
    prompts = []
    for n in range(60):
        exchange(store, f"This is remark number {n}.")
        prompts.append(prompt(windows, store))
        assert prompts[-1][0].content == SEED
        assert prompts[-1][-2].content == f"This is remark number {n}."
    cuts = sum(after[: len(before)] != before for before, after in pairwise(prompts))
    assert 1 <= cuts <= 8
    assert max(map(count, prompts)) <= count(prompts[0]) + WIDEST


def test_the_model_is_shown_no_abstention_or_citation_to_imitate(store, windows):
    with store.write() as tx:
        for asked, route, reply in (
            ("Who is my vet?", "answer", "Ines, sir. On 1 Mar 2026, you said: “My vet is Ines.”"),
            ("Who is my tailor?", "abstain", "I have no record of that, sir."),
        ):
            tx.append(Message(asked, Source("chat")), Authority.OPERATOR, conversation="c")
            tx.append(Message(reply, Source("chat"), route=route), Authority.ASSISTANT, conversation="c")
    assert [turn.content for turn in prompt(windows, store)[1:]] == ["Who is my vet?", "Ines, sir."]


def test_a_huge_message_does_not_fill_the_window(store, windows, count):
    exchange(store, "word " * 30_000)
    assert count(prompt(windows, store)) < 2 * WIDEST


def test_a_conversation_carries_on_after_a_restart(store, windows, count):
    exchange(store, "Call the boat Petrel.")
    assert prompt(Windows(Conversations(store), SEED, count), store) == prompt(windows, store)
    assert "Petrel" in str(prompt(windows, store))


def test_a_prompt_holds_nothing_from_another_conversation_or_project(store, windows):
    exchange(store, "Another conversation.", conversation="d", project="atlas")
    exchange(store, "Another project.", project="borealis")
    exchange(store, "Another scope altogether.")
    exchange(store, "Ours.", project="atlas")
    shown = str(prompt(windows, store, "atlas"))
    assert ("Ours." in shown, "Another" in shown) == (True, False)


def test_a_scoped_caller_in_the_same_conversation_does_not_cut_the_operators_window(store, windows):
    exchange(store, "Call the boat Petrel.")
    exchange(store, "Hello.", project="atlas", by=Authority.ASSISTANT)
    prompt(windows, store, "atlas")
    assert "Petrel" in str(prompt(windows, store))


def test_an_erased_message_leaves_the_prompt(store, windows):
    said = exchange(store, "Call the boat Petrel.")
    assert "Petrel" in str(prompt(windows, store))
    with store.write() as tx:
        tx.append(Erased((said.id,)), Authority.OPERATOR)
        tx.execute("DELETE FROM payloads WHERE seq = ?", said.seq)
    assert "Petrel" not in str(prompt(windows, store))


def test_the_seed_takes_the_address_and_keeps_other_braces(home):
    home.seed.write_text("Call me {address}, and write {json}.\n")
    assert read_seed(home, "captain") == "Call me captain, and write {json}."


@pytest.mark.parametrize(("content", "cause"), [(b"caf\xe9", "UTF-8"), (b"x" * 7000, "shorten")], ids=["latin", "long"])
def test_an_unusable_seed_says_what_to_do(home, content, cause):
    home.seed.write_bytes(content)
    with pytest.raises(HelmError, match=cause):
        read_seed(home, "sir")


def test_the_seeds_examples_become_turns_and_lose_an_address_that_is_not_wanted(home):
    home.seed.write_text("Be brief.\n\nUser: Hello.\nHelm: Good day, {address}.\n")
    turns = [(turn.role, turn.content) for turn in seed_turns(read_seed(home, ""))]
    assert turns == [("system", "Be brief."), ("user", "Hello."), ("assistant", "Good day.")]
