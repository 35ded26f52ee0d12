"""The Memory pages."""

import html
import re

import pytest

from helm.memory.decisions.acts import decide
from helm.memory.decisions.rulings import find_decision
from helm.memory.entities.cards import card_of, latest_statements, the_entity
from helm.memory.promises.owed import promises
from helm.memory.words import Message, Source
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from helm.tetraform.results import Recorded
from tests.briefing.conftest import dispute, tell  # noqa: F401
from tests.interfaces.web.visitor import visiting

# ruff: noqa: F811


@pytest.fixture(scope="module")
def visitor(models, tmp_path_factory):
    with visiting(tmp_path_factory.mktemp("memory")) as visitor:
        for page in ("memory", "memory/decisions", "memory/people", "memory/promises"):
            assert 'href="chat"' in visitor.page(page).partition('class="empty"')[2]
        yield visitor


@pytest.fixture
def store(visitor):
    return visitor.store


def undo(visitor, answer):
    return visitor.post(answer["undo"]["action"], **answer["undo"]["fields"])


def statement_of(store, message):
    return store.value("SELECT id FROM statements WHERE message = ?", message.seq)


def test_each_filter_narrows_a_search(visitor, tell):
    tell("The kiln at Ashby fires at 1200 degrees.", project="pottery")
    tell("Wilhelmina Ostrow owns a small kiln.", day=40)
    for filters, expected in {
        "": (True, True),
        "project=pottery": (True, False),
        "person=Wilhelmina": (False, True),
        "since=2026-04-01": (False, True),
        "until=2026-04-01": (True, False),
        "kind=tool_result": (False, False),
    }.items():
        page = visitor.reads(f"memory?q=kiln&{filters}")
        assert ("fires at" in page, "owns a small" in page) == expected, filters


@pytest.mark.parametrize("filters", ["since=soon", "project=nowhere", "kind=x", "since=2027&until=2020", "person=-"])
def test_a_bad_filter_is_explained_under_what_was_typed(visitor, filters):
    response = visitor.client.get(f"{visitor.base}/memory?q=kiln&{filters}")
    assert (response.status_code, 'value="kiln"' in response.text, "banner bad" in response.text) == (400, True, True)


def test_stored_text_is_never_markup(visitor, store, tell):
    markup = "<img src=x onerror=alert(1)>"
    [said] = tell(f"My cousin Tamsin keeps {markup} bees.")
    decision = decide(store, f"Use {markup}", markup, [markup])
    pages = ["", "?q=bees", f"/correct/{said.id}", f"/forget/{said.id}", "/people/Tamsin", f"/decisions/{decision.id}"]
    for page in (visitor.page(f"memory{path}") for path in [*pages, "/decisions"]):
        assert (markup in page, html.escape(markup) in page) == (False, True)


def test_disputes_and_research_are_marked(visitor, store, dispute):
    dispute("Maud has never been to Spain.", "Maud loved her three years in Madrid.")
    assert "disputed against Maud loved" in visitor.reads("memory?q=Spain")
    with store.write() as tx:
        result = Recorded("Zeolite holds heat.", Source("research"), order="a", branch="main", confidence="provisional")
        tx.append(result, Authority.INFERRED)
    assert "research, provisional" in visitor.reads("memory?q=zeolite")


@pytest.mark.parametrize(
    ("old", "new"),
    [("The shed key hangs in the pantry.", "Under the mat!"), ("My rent is $900.", "My rent is now $950.")],
)
def test_a_correction_supersedes_and_can_be_taken_back(visitor, store, tell, old, new):
    [said] = tell(old)
    page, action = f"memory/correct/{said.id}", f"memory/statements/{statement_of(store, said)}"
    before, head = visitor.page(page), store.head()
    for bad in (" ", old, "x" * 2000, "```"):
        visitor.post(action, 400, text=bad)
    assert store.head() == head
    corrected = visitor.post(action, text=new)
    visitor.post(action, 400, text="Once more.")
    rebuild(store)
    found = visitor.reads(f"memory?q={old}")
    assert found.index(new) < found.index(f"{old} superseded on")
    assert corrected["undo"]["action"] in visitor.page(page)
    undo(visitor, corrected)
    assert visitor.page(page) == before
    visitor.post(f"memory/corrections/{said.id}/undo", 400)


def test_a_decision_shows_its_history_and_each_change_is_undone(visitor, store):
    first = decide(store, "Host in Frankfurt.", "it is near", ["Ohio"], "site")
    path = f"memory/decisions/{first.id}"
    replaced = visitor.post(f"{path}/replace", text="Host in Lyon.", reason="it is cheaper")
    assert re.search("in force.*Lyon.*cheaper.*superseded.*Frankfurt.*near Rejected Ohio", visitor.reads(path))
    assert "replaced Host in Frankfurt." in visitor.reads("memory/decisions?project=site")
    assert "replaced by Host in Lyon." in visitor.reads("memory/decisions?status=superseded")
    undo(visitor, replaced)
    assert find_decision(store, first.id).status == "in_force"
    revoked = visitor.post(path, verdict="revoked")
    assert "Frankfurt" in visitor.reads("memory/decisions?status=revoked")
    visitor.post(path, 400, verdict="revoked")
    undo(visitor, revoked)
    assert find_decision(store, first.id).status == "in_force"


def test_pages_of_a_list_hold_each_row_once(visitor, store):
    for n in range(45):
        decide(store, f"Rule number {n}.", project="many")
    path, seen = "memory/decisions?project=many", []
    while path:
        page = visitor.page(path)
        seen += map(int, re.findall(r"Rule number (\d+)", page))
        path = html.unescape("".join(re.findall(r'rel="next" href="([^"]*)"', page)))
    assert seen == list(range(44, -1, -1))


def test_a_card_is_reached_from_the_list_and_its_pages_add_up(visitor, store, tell):
    tell("My sister Odalys lives in Porto.", "Odalys is allergic to walnuts.", "Odalys plays the cello.")
    entity = the_entity(store, "Odalys")
    assert all(f"memory/people/{entity.id}" in visitor.page(f"memory/people{q}") for q in ("", "?name=my+sister"))
    assert "allergic to walnuts" in visitor.reads(f"memory/people/{entity.id}")
    paged = [*latest_statements(store, entity.id, 2), *latest_statements(store, entity.id, 2, 2)]
    assert (len(paged), card_of(store, entity, among=paged)) == (3, card_of(store, entity))


def test_promises_are_listed_both_ways_by_date_and_closing_one_is_undone(visitor, store, tell):
    tell("I promised Bram I'd send the photos by 20 March.", "I promised Cleo I'd return the ladder by 5 March.")
    tell("Dov owes me the signed lease.")
    before = visitor.reads("memory/promises")
    assert re.search("You owe.*Cleo.*Bram.*You are owed.*Dov", before)
    [promise] = (each for each in promises(store) if each.who == "Cleo")
    closed = visitor.post(f"memory/promises/{promise.id}", state="dropped")
    assert ["Cleo" in visitor.reads(f"memory/promises?closed={n}") for n in (0, 1)] == [False, True]
    reopened = undo(visitor, closed)
    assert (visitor.reads("memory/promises"), reopened["undo"]["fields"]["state"]) == (before, "dropped")


def test_forgetting_erases_only_what_was_previewed(visitor, store, tell, monkeypatch):
    [said] = tell("The safe's maker is Quillfeather.")
    path, dropped = f"memory/forget/{said.id}", []
    monkeypatch.setattr(visitor.frontman.voice, "drop_cache", lambda: dropped.append(True))

    def shown():
        return re.search(r'name="shown" value="(\w+)"', visitor.page(path))[1]

    stale = shown()
    with store.write() as tx:
        reply = Message("It is Quillfeather, as you said.", Source("chat"), route="answer")
        tx.append(reply, Authority.ASSISTANT, parents=[said.id])
    visitor.post(path, 422)
    visitor.post(path, 409, shown=stale)
    assert reply.text in visitor.reads(path)
    assert visitor.post(path, shown=shown())["goto"] == "memory"
    assert (store.rows("SELECT 1 FROM payloads WHERE instr(body, 'Quillfeather')"), dropped) == ([], [True])
    assert visitor.client.get(f"{visitor.base}/{path}").status_code == 400
