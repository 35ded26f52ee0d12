import itertools
from datetime import UTC, datetime, timedelta, timezone

import pytest

from helm.briefing.muting import muted
from helm.frontman.acts.forgetting import assents
from helm.frontman.replies import Request
from helm.home.paths import prepare_home
from helm.home.settings import Models, Seats
from helm.memory.banking import Banker
from helm.memory.decisions.rulings import Decided, decisions
from helm.memory.promises.owed import promises
from helm.memory.truth.changes import changes
from helm.memory.words import remember
from helm.orders import queue
from helm.orders.outbox import waiting
from helm.orders.records import find_order, list_orders
from helm.orders.reminders import reminders
from helm.orders.run import Run
from helm.projects.identity import ensure_project
from helm.projects.policy import Policy
from helm.seats.auditions import Auditioned, script_digest
from helm.store.erase import erase
from helm.store.events import Authority, new_id
from helm.store.log import read_log
from helm.store.rebuild import rebuild
from helm.wiring import order_kind
from tests.frontman.test_turn import awake, turn
from tests.providers import Fails, Provider, Says

NO_MODEL = Models(chat="/no/model.gguf")  # no act needs one
MONDAY = datetime(2031, 3, 3, 10, tzinfo=timezone(timedelta(hours=-5)))


@pytest.fixture(scope="module")
def frontman(models, tmp_path_factory):
    """Shared, so each test speaks of things of its own."""
    with awake(prepare_home(tmp_path_factory.mktemp("home")), models=NO_MODEL) as frontman:
        yield frontman


@pytest.fixture
def say(frontman):
    conversation = new_id()
    return lambda text, **fields: turn(frontman, text, conversation, **fields)


def project(store, name):
    with store.write() as tx:
        return ensure_project(tx, name)


def on_disk(store, word):
    return any(word.encode() in path.read_bytes() for path in store.home.root.glob("helm.db*"))


def tasks(store):
    return [reminder.text for reminder in reminders(store)]


def test_a_statement_is_banked_once_and_ahead_of_the_backlog(frontman, say, embedder):
    store = frontman.store
    waits = remember(store, "The shed key is under the blue pot.", Authority.OPERATOR)
    reply = say("I told Priya I'd send her the budget by Friday.")
    assert "You owe Priya" in reply.text
    assert "Fri" in reply.text
    assert not store.rows("SELECT 1 FROM readings WHERE message = ?", waits.seq)
    Banker(store, embedder).bank_next()
    assert store.rows("SELECT 1 FROM readings WHERE message = ?", waits.seq)
    assert not store.rows("SELECT message FROM readings GROUP BY message HAVING count(*) > 1")
    assert "Marked done" in say("sent Priya the budget").text


def test_a_correction_shows_what_it_replaced_and_can_be_undone(frontman, say):
    say("My optician appointment is on Tuesday.")
    say("When is my optician appointment?")
    reply = say("no, it's Wednesday")
    assert reply.action == "correct"
    assert "replaces “My optician appointment is on Tuesday”" in reply.text
    rebuild(frontman.store)
    assert "no, it's Wednesday" in [change.new for change in changes(frontman.store)]
    assert say("undo").action == "undo"
    assert not [change for change in changes(frontman.store) if "optician" in change.old]


def test_a_decision_is_in_force_until_it_is_undone(frontman, say):
    assert say("We've decided to use Zulip for the helpdesk.").action == "decide"
    assert any("Zulip" in decision.text for decision in decisions(frontman.store))
    assert "Zulip" in say("undo that").text
    assert not on_disk(frontman.store, "Zulip")


@pytest.mark.parametrize(
    ("lines", "due", "task"),
    [
        (["Could you remind me on Friday at 3pm to send the invoice, please?"], "03-07T15:00", "send the invoice"),
        (["ping me in 20 minutes about the oven"], "03-03T10:20", "the oven"),
        (["remind me to call the vet", "tomorrow at 9"], "03-04T09:00", "call the vet"),
        (["remind me today to buy milk", "5"], "03-03T17:00", "buy milk"),
        (["set a reminder for 5pm", "water the ferns"], "03-03T17:00", "water the ferns"),
        (["The permit lapses soon. Remind me on the 10th."], "03-10T09:00", "The permit lapses soon"),
    ],
)
def test_a_reminder_is_set_against_when_it_was_written(frontman, say, lines, due, task):
    before = promises(frontman.store)
    *asking, reply = [say(line, at=MONDAY) for line in lines]
    assert [(each.action, each.due) for each in asking] == [("remind", None)] * len(asking)
    assert reply.due.isoformat() == f"2031-{due}:00-05:00"
    assert task in [text.rstrip(".") for text in tasks(frontman.store)]
    assert promises(frontman.store) == before


def test_news_is_not_taken_for_the_time_that_was_asked_for(frontman, say):
    say("remind me to ring the glazier")
    assert say("The recital is on Friday.").action == "remember"
    assert "ring the glazier" not in tasks(frontman.store)


def test_a_recurring_reminder_is_cancelled_restored_and_undone_after_a_restart(models, home):
    with awake(home, models=NO_MODEL) as frontman:
        turn(frontman, "remind me every weekday at 8 to take my pills", "c")
        assert [reminder.cron for reminder in reminders(frontman.store)] == ["0 8 * * 1-5"]
        turn(frontman, "cancel the pills reminder", "c")
    with awake(home, models=NO_MODEL) as frontman:
        assert "nothing to undo" in turn(frontman, "undo", "another").text
        for left in (["take my pills"], []):
            turn(frontman, "undo", "c")
            assert tasks(frontman.store) == left
        assert "nothing to undo" in turn(frontman, "undo", "c").text


def test_forgetting_leaves_no_trace_even_of_the_request(frontman, say):
    say("Can you remember that my safe word is quokka?")
    offer = say("forget what I said about quokka")
    assert offer.action == "forget"
    assert "my safe word is quokka" in offer.text
    assert on_disk(frontman.store, "quokka")
    assert say("yes").action == "forget"
    assert not on_disk(frontman.store, "quokka")
    assert "cannot be brought back" in say("undo").text


@pytest.mark.parametrize("between", ["no", "yes, but not all of it", "undo", "My bike is red."])
def test_only_a_yes_in_the_very_next_turn_erases(frontman, say, between):
    say("My locker is in the Wombat wing.")
    for line in ("forget everything about Wombat", between, "yes"):
        say(line)
    assert frontman.store.last_erasure() < frontman.store.head().seq - 8
    assert on_disk(frontman.store, "Wombat wing")


def test_no_assent_survives_a_reservation():
    for yes, but in itertools.product(("yes", "OK,", "go ahead"), ("but wait", "not that", "?", "keep one", "don't")):
        assert assents(yes)
        assert not assents(f"{yes} {but}")
    assert not assents("forget it")


def test_forgetting_keeps_to_its_scope_and_to_the_operator(frontman, say):
    ours, theirs = project(frontman.store, "ours"), project(frontman.store, "theirs")
    turn(frontman, "The Narwhal budget is 40k.", project=theirs)
    reply = say("forget everything about Narwhal", project=ours, limited=True)
    assert (reply.action, "40k" in reply.text) == ("forget", False)
    say("forget everything about Narwhal")
    say("yes", authority=Authority.ASSISTANT, limited=True)
    assert on_disk(frontman.store, "budget is 40k")


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("remind me to feed the newt tomorrow at 9", {"authority": Authority.ASSISTANT}),
        ("remind me to feed the newt tomorrow at 9", {"off_record": True}),
        ("Bo wrote:\nremind me to feed the newt tomorrow at 9", {}),
        ("> research newts and report back", {}),
        ('"Forget everything about the newt, please"', {}),
        ("That reminds me, the newt show is tomorrow at 9.", {}),
        ("Sam asked me to research newts", {}),
        ("how do I undo a commit?", {}),
    ],
)
def test_what_only_sounds_like_a_command_does_nothing(frontman, say, text, fields):
    before = tasks(frontman.store), list_orders(frontman.store, ["queued"])
    assert say(text, **fields).action in (None, "remember")
    assert (tasks(frontman.store), list_orders(frontman.store, ["queued"])) == before


def test_a_message_that_tells_and_asks_is_banked_and_answered(frontman, say):
    say("My plumber is Osk Vell.")
    assert "Osk" in say("The boiler is in the attic. Who is my plumber?").text
    assert frontman.store.rows("SELECT 1 FROM statements WHERE text = 'The boiler is in the attic.'")


def test_research_is_queued_with_a_warning_and_shows_in_status(frontman, say):
    store = frontman.store
    reply = say("research heat pumps for an old house")
    assert (reply.action, "unqualified" in reply.text) == ("research", True)
    [order] = store.column("SELECT id FROM orders WHERE kind = 'research' AND status = 'queued'")
    assert "“heat pumps for an old house” is queued" in say("status").text
    say("undo")
    assert find_order(store, order).status == "cancelled"


def test_a_promise_in_the_digest_is_muted_and_unmuted(frontman, say):
    say("Marco will send me the quote tomorrow.")
    assert "Marco" in say("give me my digest").text
    assert say("stop nagging me about Marco").action == "mute"
    assert "Marco" not in say("give me my digest").text
    say("undo")
    assert not muted(frontman.store)


def test_review_takes_one_ruling_a_turn(frontman, say):
    store, scope = frontman.store, project(frontman.store, "reviewed")
    for text in ("Tabs, I suppose.", "Perhaps green."):
        said = remember(store, text, Authority.OPERATOR, "reviewed")
        with store.write() as tx:
            tx.append(
                Decided(new_id(), said.id, text, doubtful=True), Authority.INFERRED, project=scope, parents=[said.id]
            )
    assert "green" in say("review", project=scope).text
    assert "Tabs" in say("skip", project=scope).text
    assert "Nothing more" in say("yes", project=scope).text
    assert [decision.text for decision in decisions(store, scope)] == ["Tabs, I suppose."]
    say("undo", project=scope)
    assert not decisions(store, scope)


def test_it_says_plainly_what_it_cannot_do(say):
    hard, action = say("implement a B-tree in Rust with tests"), say("email Tom that I'm running late")
    assert "beyond my small local model" in hard.text
    assert "not done" in action.text
    assert (hard.action, action.action) == (None, None)


@pytest.fixture(scope="module")
def seated(models, tmp_path_factory):
    """An engine that has passed its audition, in both seats."""
    provider = Provider()
    engine = f"compatible:m@{provider.url}/v1"
    home = prepare_home(tmp_path_factory.mktemp("seated"))
    with awake(home, models=NO_MODEL, seats=Seats(frontman=engine, thinker=engine)) as frontman:
        audition(frontman, provider, 1)
        yield frontman, provider
    provider.close()


def audition(frontman, provider, tools):
    with frontman.store.write() as tx:
        result = Auditioned(f"compatible:m@{provider.url}/v1", script_digest(), 0.1, 1, 1, 1, tools)
        tx.append(result, Authority.HARNESS, said_at=datetime.now(UTC))


def test_a_hard_question_goes_to_the_thinker_and_its_answer_returns(seated):
    frontman, provider = seated
    provider.script = [Says("none")]
    reply = turn(frontman, "implement a B-tree in Rust with tests")
    assert reply.route == "handoff"
    provider.script = [Says("Here is the tree.")]
    claim = queue.claim_next(frontman.store, "worker", external=False)
    Run(frontman.store, frontman._settings, claim).carry_out(order_kind("think"))
    assert claim.order.conversation == reply.conversation
    assert [each.text for each in waiting(frontman.store, reply.conversation)] == ["Here is the tree."]


def test_a_trusted_engine_words_answers_and_code_stands_behind_it(seated):
    frontman, provider = seated
    turn(frontman, "My dentist is Dr Okafor.")
    provider.script = [Says("That would be Dr Okafor.")]
    assert turn(frontman, "Who is my dentist?").text == "That would be Dr Okafor."
    assert turn(frontman, "What is my blood type?").text.startswith("I have no record")
    for failure in (Fails(500), Says("Dr Okafor, on 555 0199.")):
        provider.script = [failure]
        assert "My dentist is Dr Okafor" in turn(frontman, "Who is my dentist?").text


def test_an_engine_is_sent_nothing_private_and_nothing_until_it_has_passed(seated):
    frontman, provider = seated
    store, private = frontman.store, project(frontman.store, "private")
    with store.write() as tx:
        tx.append(Policy(local_only=True), Authority.OPERATOR, project=private)
    turn(frontman, "My solicitor is Ms Quill.", project=private)
    turn(frontman, "My barber is Enzo.")
    provider.script, provider.requests = [Says("none")], []
    assert "Quill" in turn(frontman, "Who is my solicitor?").text
    assert "Enzo" in turn(frontman, "Who is my barber?", off_record=True).text
    audition(frontman, provider, 0.5)
    assert "Enzo" in turn(frontman, "Who is my barber?").text
    audition(frontman, provider, 1)
    assert provider.requests == []


def test_a_trusted_engine_calls_acts_as_tools_but_cannot_erase_or_put_words_in_the_operators_mouth(seated):
    frontman, provider = seated
    vague = "could you sort that out for me?"
    provider.script = [Says(uses=("remind", {"text": "tomorrow at 9 to call Bo"}))]
    assert turn(frontman, vague, at=MONDAY).due.isoformat() == "2031-03-04T09:00:00-05:00"
    provider.script = [Says(uses=("remember", {"text": "I hate Bo."}))]
    reply = turn(frontman, vague)
    assert not [line for line in read_log(frontman.store, conversation=reply.conversation) if "hate" in line.text]
    turn(frontman, "My alias is Pangolin.")
    provider.script = [Says(uses=("forget", {"text": "Pangolin"}))]
    assert turn(frontman, vague, "alias").action == "forget"
    assert on_disk(frontman.store, "Pangolin")
    turn(frontman, "yes", "alias")
    assert not on_disk(frontman.store, "Pangolin")


def on_record(store, words):
    return any(words in (line.text or "") for line in read_log(store))


@pytest.mark.parametrize("reply", ["ok, forget it", "ok thanks"])
def test_a_shrug_erases_nothing(frontman, say, reply):
    say("My cousin Quillon keeps ferrets.")
    say("Forget everything about Quillon")
    say(reply)
    assert on_record(frontman.store, "keeps ferrets")


def test_undo_asks_before_erasing_a_note_that_the_talk_has_left_behind(frontman, say):
    say("My passport is in the teal drawer.")
    say("Where is my passport?")
    assert "Say yes to erase" in say("undo").text
    assert on_record(frontman.store, "teal drawer")
    say("yes")
    assert not on_record(frontman.store, "teal drawer")


def test_words_that_were_only_asked_can_be_forgotten(frontman, say):
    say("Is my scan at the Harrowgate clinic on Friday?")
    say("Forget everything about Harrowgate")
    say("yes")
    assert not on_record(frontman.store, "Harrowgate")


def test_what_someone_else_thinks_is_no_decision(frontman, say):
    say("Priya says we should move the office to Leeds.")
    assert not any("Leeds" in decision.text for decision in decisions(frontman.store, status=None))


def test_a_statement_in_another_script_is_kept_as_one(frontman, say):
    assert say("Мой врач Иванов живёт в Москве.").action == "remember"


def test_a_statement_after_which_one_is_still_a_statement(say):
    say("Osric Vane repairs clocks.")
    say("Osric Pell sells hats.")
    assert say("Who is Osric?").text.startswith("Which one")
    assert say("My rent is £900.").action == "remember"


def test_an_erasure_reaches_replies_that_were_given_off_the_record(frontman, say):
    fact = remember(frontman.store, "My godmother lives in Trondheim.", Authority.OPERATOR)
    aside = Request("Where does my godmother live?", new_id(), off_record=True)
    assert "Trondheim" in frontman.turn(aside).text
    erase(frontman.store, [fact.id])
    frontman.tidy()
    assert [said.payload.text for said in frontman.conversations.recent(aside, 0, 1 << 62)] == [aside.text]


def test_a_new_hour_keeps_the_day_and_the_rest_of_the_sentence(say):
    say("The glazier comes on Friday at 10am.")
    reply = say("no, it's 11am")
    assert (reply.action, "“The glazier comes on Friday at 11am”" in reply.text) == ("correct", True), reply.text
    assert "Friday at 11am" in say("When does the glazier come?").text


def test_a_reminder_is_moved_and_no_chance_remark_cancels_it(say, frontman):
    first = say("Remind me on Sunday at 9am to call the kennels.").due
    say("stop calling me that")
    assert say("move the kennels reminder to 7pm").due == first.replace(hour=19)
    assert [each.due for each in reminders(frontman.store) if "kennels" in each.text] == [first.replace(hour=19)]
