"""The Review pages."""

import html
import re

import pytest

from helm.briefing.approvals import approvals, lines_of
from helm.briefing.review import queue, rule
from helm.orders import queue as orders
from helm.orders.events import OPEN, Filed, StepDone
from helm.orders.records import events_of, filing, list_orders, status_of
from helm.orders.run import is_yes
from helm.store.events import Authority
from tests.briefing.conftest import dispute, propose, tell  # noqa: F401
from tests.briefing.test_review import doubt
from tests.conftest import Helm
from tests.interfaces.web.visitor import visiting

DIFF = "May it write this?\n\n--- a.py\n+++ a.py\n@@ -1,2 +1,2 @@\n keep\n--- old\n+<b>new</b>\u202e"


@pytest.fixture(scope="module")
def visitor(models, tmp_path_factory):
    with visiting(tmp_path_factory.mktemp("review")) as visitor:
        assert "Nothing awaits review" in visitor.reads("review")
        assert "No belief is ratified" in visitor.reads("review/beliefs")
        yield visitor


@pytest.fixture
def store(visitor):
    yield visitor.store
    for question in queue(visitor.store):
        rule(visitor.store, question.id, question.rulings[-1])
    for order in list_orders(visitor.store, OPEN):
        orders.cancel(visitor.store, filing(visitor.store, order.id))


def ask(store, step, question, order=None):
    if order is None:
        with store.write() as tx:
            order = orders.file_order(tx, Filed("task", "Tidy a.py"), Authority.OPERATOR)
    claim = orders.claim_next(store, "test", external=False)
    orders.ask_operator(store, claim, step, f"{question}\n\nReply yes to allow it, or say why not.")
    return order


def keys(page):
    return "".join(re.findall(r'data-key="(\w)"', page.partition("<main")[2].partition("</main>")[0]))


def skip(visitor, page):
    return visitor.page(html.unescape(re.search(r'href="([^"]*)" data-key="s"', page)[1]))


def test_only_the_first_question_takes_keys_and_skipping_goes_round(visitor, store, propose, dispute):  # noqa: F811
    said = dispute("Maud has never been to Spain.", "Maud loved her three years in Madrid.")
    propose("You prefer <i>metric</i> units.")
    ask(store, "1 approval a", DIFF)
    page, seen = visitor.page("review"), []
    assert "<i>" not in page
    assert all(f"source/{message.id}#shown" in page for message in said)
    for _ in range(7):
        seen.append(keys(page))
        page = skip(visitor, page)
    assert seen == ["ynes", "rxes", "12bs"] * 2 + ["ynes"]


def test_every_ruling_can_be_undone(visitor, store, propose, dispute):  # noqa: F811
    dispute("Ivo has never owned a car.", "Ivo drives his own Volvo to work.")
    propose("You prefer short answers.")
    doubt(store, "Perhaps the blue one.")
    before = visitor.page("review")
    assert len(queue(store)) == 3
    for question in queue(store):
        for ruling in question.rulings:
            ruled = visitor.post(f"review/{question.id}", ruling=ruling, text="Mine." if ruling == "edit" else None)
            assert question.id not in visitor.page("review")
            visitor.post(ruled["undo"]["action"])
            assert visitor.page("review") == before


def test_a_ratified_belief_is_listed_and_a_ruling_that_changes_nothing_offers_no_undo(visitor, store, propose):  # noqa: F811
    belief = propose("You prefer mornings.")
    visitor.post(f"review/{belief}", ruling="edit", text="I work best early.")
    assert "I work best early." in visitor.reads("review/beliefs")
    visitor.post(f"review/{belief}", 400, ruling="ratify")
    visitor.post(f"review/{belief}", ruling="reject")
    assert "I work best early." not in visitor.reads("review/beliefs")


def test_a_diff_is_coloured_text_with_nothing_hidden(visitor, store):
    ask(store, "1 approval a", DIFF)
    parts = [part for part, _ in lines_of(approvals(store)[0])]
    assert parts == ["prose", "prose", "file", "file", "hunk", "context", "removed", "added"]
    assert '<span class="added">+&lt;b&gt;new&lt;/b&gt;&lt;U+202E&gt;</span>' in visitor.page("review")
    helm = Helm(store.home)
    assert "+<b>new</b><U+202E>" in helm("review").stdout
    assert [question["kind"] for question in helm.json("review")] == ["approval"]


def test_an_answer_applies_only_to_the_question_that_was_shown(visitor, store):
    order = ask(store, "1 approval a", DIFF)
    [first] = approvals(store)
    assert visitor.post(f"review/approvals/{first.id}", ruling="yes")["undo"] is None
    ask(store, "2 approval b", "May it run `make clean`?", order)
    visitor.post(f"review/approvals/{first.id}", 409, ruling="yes")
    visitor.post(f"review/approvals/{order.id}", 409, ruling="yes")
    assert status_of(store, order.id)[0] == "waiting"
    visitor.post(f"review/approvals/{approvals(store)[0].id}", ruling="no", text="yes")
    replies = [event.payload.value for event in events_of(store, order.id, StepDone)]
    assert ([is_yes(reply) for reply in replies], status_of(store, order.id)[0]) == ([True, False], "queued")


def test_an_open_question_is_no_approval(store):
    ask(store, "cycle 1 halt reply 0", "In what direction should it go on?")
    assert approvals(store) == []
