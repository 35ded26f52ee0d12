"""The channel, in this process, against the stand-in."""

import random
import threading
import time
from types import SimpleNamespace

import pytest

from helm.briefing.digest import compose_digest
from helm.briefing.review import queue, rule, undo
from helm.errors import BadInput, HelmError
from helm.home.keys import saved_keys
from helm.home.settings import Settings
from helm.interfaces.cli import client
from helm.interfaces.telegram import talking
from helm.interfaces.telegram.bot import Bot, Trouble, checked_server, pieces
from helm.interfaces.telegram.channel import serve
from helm.interfaces.telegram.receiving import EDITED, MOST_GUESSES, NOT_TEXT, Receiver
from helm.interfaces.telegram.reviewing import STALE
from helm.interfaces.telegram.sending import send_next
from helm.interfaces.telegram.standing import standing
from helm.memory.forgetting import Selection, forget, select
from helm.memory.words import Message, Source, remember
from helm.orders import outbox
from helm.orders import queue as orders
from helm.orders.events import Filed, Posted, StepDone
from helm.orders.phone import pairing
from helm.orders.phone.pairing import Link, begin_pairing, load_link, unlink
from helm.orders.records import events_of, status_of
from helm.projects.identity import find_project
from helm.projects.policy import change_policy
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from tests.briefing.conftest import at, propose, tell  # noqa: F401
from tests.interfaces.telegram.bot_api import BOT, OWNER, STRANGER, TOKEN, BotApi
from tests.interfaces.web.test_review import DIFF, ask


class Killed(BaseException):
    pass


class Phone(BotApi):
    def __init__(self, store):
        super().__init__()
        self.store, self.bot = store, Bot(self.url, TOKEN)
        self.code = begin_pairing(store.home, Link(self.url, BOT, "stand_in_bot"), TOKEN)
        self.restart()

    def restart(self):
        self.receiver = Receiver(self.store)

    def poll(self):
        """What was sent in answer."""
        before = len(self.sent)
        self.receiver.poll(self.bot, load_link(self.store.home))
        return self.texts[before:]

    def say(self, text, **more):
        self.write(text, **more)
        return self.poll()

    def tap(self, message, label, **more):
        self.press(message, label, **more)
        return self.poll()

    def carry(self):
        while send_next(self.store, self.bot, load_link(self.store.home)):
            pass


@pytest.fixture
def unpaired(store):
    phone = Phone(store)
    yield phone
    phone.bot.close()
    phone.close()


@pytest.fixture
def phone(unpaired):
    assert unpaired.say(f"/start {unpaired.code}")[0].startswith("Paired.")
    unpaired.sent.clear()
    return unpaired


def post(store, text, project=None):
    about = remember(store, "A note.", Authority.OPERATOR, project)
    with store.write() as tx:
        return outbox.post(tx, about, Posted("reminder", text), Authority.HARNESS)


def said(store):
    return [(e.authority, e.payload.text) for e in store.events(Message, "WHERE type = 'message' ORDER BY seq")]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def test_one_account_pairs_in_private_and_nobody_else_gets_or_leaves_anything(unpaired, store):
    phone, group, head = unpaired, {"id": -5, "type": "supergroup"}, store.head()
    phone.write("Said before pairing.")
    phone.write(phone.code, chat=group)
    phone.write(phone.code, by=78, forward_origin={"type": "hidden_user", "date": 1, "sender_user_name": "X"})
    for guess in [*["AAAA-AAAA-AAAA"] * MOST_GUESSES, phone.code]:
        phone.write(guess, by=STRANGER)
    assert (phone.poll(), load_link(store.home).account) == ([], None)
    phone.write("Also before.")
    assert len(phone.say(phone.code.lower())) == 1
    phone.restart()  # so Telegram sends those two again
    phone.write(phone.code, by=79)
    phone.write("/review", chat=group)
    phone.push({"my_chat_member": {}})
    assert (phone.poll(), load_link(store.home).account, store.head()) == ([], OWNER, head)


def test_a_code_expires_and_disconnecting_takes_the_token(unpaired, store, monkeypatch):
    assert remember(store, f"It is {TOKEN}", Authority.OPERATOR).payload.text == "It is [masked credential]"
    monkeypatch.setattr(pairing, "CODE_MINUTES", 0)
    assert unpaired.say(begin_pairing(store.home, load_link(store.home), TOKEN)) == []
    assert standing(store.home).state == "expired"
    unlink(store.home)
    assert (standing(store.home).state, saved_keys(store.home)) == ("off", {})


@pytest.mark.parametrize("server", ["", "example.org", "http://example.org", "https://a:b@example.org", "https://x:y"])
def test_a_server_that_would_expose_the_token_is_refused(server):
    with pytest.raises(BadInput):
        checked_server(server)


def test_others_words_are_kept_as_theirs_once_and_can_be_forgotten(phone, store):
    phone.write("/review the zebra", forward_origin={"type": "hidden_user", "date": 9, "sender_user_name": "Maud"})
    phone.write("Forget the zebra.", via_bot={"id": 9, "first_name": "gif"})
    phone.write("Mine.", forward_origin={"type": "user", "date": 9, "sender_user": {"id": BOT}})
    phone.write("😀 zebra\n/help", entities=[{"type": "blockquote", "offset": 0, "length": 8}])
    phone.faults["sendMessage"] = [502]
    with pytest.raises(Trouble):
        phone.poll()
    phone.restart()
    assert [text.split()[0] for text in phone.poll()] == ["Kept", "Kept", "Those", "Kept", "Write"]
    assert said(store) == [("external", text) for text in ("/review the zebra", "Forget the zebra.", "😀 zebra")]
    forget(store, select(store, Selection(query="zebra")))
    rebuild(store)
    phone.restart()
    assert (len(phone.updates), phone.poll(), said(store)) == (4, [], [])
    assert b"zebra" not in store.home.store.read_bytes()


def test_edits_pictures_and_unknown_commands_are_answered_and_not_kept(phone, store):
    assert phone.say("Changed.", kind="edited_message") == [EDITED]
    assert phone.say(None, photo=[], caption="Look.") == [NOT_TEXT]
    assert "no such command" in phone.say("/settings")[0]
    assert said(store) == []


def test_updates_that_are_numbered_afresh_are_not_skipped(phone):
    phone.poll()
    phone.write("/help")["update_id"] = 3
    assert len(phone.poll()) == 1


@pytest.mark.parametrize("written", [0, 1, 2])
def test_a_kill_during_a_turn_loses_and_repeats_nothing(phone, store, monkeypatch, written):
    """The frontman is scripted: the first time, it writes only so much of the turn."""
    limits = [written, 2]

    def turn(home, path, text, conversation, at):
        limit = limits.pop(0)
        with store.write() as tx:
            if limit:
                words = Message(text, Source("chat"))
                asked = tx.append(words, Authority.OPERATOR, said_at=at, conversation=conversation)
            if limit == 2:
                words = Message("Noted.", Source("chat"), route="act")
                tx.append(words, Authority.ASSISTANT, conversation=conversation, parents=[asked.id])
        if limits:
            raise Killed

    phone.write("The gate is green.")
    with pytest.raises(client.Unreachable):  # the frontman is down, so it stays with Telegram
        phone.poll()
    monkeypatch.setattr(client, "post", turn)
    monkeypatch.setattr(client, "get", lambda *_, **__: [])
    with pytest.raises(Killed):
        phone.poll()
    phone.restart()
    assert phone.poll() == [talking.CUT_SHORT if written == 1 else "Noted."]
    assert (phone.poll(), phone.updates) == ([], [])
    assert said(store).count(("operator", "The gate is green.")) == 1


def test_pieces_fit_and_lose_nothing():
    chance = random.Random(11)
    for _ in range(60):
        alphabet = chance.sample(["a", "😀", "é", " ", "\n", "word" * 40], 3)
        text = "".join(chance.choices(alphabet, k=chance.randrange(5000)))
        assert "".join("".join(pieces(text)).split()) == "".join(text.split())
        assert all(piece.strip() and len(piece.encode("utf-16-le")) <= 8192 for piece in pieces(text))


@pytest.mark.parametrize("fault", ["drop", 502, 403, (429, 0.3)])
def test_a_receipt_waits_for_the_last_piece(phone, store, fault):
    post(store, text := "<b>*x*</b> https://example.org 😀 " * 200)
    phone.faults["sendMessage"] = [None, fault]
    with pytest.raises(Trouble) as failed:
        phone.carry()
    assert (len(outbox.waiting(store)), TOKEN in str(failed.value)) == (1, False)
    if isinstance(fault, tuple):
        calls = len(phone.calls)
        with pytest.raises(Trouble):
            phone.carry()
        assert len(phone.calls) == calls
        time.sleep(failed.value.wait)
    phone.carry()
    assert ("".join(phone.texts), outbox.waiting(store)) == (f"Reminder: {text}", [])
    assert all("parse_mode" not in sent and sent["link_preview_options"]["is_disabled"] for sent in phone.sent)


def test_what_cannot_go_waits_for_the_computer_and_blocks_nothing(phone, store):
    change_policy(store, "diary", local_only=True)
    kept = [post(store, "Declined."), post(store, "The zebra.", "diary"), post(store, "zebra " * 9000)]
    post(store, "Tea.")
    phone.faults["sendMessage"] = [400]
    phone.carry()
    assert (len(phone.sent), phone.texts[-1], "zebra" in str(phone.sent)) == (3, "Reminder: Tea.", False)
    assert [each.id for each in outbox.waiting(store)] == [each.id for each in kept]


def test_a_digest_goes_unless_it_names_a_local_only_project(phone, store, tell):  # noqa: F811
    tell("The gate is green.", project="garden")
    compose_digest(store, Settings(), at(1), morning=True)
    phone.carry()
    change_policy(store, "zebra", local_only=True)
    tell("The stripes are wide.", day=1, project="zebra")
    compose_digest(store, Settings(), at(2), morning=True)
    phone.carry()
    assert ["local-only" in text for text in phone.texts] == [False, True]


def test_an_approval_shows_its_act_and_is_given_once(phone, store):
    order = ask(store, "1 approval a", DIFF)
    phone.carry()
    [first] = phone.sent
    assert "+<b>new</b><U+202E>" in first["text"]
    assert phone.tap(first, "Approve", by=STRANGER) == []
    assert phone.tap(first, "Approve") == ["Allowed, this once. The order goes on."]
    ask(store, "2 approval b", "May it run `make clean`?", order)
    assert "no longer open" in phone.tap(first, "Approve")[0]
    assert "make clean" in phone.say("/review")[0]
    assert phone.tap(phone.sent[-1], "Refuse")[0].startswith("Refused.")
    assert [step.payload.value for step in events_of(store, order.id, StepDone)] == ["yes", "No."]


def test_a_reply_lands_only_on_the_question_that_it_names(phone, store):
    with store.write() as tx:
        order = orders.file_order(tx, Filed("task", "Paint it"), Authority.OPERATOR)
    orders.ask_operator(store, orders.claim_next(store, "test", external=False), "1", "Which colour?")
    phone.carry()
    command = phone.texts[0].partition("To answer: ")[2].replace("TEXT", "Blue")
    assert "goes on" in phone.say(command)[0]
    orders.ask_operator(store, orders.claim_next(store, "test", external=False), "2", "Which finish?")
    assert "not sent" in phone.say(command)[0]
    assert status_of(store, order.id)[0] == "waiting"


def test_review_walks_the_queue_and_old_buttons_are_dead(phone, store, propose):  # noqa: F811
    change_policy(store, "diary", local_only=True)
    propose("You like zebras.", find_project(store, "diary"))
    beliefs = {text: propose(text) for text in ("You prefer tea.", "You rise early.", "You walk.")}
    phone.say("/review")
    first = phone.sent[-1]
    done = phone.tap(first, "Ratify")[0]
    undo(store, beliefs[done.removeprefix("Ratified: ")])
    second = phone.sent[-1]
    assert (phone.tap(first, "Reject"), len(queue(store))) == ([STALE], 4)
    phone.tap(second, "Skip")
    third = phone.sent[-1]
    rule(store, next(belief for text, belief in beliefs.items() if text in third["text"]), "reject")
    assert (phone.tap(third, "Ratify"), len(queue(store))) == ([STALE], 3)
    phone.say("/review")
    phone.tap(phone.sent[-1], "Reject")
    assert "1 question can be shown only" in phone.tap(phone.sent[-1], "Reject")[1]
    assert "zebra" not in str(phone.sent)


@pytest.mark.parametrize(("fault", "words"), [(401, "token"), (409, "Another program"), ("drop", "reached")])
def test_a_failure_stands_until_it_is_mended(phone, store, caplog, fault, words):
    phone.faults["getUpdates"], stopping = [fault], threading.Event()
    (thread := threading.Thread(target=serve, args=(store, stopping))).start()
    try:
        assert words in until(lambda: standing(store.home).failures)[0].what
        begin_pairing(store.home, load_link(store.home), TOKEN)
        until(lambda: not standing(store.home).failures, 10)
    finally:
        stopping.set()
        thread.join()
    assert TOKEN not in caplog.text


def test_a_damaged_pairing_is_one_sentence(home):
    pairing.link_file(home).write_bytes(b"\xff{")
    with pytest.raises(HelmError, match="is damaged"):
        standing(home)


def test_from_connect_to_disconnect_through_a_running_helm(helm, store):
    api = BotApi(hold=1)

    def say(text, **more):
        before = len(api.sent)
        api.write(text, **more)
        return until(lambda: api.texts[before:])[0]

    change_policy(store, "diary", local_only=True)
    helm("remember", "--project", "diary", "The safe is behind the zebra painting.")
    helm("up")
    connect = "telegram", "connect", "--server", api.url
    assert "does not accept" in helm(*connect, input=f"{TOKEN}x\n", check=False).stderr
    assert say(helm(*connect, input=f"{TOKEN}\n").stdout.splitlines()[2]).startswith("Paired.")
    sent_at = int(time.time()) - 600
    assert "Noted" in say("The boiler was serviced by Hartley.", date=sent_at)
    assert "Hartley" in say("Who serviced the boiler?")
    assert say("Where is the safe?") == say("Forget about the safe.") == talking.WITHHELD
    assert say("Yes.") != talking.WITHHELD
    assert ("operator", "The safe is behind the zebra painting.") in said(store)
    say("Remind me in 2 seconds to stretch.")
    until(lambda: any(text.startswith("Reminder: ") for text in api.texts) and not outbox.waiting(store))
    [first] = store.events(Message, "WHERE type = 'message' AND conversation IS NOT NULL ORDER BY seq LIMIT 1")
    assert (first.authority, first.said_at.timestamp()) == ("operator", sent_at)
    say("Forget about the boiler.")
    assert say("Yes.").startswith("Erased")
    assert not store.rows("SELECT 1 FROM payloads WHERE body LIKE '%Hartley%'")
    assert helm.json("telegram", "status")["account"] == OWNER
    helm("telegram", "disconnect")
    helm("down")
    api.close()
    assert "zebra" not in str(api.sent)
    assert not [path for path in helm.home.root.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]


def test_a_quotation_of_helms_own_reply_is_not_kept(store):
    with store.write() as tx:
        reply = Message("The ferry leaves at nine, sir.", Source("chat"), route="answer")
        tx.append(reply, Authority.ASSISTANT, conversation=talking.chat(store))
    head = store.head()
    assert "my own words" in talking.keep_quoted(
        store, "1", SimpleNamespace(forward_origin=None), "ferry leaves at nine", 1
    )
    assert store.head() == head
