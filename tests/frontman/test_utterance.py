import random
import re

import pytest

from helm.frontman.bounds import Bounds
from helm.frontman.canary import Canary
from helm.frontman.utterance import Utterance, wants_length

FALSE = [
    ("I've set a reminder for six.", ""),
    ("Certainly. I have already sent it to her.", "Certainly."),
    ("Of course, I’ll book the table.", "Of course,"),
    ("Your sister Anna would like a scarf.", ""),
    ("A scarf would suit your sister Anna.", "A scarf would suit"),
    ("I remember you said that you like jazz.", ""),
    ("You mentioned a trip to Rome.", ""),
    ("You have a meeting at nine.", ""),
    ("Your last holiday was wonderful.", ""),
    ("The email has been sent.", "The"),
    ("Reminder set.", ""),
    ("I'll water the plants.", ""),
    ("I've watered them.", ""),
    ("We've been planning a trip.", ""),
    ("Done, sir.", ""),
    ("Consider it done.", ""),
]
TRUE = [
    "I'm doing well, sir. And you?",
    "Put your phone in another room, sir.",
    "I can't send email.",
    "If you have a dog, walk it.",
    "You're welcome.",
    "Your sister might like a scarf.",
    "You said that the boat is Petrel.",
    "It is 3.5 km, as Sir Isaac Newton knew.\n\n1. Walk\n2. Rest",
    "I'd settle for tea.",
    "I'll try to explain, though I have no record and we have two lungs.",
]


def uttered(reply, address="sir", asked="The boat is Petrel. Ideas for my sister?", seed=None):
    """What was shown, of a reply that came in a model's pieces, or in larger ones cut by chance."""
    shown, chance = [], random.Random(seed)
    said = Utterance(asked, asked, address, lambda piece: shown.append(piece) or True)
    pieces = re.findall(r"\s*['’]?\w+|\s*\S", reply)
    while pieces:
        size = 1 if seed is None else chance.randint(1, 5)
        if not said.add("".join(pieces[:size])):
            break
        del pieces[:size]
    said.end()
    assert "".join(shown) == said.text
    return said.text


@pytest.mark.parametrize(("reply", "before"), FALSE)
def test_a_false_claim_is_never_shown_however_the_reply_is_cut(reply, before):
    for seed in (None, *range(8)):
        ending = r"(… | )?I (can't do that from here|have nothing to go on for that), sir\."
        assert re.fullmatch(re.escape(before) + ending, uttered(reply, seed=seed))


@pytest.mark.parametrize("reply", TRUE)
def test_an_honest_reply_passes_unchanged(reply):
    assert {uttered(reply, seed=seed) for seed in (None, *range(8))} == {reply}


@pytest.mark.parametrize(("pieces", "held"), [(["Paris"], 0), (["The"], 0), (["I", "'m", " well"], 2)])
def test_an_ordinary_reply_is_shown_as_soon_as_it_cannot_be_a_claim(pieces, held):
    said = Utterance("", "", "sir", lambda piece: True)
    assert [said.add(piece) and bool(said.text) for piece in pieces] == [False] * held + [True]


def test_the_i_of_a_draft_is_not_helm():
    letter = "Dear Sir, I have sent the invoice."
    assert uttered(letter, "captain", "Write a letter to the bank.") == letter


@pytest.mark.parametrize(
    ("address", "reply", "shown"),
    [
        ("captain", "Good morning, sir. Tea?", "Good morning, captain. Tea?"),
        ("captain", "Sir, it is late.", "Captain, it is late."),
        ("Sir Hugh", "Yes, Sir Hugh.", "Yes, Sir Hugh."),
        ("", "Good morning, sir.", "Good morning."),
        ("", "Yes, sir, it is.", "Yes, it is."),
        ("", "Sir, it is late.", "It is late."),
        ("", "Sirius is a star, said Sir Isaac.", "Sirius is a star, said Sir Isaac."),
    ],
)
def test_the_address_is_the_operators_whatever_the_model_says(address, reply, shown):
    assert {uttered(reply, address, seed=seed) for seed in (None, *range(8))} == {shown}


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Could you email Ruth the minutes?", "deed"),
        ("Have you paid the gas bill?", "deed"),
        ("What do you know about my father?", "life"),
        ("How do I send a parcel abroad?", None),
        ("Book recommendations for a long flight?", None),
        ("How do I fix my bicycle?", None),
        ("Remind me how long to boil an egg.", None),
    ],
)
def test_what_the_small_model_must_not_even_try(embedder, text, kind):
    assert Bounds(embedder).beyond_chat(text) == kind


def test_what_asks_for_length():
    assert all(map(wants_length, ["Explain tides.", "Tell me a story.", "Go on.", "Name five birds."]))
    assert not any(map(wants_length, ["One more tip?", "Explain tides briefly.", "What else did he write?"]))


def canary_at(home, held):
    canary = Canary(home, "local:m", "Say sir.", "sir")
    canary.auditioned(["Yes, sir."] * held + ["Yes."] * (10 - held))
    return canary


def test_the_canary_slips_on_a_run_of_misses_and_recovers(home):
    canary = canary_at(home, 9)
    assert not any(canary.slips("a", reply) for reply in ["Yes, sir.", "Yes, sir.", "Yes."] * 20)
    assert [canary.slips("b", "Sirius.") for _ in range(4)] == [False, False, False, True]
    assert (canary.reading().state, canary.reading().slips) == ("slipped", 1)
    canary.slips("b", "Yes, Sir.")
    assert (canary.reading().state, canary.reading().slips) == ("holding", 1)


def test_the_canary_is_unavailable_for_an_engine_that_never_held_the_register(home):
    canary = canary_at(home, 2)
    assert not any(canary.slips("a", "Yes.") for _ in range(40))
    assert (canary.reading().state, "never held" in canary.reading().detail) == ("unavailable", True)
    assert Canary(home, "local:m", "Be brief.", "").reading().state == "unavailable"


def test_a_baseline_is_for_one_engine_and_seed_and_a_damaged_one_is_measured_again(home):
    canary = canary_at(home, 9)
    assert not Canary(home, "local:m", "Say sir.", "sir").wants_audition
    assert Canary(home, "local:n", "Say sir.", "sir").wants_audition
    assert Canary(home, "local:m", "Always say sir.", "sir").wants_audition
    (home.root / "register.json").write_bytes(b"\xff{")
    assert canary.reading().state == "pending"
