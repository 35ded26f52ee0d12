"""The Orders pages, with scripted seats."""

import re
from datetime import UTC, datetime

import pytest

from helm.memory.words import Source
from helm.orders import queue
from helm.orders.events import OPEN, Caps, Filed
from helm.orders.records import filing, find_order, list_orders
from helm.orders.reminders import reminders, set_reminder
from helm.orders.schedules import read_schedule
from helm.projects.identity import ensure_project
from helm.seats import consulting
from helm.store.events import Authority
from helm.tetraform import loop
from helm.tetraform.results import Recorded, results
from tests.interfaces.web.visitor import visiting
from tests.tetraform.test_loop import DOWN, FORK, PASS, Bench, challenge, keep, work

MARKUP = '<img src=x onerror="alert(1)"> ![a](http://127.0.0.1:1/a.png) [b](javascript:alert(1))'


@pytest.fixture(scope="module")
def shared(models, tmp_path_factory):
    with visiting(tmp_path_factory.mktemp("orders")) as visitor:
        assert "No orders yet" in visitor.reads("orders")
        yield visitor


@pytest.fixture
def visitor(shared):
    yield shared
    for order in list_orders(shared.store, OPEN):
        queue.cancel(shared.store, filing(shared.store, order.id))


@pytest.fixture
def bench(visitor, provider, monkeypatch):
    monkeypatch.setattr(consulting, "FIRST_WAIT", 0)
    monkeypatch.setattr(loop, "orient", lambda run, request: "")
    monkeypatch.setattr(loop, "conclude", lambda run, session: ())
    return Bench(visitor.store, provider)


def move_on(page):
    return re.search(r'name="move" value="(\d+)"', page)[1]


def test_research_is_dispatched_with_its_caps_and_project_and_warns_of_its_seats(visitor):
    with visitor.store.write() as tx:
        project = ensure_project(tx, "Garden")
    path = visitor.post("orders", text="Which hedge?", project="Garden", cycles="3", dollars="0.5")["goto"]
    filed = filing(visitor.store, path.removeprefix("orders/"))
    assert filed.payload == Filed("research", "Which hedge?", caps=Caps(3, dollars=0.5))
    assert (filed.project, filed.authority) == (project, Authority.OPERATOR)
    for text in (visitor.reads("orders"), visitor.reads(path)):
        assert all(words in text for words in ("Which hedge?", "Garden", "These seats are unqualified"))
    assert "data-live" in visitor.page(path)
    visitor.post(f"{path}/cancel")
    assert (find_order(visitor.store, filed.id).status, "data-live" in visitor.page(path)) == ("cancelled", False)
    visitor.post(f"{path}/cancel", 409)


def test_thinking_takes_no_caps_from_the_hidden_fields(visitor):
    path = visitor.post("orders", text="Why?", kind="think", cycles="3", when="tomorrow at 9")["goto"]
    assert "Scheduled" in visitor.reads(path)
    assert "unqualified" not in visitor.reads(path)


@pytest.mark.parametrize(
    ("code", "fields"),
    [(400, {"text": " "}), (400, {"cycles": "0"}), (400, {"project": "None such"}), (422, {"kind": "command"})],
)
def test_a_bad_dispatch_files_nothing(visitor, code, fields):
    visitor.post("orders", code, **{"text": "Why?"} | fields)
    assert list_orders(visitor.store, OPEN) == []


def test_a_reply_answers_only_the_question_that_was_shown(visitor, bench):
    path = f"orders/{bench.start(Questions=[{'questions': ['How much?', 'Where?']}]).id}"
    assert "Waiting on you" in visitor.reads("orders")
    first = visitor.page(path)
    assert "How much?" in first
    visitor.post(f"{path}/reply", text="200 GB", move=move_on(first))
    visitor.post(f"{path}/reply", 409, text="200 GB", move=move_on(first))
    assert "Where?" in bench.attempt().question
    visitor.post(f"{path}/reply", 409, text="300 GB", move=move_on(first))
    visitor.post(f"{path}/reply", text="At home", move=move_on(visitor.page(path)))
    assert (bench.attempt().outcome, bench.session.operator_said) == ("complete", ("200 GB", "At home"))


def test_a_finished_run_leads_with_its_report_and_shows_its_fork_and_unknown_friction(visitor, bench):
    order = bench.start(
        Work=[work(MARKUP, text=MARKUP)],
        Review=[challenge(), PASS],
        Ruling=[FORK],
        Comparison=[keep("challenger")],
        Signal=[{"signal": 3}, DOWN],
    )
    page, text = visitor.page(f"orders/{order.id}"), visitor.reads(f"orders/{order.id[:12]}")
    assert page.index('id="report"') < page.index('class="cycles"')
    assert not re.search(r'<img|href="javascript', page.partition("<main")[2])
    assert all(words in text for words in ("pursue both", "dropped Use disks.", "kept Use the cloud.", MARKUP))
    assert re.findall(r"</th><td>(\w+)", page)[:2] == ["warning", "unknown"]


def test_an_external_result_is_taken_once_and_never_as_the_operators_words(visitor):
    with visitor.store.write() as tx:
        path = f"orders/{queue.file_order(tx, Filed('external', 'Get a quote.'), Authority.OPERATOR).id}"
    assert f'action="{path}/answer"' in visitor.page(path)
    visitor.post(f"{path}/answer", text="It is **forty**.")
    visitor.post(f"{path}/answer", 409, text="It is fifty.")
    assert "<strong>forty</strong>" in visitor.page(path)
    assert "Not applied It is fifty." in visitor.reads(path)
    assert visitor.store.value("SELECT authority FROM events JOIN posts USING (seq) ORDER BY seq DESC") == "external"


def test_a_reminder_is_listed_and_cancelled(visitor):
    reminder = set_reminder(visitor.store, read_schedule("every Monday at 8 water the ferns", datetime.now(UTC)))
    assert "water the ferns" in visitor.reads("orders")
    visitor.post(f"orders/reminders/{reminder.id}/cancel")
    assert (reminders(visitor.store), "ferns" in visitor.reads("orders")) == ([], False)


def test_results_are_paged_newest_first_with_their_confidence_and_can_be_retracted(visitor):
    with visitor.store.write() as tx:
        for n in range(51):
            tx.append(
                Recorded(f"Fact {n}.", Source("research"), order="a", branch="main", confidence="provisional"),
                Authority.INFERRED,
            )
    assert re.findall(r"Fact (\d+)", visitor.reads("orders")) == ["50", "49", "48", "47", "46"]
    assert re.findall(r"Fact (\d+)", visitor.reads("orders/results?page=1")) == ["0"]
    visitor.post(f"orders/results/{results(visitor.store)[-1].id}/retract", text="It is stale.")
    assert re.search(r"Fact 50\. Retracted by you: It is stale.* retracted Fact 49", visitor.reads("orders/results"))
