from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from helm.memory.banking import Banker
from helm.memory.promises.matters import State
from helm.memory.promises.owed import mark, promises
from helm.memory.words import Message, Source
from helm.projects.identity import ensure_project, find_project
from helm.store.erase import erase
from helm.store.events import Authority
from helm.store.rebuild import rebuild

MONDAY = datetime(2026, 3, 2, 9, tzinfo=ZoneInfo("UTC"))
DECK = "I told Marta I'd send her the deck by Friday."
QUOTE = "Ravi said he'd get me the quote by Thursday."
INVOICE = "I promised Jonas I'd send the invoice tomorrow."
PAUSE = "..."  # a new conversation


@pytest.fixture
def talk(store, embedder):
    """Each line a minute after the last. "Name> " gives it to someone else."""
    banker, count = Banker(store, embedder), iter(range(1000))

    def talk(*lines, day=0, project=None):
        events, conversation = [], f"c{next(count)}"
        with store.write() as tx:
            for line in lines:
                if line == PAUSE:
                    conversation = f"c{next(count)}"
                    continue
                speaker, _, text = line.rpartition("> ")
                authority = {"": Authority.OPERATOR, "AI": Authority.ASSISTANT}.get(speaker, Authority.PERSON)
                where = {"conversation": conversation, "project": project and ensure_project(tx, project)}
                at = MONDAY + timedelta(days=day, minutes=next(count))
                events.append(tx.append(Message(text, Source("chat"), speaker or None), authority, said_at=at, **where))
        while banker.bank_next():
            pass
        return events

    return talk


def standing(store):
    return sorted(f"{promise.direction} {promise.who}" for promise in promises(store))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([DECK, QUOTE], ["owed Ravi", "owes Marta"]),
        (["My surveyor in Hull, Ms Varga, agreed to send the report."], ["owed Ms Varga"]),
        (["Promised Ines, who runs the choir, that I'd print the programmes."], ["owes Ines"]),
        (["Tom rang and promised to send the keys."], ["owed Tom"]),
        (["Rang Tom and promised to send him the keys."], ["owes Tom"]),
        (["Their manager Olga has promised us a replacement."], ["owed Olga"]),
        (["Lent my old Makita drill to Tom. He said he'd bring it back.", PAUSE, "Tom returned the drill."], []),
        (["Hertz still has to return our deposit."], ["owed Hertz"]),
        (["Lent Tom my tent. He said he'd bring it back on Easter Monday."], ["owed Tom"]),
        (["Tom said he'd return my tent.", PAUSE, "Tom brought the tent back."], []),
        (["I'm due a £60 refund from Trainline."], ["owed Trainline"]),
        (["The deposit from Hertz should be back next week."], ["owed Hertz"]),
        (["Zalando is going to refund the boots."], ["owed Zalando"]),
        (["Zalando is going to refund the boots.", PAUSE, "The refund has gone through."], []),
        (["Zalando is going to refund the boots.", PAUSE, "The refund hasn't gone through."], ["owed Zalando"]),
        (["No refund is coming.", "The deposit is due on Friday.", "I'm not getting a refund."], []),
        (["I told Ms Oke I'd send back the consent form.", PAUSE, "Signed the consent form."], []),
        (["I told Marta I'd send her the contract.", PAUSE, "Signed the contract."], ["owes Marta"]),
        (["I promised Theo I'd take him bowling.", PAUSE, "Took Theo bowling."], []),
        (["Tom owes me £40 for the tickets."], ["owed Tom"]),
        (["Remind me that I owe Theo a bottle of wine."], ["owes Theo"]),
        ([DECK, PAUSE, "Marta found her copy so never mind the deck."], []),
        (["Still waiting on Priya for the contract."], ["owed Priya"]),
        (["Need to get Lena the budget by Thursday."], ["owes Lena"]),
        (["Had lunch with Noor.", "She said she'd send me the photos tonight."], ["owed Noor"]),
        (["Ravi> I'll send you the quote by Friday."], ["owed Ravi"]),
        (["Ravi> I'll send Marta the quote by Friday."], []),
        (["Ravi> Where is the plan?", "I'll send you the plan tomorrow."], ["owes Ravi"]),
        (["AI> I'll send Marta the deck by Friday."], []),
        (["Did I tell Marta I'd send the deck?", "I never said I'd pay Tom."], []),
        ([DECK, PAUSE, "I still owe Marta the deck."], ["owes Marta"]),
        ([DECK, "I also promised Marta I'd send the budget."], ["owes Marta", "owes Marta"]),
        ([DECK, INVOICE, QUOTE, PAUSE, "Sent Marta the deck."], ["owed Ravi", "owes Jonas"]),
        ([DECK, QUOTE, PAUSE, "Ravi's quote came in."], ["owes Marta"]),
        (["I owe Tom £40.", DECK, PAUSE, "Saw Tom at the gym.", "Paid him back."], ["owes Marta"]),
        ([DECK, QUOTE, PAUSE, "Sent it."], ["owed Ravi"]),
        ([DECK, INVOICE, PAUSE, "Sent it."], ["owes Jonas", "owes Marta"]),
        ([DECK, INVOICE, PAUSE, "AI> Is the deck for Marta out?", "Done."], ["owes Jonas"]),
        ([DECK, PAUSE, "Help me write a note to Olga.", "AI> Here it is.", "Sent it."], ["owes Marta"]),
        ([DECK, PAUSE, "Done."], ["owes Marta"]),
        ([DECK, "Haven't sent it.", "Will send it.", "AI> Done, sent Marta the deck."], ["owes Marta"]),
        ([DECK, "Sent Jonas the deck.", "Sent Marta the photos.", "Finished the deck."], ["owes Marta"]),
        ([DECK, PAUSE, "Marta doesn't need the deck any more."], []),
        ([DECK, PAUSE, "Marta doesn't need the deck until Monday."], ["owes Marta"]),
        (["Long call, in the course of which I undertook to send Olga the minutes."], ["owes Olga"]),
        (["sam says hes gonna bring me the keys"], ["owed sam"]),
        (["Still no sign of the forms Hamid promised."], ["owed Hamid"]),
        (["Lent Gary my drill, he's bringing it back Saturday.", PAUSE, "Got the drill back."], []),
        (["The script is supposed to send the report.", "Mick's going to Tenerife.", "I owe it all to luck."], []),
        (["Sam told Marta he'd send her the deck.", "Sam thinks I said I'd pay Tom."], []),
        (["I owe Marta the drawings of plot 1.", "I owe Marta the drawings of plot 2."], ["owes Marta", "owes Marta"]),
        ([DECK, QUOTE, PAUSE, "The deck is with Marta.", "Ravi came through with the quote."], []),
        ([DECK, QUOTE, PAUSE, "Marta has decided against the deck."], ["owed Ravi"]),
        ([QUOTE, "Sent Ravi a reminder about the quote.", "Sent Ravi the sizes for the quote."], ["owed Ravi"]),
        ([QUOTE, "Olga's quote has been cancelled.", "I checked the quote myself."], ["owed Ravi"]),
        ([DECK, "Marta doesn't need the deck today.", "The deck is with the designer."], ["owes Marta"]),
        ([DECK, "Marta cancelled lunch, so I worked on the deck."], ["owes Marta"]),
        ([DECK, "Marta doesn't want animations in the deck."], ["owes Marta"]),
        ([DECK, "Marta loved the outline of the deck."], ["owes Marta"]),
    ],
)
def test_what_stands_after_a_talk(store, talk, lines, expected):
    talk(*lines)
    assert standing(store) == expected


@pytest.mark.parametrize(
    "again", ["I told Marta I'd send the deck next Tuesday instead.", "Pushed the deck to next Tuesday."]
)
def test_a_new_date_moves_it_whichever_arrives_first(store, talk, again):
    talk(DECK, day=1)
    talk(again, day=2)
    talk("I promised Marta the deck by Wednesday.")
    [promise] = promises(store, now=MONDAY + timedelta(days=7))
    assert (f"{promise.due:%d %b}", promise.overdue, len(promise.quotes)) == ("10 Mar", False, 3)
    assert promises(store, now=MONDAY + timedelta(days=10))[0].overdue


@pytest.mark.parametrize(("day", "expected"), [(2, []), (-2, ["owes Marta"])])
def test_only_a_later_report_closes_it_though_it_arrived_first(store, talk, day, expected):
    talk("Sent Marta the deck.", day=day)
    talk(DECK)
    assert standing(store) == expected


def test_a_report_stays_in_its_project(store, talk):
    talk(DECK, project="pitch")
    talk("Sent Marta the deck.", project="garden")
    assert standing(store) == ["owes Marta"]
    assert promises(store, find_project(store, "garden")) == []
    talk("Sent Marta the deck.")
    assert standing(store) == []


def test_erasure_undoes_what_followed_from_the_words_and_a_rebuild_agrees(store, talk):
    first, _, sent = talk(DECK, "I still owe Marta the deck.", "Sent Marta the deck.")
    named, _ = talk("Had lunch with Noor.", "She said she'd send me the photos tonight.")
    assert store.column("SELECT state FROM commitment_states WHERE closed_by NOT NULL") == ["done", "done"]
    erase(store, [first.id, sent.id, named.id])
    left = promises(store, closed=True), store.rows("SELECT * FROM statement_dates")
    assert [(promise.who, promise.state, promise.due) for promise in left[0]] == [("Marta", "open", None)]
    assert not store.rows("SELECT 1 FROM payloads WHERE body LIKE '%Noor%' OR body LIKE '%Friday%'")
    rebuild(store)
    assert (promises(store, closed=True), store.rows("SELECT * FROM statement_dates")) == left


def test_the_operators_marks_outlive_a_newer_extractor(store, talk, monkeypatch):
    talk(DECK, QUOTE, INVOICE, "Sent Marta the deck.", "Sent Jonas the invoice.")
    ids = {promise.who: promise.id for promise in promises(store, closed=True)}
    mark(store, ids["Marta"], State.OPEN)
    mark(store, ids["Ravi"], State.DROPPED)
    before, dates = promises(store, closed=True), store.rows("SELECT * FROM statement_dates")
    monkeypatch.setattr("helm.memory.banking.UNREAD", "WHERE seq > ? AND type = 'message'")
    with store.write() as tx:
        tx.move_cursor("banked", 0)
    talk()
    assert store.value("SELECT count(*) FROM promise_mention_rows") == 6
    assert (promises(store, closed=True), store.rows("SELECT * FROM statement_dates")) == (before, dates)
    assert standing(store) == ["owes Marta"]


def test_statements_are_dated_from_when_people_said_them(store, talk):
    talk(DECK, "AI> The migration will run on Friday.")
    friday = MONDAY.replace(day=6, hour=0).astimezone(None).date()
    [(start, stop, phrase)] = store.rows("SELECT start, stop, phrase FROM statement_dates")
    assert (stop - start, phrase) == (86400, "Friday")
    assert abs(datetime.fromtimestamp(start).astimezone().date() - friday).days <= 1


def test_the_command_lists_closes_and_reopens(talk, helm):
    talk(DECK, QUOTE)
    shown = helm("owed").stdout
    assert all(words in shown for words in ("You owe:", "You are owed:", "due Fri 6 Mar 2026", "OVERDUE", DECK))
    quote, deck = (promise["id"][:8] for promise in helm.json("owed"))
    helm("owed", "done", deck)
    helm("owed", "drop", quote)
    assert [promise["state"] for promise in helm.json("owed", "--all")] == ["dropped", "done"]
    helm("owed", "reopen", deck)
    assert [promise["who"] for promise in helm.json("owed")] == ["Marta"]
    assert "no promise" in helm.fails("owed", "done", "zzzz")
