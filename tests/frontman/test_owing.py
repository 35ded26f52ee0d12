from datetime import UTC, datetime, timedelta

import pytest

from helm.frontman.owing import LONGEST, owing
from helm.home.paths import prepare_home
from helm.memory.banking import Banker
from helm.memory.promises.matters import Direction
from helm.memory.words import Message, Source
from helm.store.events import Authority
from helm.wiring import open_store

MONDAY = datetime(2026, 3, 2, 12, tzinfo=UTC)
WEEK = [
    "My sister Carole lives in Leeds.",
    "My dentist is Dr Rao.",
    "I told Marta I'd send her the deck by Friday.",
    "I owe Carole £40.",
    "Promised Carol I'd return the ladder by 20 March.",
    "Ravi is meant to be getting me the quote by Thursday.",
    "Still waiting on Priya for the contract.",
    "Priya said she'd send me the photos.",
    "I told Jonas I'd send the invoice.",
    "I promised Lena the budget.",
    "Priya sent me the photos.",
    "Sent Jonas the invoice.",
    "Lena doesn't need the budget any more.",
]
THINGS = ("deck", "£40", "ladder", "quote", "contract", "photos", "invoice", "budget")
MINE, THEIRS = "deck £40 ladder", "quote contract"


def tell(store, embedder, lines):
    with store.write() as tx:
        for n, line in enumerate(lines):
            tx.append(Message(line, Source("chat")), Authority.OPERATOR, said_at=MONDAY + timedelta(minutes=20 * n))
    banker = Banker(store, embedder)
    while banker.bank_next():
        pass


def ask(store, question, direction=Direction.OWES):
    return owing(store, question, direction, None, ", sir", MONDAY + timedelta(days=1))


@pytest.fixture(scope="module")
def week(tmp_path_factory, embedder):
    store = open_store(prepare_home(tmp_path_factory.mktemp("owing")))
    tell(store, embedder, WEEK)
    yield store
    store.close()


@pytest.mark.parametrize("guess", Direction)
@pytest.mark.parametrize(
    ("question", "things"),
    [
        ("What do I owe people?", MINE),
        ("who's waiting on me", MINE),
        ("Remind me what I've promised and not yet delivered.", MINE),
        ("What did I say I'd do for people this week that I haven't done?", MINE),
        ("What have I still got to send out to people?", MINE),
        ("Is there anything I'm supposed to be getting to anyone?", MINE),
        ("Which of my promises are still open at the moment?", MINE),
        ("Would you be so kind as to list the undertakings I have not yet fulfilled?", MINE),
        ("what do i still need to get back to ppl on", MINE),
        ("Who is expecting something from me?", MINE),
        ("What am I waiting on from other people?", THEIRS),
        ("What am I owed?", THEIRS),
        ("What have I promised the kids?", MINE),
        ("what have i yet to do for my regular customers", MINE),
        ("What am I waiting on from our vendors?", THEIRS),
        ("What have I undertaken to do for others that remains undone?", MINE),
        ("who owes me stuff", THEIRS),
        ("Who do I need to chase?", THEIRS),
        ("What have people promised me that hasn't turned up?", THEIRS),
        ("Who hasn't got back to me yet?", THEIRS),
        ("What am I still waiting for this week?", THEIRS),
        ("What do I owe, and what am I owed?", f"{MINE} {THEIRS}"),
        ("What's outstanding in both directions?", f"{MINE} {THEIRS}"),
        ("What do I owe my sister?", "£40"),
        ("how much do i owe carole", "£40"),
        ("What did I promise Carol?", "ladder"),
        ("What was I supposed to send Marta?", "deck"),
        ("What did Ravi say he'd do?", "quote"),
        ("What does Priya still owe me?", "contract"),
        ("Anything outstanding with Priya?", "contract"),
        ("who's getting me the quote?", "quote"),
        ("Who did I promise the deck to?", "deck"),
        ("When is Ravi's quote due?", "quote"),
        ("What do I owe by Friday?", "deck"),
        ("What do I owe Jonas?", ""),
        ("Does my dentist owe me anything?", ""),
    ],
)
def test_it_names_what_is_open_and_nothing_else(week, question, things, guess):
    answer = ask(week, question, guess)
    assert {thing for thing in THINGS if thing in answer.text} == set(things.split()), answer.text
    assert (answer.route, bool(answer.evidence)) == (("answer", True) if things else ("abstain", False))


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        (
            "Have I sent Marta the deck yet?",
            "Not that I have heard, sir. You have yet to send Marta the deck (due Friday",
        ),
        ("Did I send the invoice?", "Yes, sir."),
        ("did priya ever send the photos", "Yes, sir."),
        ("Has Priya sent the contract?", "Not that I have heard"),
        ("Have I paid my sister back?", "Not that I have heard"),
        ("Did I get Lena the budget?", "That was called off, sir."),
        ("Do I still owe Jonas the invoice?", "That is done, sir."),
        ("Am I still waiting on the photos?", "That is done, sir."),
        ("Does Marta owe me anything?", "I have no record of anything that Marta still owes you, sir."),
    ],
)
def test_whether_it_was_done(week, question, opening):
    assert ask(week, question).text.startswith(opening)


@pytest.mark.parametrize(
    "question",
    [
        "What do I owe Zebedee?",
        "what does my brother owe me",
        "what do i owe zebedee",
        "Who's getting me the tiles?",
        "Did I send Marta the invoice?",
        "Have I sent Marta the spreadsheet?",
        "Did I pay?",
    ],
)
def test_what_the_promises_do_not_hold_is_left_to_recall(week, question):
    assert ask(week, question) is None


def test_a_long_list_is_cut_and_the_rest_counted(store, embedder):
    tell(store, embedder, [f"I told Marta I'd send her the signed drawings of plot {n} by Friday." for n in range(15)])
    answer = ask(store, "What do I owe?")
    shown = answer.text.count("plot")
    assert len(answer.text) < LONGEST
    assert answer.text.endswith(f"has {15 - shown} more.")
    assert len(answer.evidence) == len(answer.sources) == shown >= 6
