import re

import pytest

from helm.briefing.digest import compose_digest, latest_digest, mark_read, past_digests, present_digest
from helm.briefing.muting import mute, unmute
from helm.briefing.wording import HEIGHT, WIDTH, rendered, spoken
from helm.dream.records import PhaseFailed
from helm.home.settings import Settings
from helm.memory.beliefs.acts import ratify
from helm.memory.beliefs.records import Changed
from helm.memory.forgetting import Selection, forget, select
from helm.memory.promises.matters import State
from helm.memory.promises.owed import mark
from helm.orders import outbox, queue
from helm.orders.events import Filed
from helm.projects.identity import find_project
from helm.seats.spending import CallEnded, CallMade, close_call, open_call
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from tests.briefing.conftest import at

CONTRACT = "I promised Wren I'd send her the contract by Friday."
REFUND = "I told Osric I'd refund the double charge by Friday."


def compose(store, day, hour=7, morning=False):
    return compose_digest(store, Settings(), at(day, hour), morning=morning)


def needs(digest):
    return [re.search(r"(?:For|From) (\w+)|$", item.text)[1] for item in digest.needs.items]


def claimed(store, text):
    with store.write() as tx:
        queue.file_order(tx, Filed("external", text), Authority.OPERATOR)
    return queue.claim_next(store, "agent", external=True)


def test_a_quiet_day_is_one_line(store, tell):
    assert rendered(compose(store, 0)) == "Mon 2 Mar 2026: nothing needs you."
    tell("The kettle in the office is green.")
    assert rendered(compose(store, 1)) == "Tue 3 Mar 2026: nothing needs you; banked 1 message."


def test_deadlines_choose_and_not_recency(store, tell):
    tell(
        "I promised Wren I'd send her the contract by Thursday.",
        CONTRACT.replace("Wren", "Ada").replace("contract", "map"),
    )
    tell("I promised Tamsin I'd return her ladder by Saturday.", day=1)
    tell("I promised Osric I'd write the foreword by 30 June.", "I promised Bo I'd fix his fence by Sunday.", day=2)
    digest = compose(store, 3)
    assert (needs(digest), digest.needs.more) == (["Wren", "Ada", "Tamsin"], 1)
    first = digest.needs.items[0]
    assert first.why.startswith("Due today.")
    assert f"`helm owed done {first.id[:10]}`" in rendered(digest)
    assert "contract" in spoken(digest)
    assert "helm" not in spoken(digest)


def test_a_date_that_was_mentioned_is_raised_as_it_comes(store, tell):
    tell("The boiler inspection is on 12 March.")
    assert not compose(store, 2).needs.items
    [item] = compose(store, 9).needs.items
    assert (item.kind, item.why) == ("date", "That is tomorrow. You said so on Mon 2 Mar.")


def test_only_a_ratified_belief_changes_the_order(store, tell, propose):
    tell(CONTRACT.replace("Friday", "Thursday"), REFUND)
    belief = propose("You put customer refunds and billing problems ahead of everything else.")
    assert needs(compose(store, 2)) == ["Wren", "Osric"]
    ratify(store, belief)
    digest = compose(store, 2)
    assert needs(digest) == ["Osric", "Wren"]
    assert "customer refunds" in digest.needs.items[0].why


def test_what_the_operator_has_read_and_let_be_rests_for_a_week(store, tell):
    tell("I promised Wren I'd send her the contract.")
    mark_read(store, first := compose(store, 4), "cli")
    assert [needs(first), needs(compose(store, 5)), needs(compose(store, 11))] == [["Wren"], [], ["Wren"]]


def test_a_full_day_has_everything_on_one_screen(store, tell, propose, dispute):
    long = "the annotated and much revised second draft of the harbour survey with all of its appendices and maps"
    tell(*(f"I promised {who} I'd send {long} by Tuesday." for who in ("Wren", "Ada", "Osric", "Bo")))
    tell("We decided to use SQLite because it needs no server.", "We decided to ship on Mondays.")
    dispute("Maud has never been to Spain.", "Maud loved her three years in Madrid.")
    propose("You prefer metric units.")
    ratify(store, faded := propose("You work late on Sundays."))
    done, broken = claimed(store, "Count the crates."), claimed(store, "Paint the shed.")
    queue.accept_result(store, done.order, "There are 412.", Authority.EXTERNAL, done.fence)
    queue.set_back(store, broken, "It rained.", None)
    with store.write() as tx:
        tx.append(Changed(faded, "retired", why="Unsupported for months."), Authority.INFERRED)
        tx.append(PhaseFailed("beliefs", "The model is missing."), Authority.HARNESS)
        close_call(tx, open_call(tx, CallMade("thinker", "paid", (), 1), None, 2), CallEnded(cost=0.25))
    text = rendered(compose(store, 1))
    for expected in ("Maud", "metric", "Sundays", "412", "It rained", "model is missing", "$0.25", "SQLite"):
        assert expected in text
    assert len(text.splitlines()) <= HEIGHT
    assert max(map(len, text.splitlines())) <= WIDTH


def test_repeating_it_adds_nothing_and_loses_nothing(store, tell, propose):
    propose("You prefer metric units.")
    first = compose(store, 1)
    mark_read(store, first, "cli")
    head = store.head()
    assert all(compose(store, day, 9) == first for day in range(1, 31))
    assert store.head() == head
    tell("The kettle in the office is green.")
    assert compose(store, 1, 12).found == first.found


def test_an_unread_digest_gives_way_to_one_that_holds_its_news(store, propose):
    propose("You prefer metric units.")
    compose(store, 1, morning=True)
    compose(store, 2, morning=True)
    [post] = outbox.waiting(store)
    assert ("3 Mar" not in post.text, "metric" in post.text) == (True, True)
    outbox.confirm(store, [post.id], "chat")
    assert (
        rendered(compose(store, 3, morning=True))
        == "Thu 5 Mar 2026: nothing needs you; 1 question to rule on: `helm review`."
    )
    assert [digest.at for digest in past_digests(store)] == [at(1), at(2), at(3)]
    assert latest_digest(store, on=at(2).date()).found.items


def test_a_waiting_order_needs_the_operator_and_a_kept_promise_is_finished(store, tell):
    tell(CONTRACT)
    mark(store, compose(store, 3).needs.items[0].id, State.DONE)
    queue.ask_operator(store, claimed(store, "Book the hall."), "when", "Which evening?")
    digest = compose(store, 3)
    assert [(item.kind, "Which evening?" in item.why) for item in digest.needs.items] == [("order", True)]
    assert "contract" in digest.finished.items[0].text


def test_records_that_could_not_be_read_are_news_once(store):
    with store.write() as tx:
        tx.execute("INSERT INTO watermarks VALUES ('a', NULL, 0, 0, x'', NULL, x'', x'', NULL)")
        tx.execute("INSERT INTO parked VALUES ('a', '1', 'not JSON')")
    mark_read(store, first := compose(store, 1, morning=True), "cli")
    assert "1 record could not be read" in rendered(first)
    assert not compose(store, 2, morning=True).items


def test_a_project_sees_only_its_own(store, tell, propose):
    tell(CONTRACT, project="harbour")
    tell(REFUND, project="shop")
    propose("You prefer metric units.")
    compose(store, 3)
    harbour = find_project(store, "harbour")
    for digest in latest_digest(store, harbour), present_digest(store, at(3), harbour):
        assert needs(digest) == ["Wren"]
        assert not re.search("Osric|shop|metric", repr(digest))


@pytest.mark.parametrize("word", ["Wren", "Madrid", "SQLite"])
def test_forgetting_a_source_erases_the_digest_and_its_post(store, tell, dispute, word):
    told = [
        *tell(CONTRACT, "We decided to use SQLite."),
        *dispute("Maud has never been to Spain.", "Maud loved her three years in Madrid."),
    ]
    assert word in rendered(compose(store, 3, morning=True))
    forget(store, select(store, Selection([message.id for message in told if word in message.payload.text])))
    assert (latest_digest(store), outbox.waiting(store)) == (None, [])
    assert not store.rows("SELECT 1 FROM payloads WHERE instr(body, ?) UNION SELECT 1 FROM raised", word)


def test_a_digest_is_never_banked_or_recalled(store, tell):
    tell(CONTRACT)
    counts = "SELECT count(*) FROM statements UNION ALL SELECT count(*) FROM passages"
    before = store.column(counts)
    compose(store, 3, morning=True)
    tell()
    assert store.column(counts) == before


def test_muting_keeps_a_thing_out_and_outlasts_a_rebuild(store, tell):
    tell(CONTRACT.replace("Friday", "Thursday"), REFUND)
    compose(store, 3)
    assert "Wren" in mute(store).text
    rebuild(store)
    assert needs(compose(store, 3)) == ["Osric"]
    unmute(store)
    assert needs(compose(store, 3)) == ["Wren", "Osric"]
