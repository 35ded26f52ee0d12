"""The live view, the trace, behaviour and the agenda, over the real loop with scripted seats."""

import io
import json
from collections import defaultdict

import pytest
from rich.console import Console

from helm.errors import BadInput
from helm.home.settings import load_settings, save_setting
from helm.interfaces.cli.run_view import draw_within
from helm.orders import queue
from helm.orders.events import Filed
from helm.orders.records import filing, find_order
from helm.orders.run import Run
from helm.projects.identity import ensure_project
from helm.seats.auditions import Auditioned, script_digest
from helm.seats.spending import spent_on
from helm.store.erase import erase
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from helm.tetraform.agenda import Allowed
from helm.tetraform.agenda.planning import advance, plan, turn_off, turn_on
from helm.tetraform.agenda.ticking import Ticker
from helm.tetraform.journal import session_of
from helm.tetraform.results import Raised
from helm.tetraform.seating import ROLES
from helm.wiring import order_kind
from tests.providers import Says

ODD = "The lock is held [/red] :smile: \x1b[2Jtoo long."
PASS = {"claim": "", "grounds": "", "verdict": "pass"}


def work(text, status):
    return {"work": text, "findings": [{"text": text}], "answer": text, "open_questions": [], "status": status}


def seat(store, provider):
    """Each role's replies, of which the last repeats. The Parietal's go by a field of the schema that it is given."""
    script = defaultdict(
        lambda: ["?"],
        researcher=[work("It is the lock.", "end")],
        challenger=[PASS],
        friction=[{"signal": 1}],
        questions=[{"questions": []}],
        criteria=[{"objective": "Find the cause", "criteria": [{"text": "Names a cause"}, {"text": "Has grounds"}]}],
        ruling=[{"reason": "Nothing shows it.", "ruling": {"verdict": "UPHOLD"}}],
        marks=[{"marks": [{"criterion": n, "why": "So.", "met": True} for n in (1, 2)]}],
    )

    def answering(request):
        asked = request["messages"][1]["content"].rpartition("to this schema")[2]
        field = next((field for field in ("questions", "criteria", "ruling", "marks") if f'"{field}"' in asked), "")
        replies = script[field if request["model"] == "parietal" else request["model"]]
        return Says(json.dumps(replies.pop(0) if len(replies) > 1 else replies[0]))

    provider.answering = answering
    save_setting(store.home, "spending", "daily_cap", 100)
    for role in ROLES:
        save_setting(store.home, "seats", role, engine := f"compatible:{role}@{provider.url}/v1")
        with store.write() as tx:
            tx.append(Auditioned(engine, script_digest(), 0.1, 1, 1, 1, 1), Authority.HARNESS)
    return script


def carry_out(store):
    Run(store, load_settings(store.home), queue.claim_next(store, "test", False)).carry_out(order_kind("research"))


def file_research(store, text="Why is the export slow?", project=None):
    with store.write() as tx:
        return queue.file_order(tx, Filed("research", text), Authority.OPERATOR, project).id


def project_asking(store, *questions, qualified=True):
    with store.write() as tx:
        project = ensure_project(tx, "shop")
        for question in questions:
            tx.append(Raised(question, "earlier", qualified), Authority.ASSISTANT, project=project)
    return project


def test_a_run_is_shown_traced_and_counted(helm, store, provider):
    script = seat(store, provider)
    script["researcher"] = [work(ODD, "continue"), "no report", work("It is the disk.", "end")]
    script["challenger"] = ["garbled", {"claim": ODD, "grounds": "No evidence.", "verdict": "challenge"}, PASS]
    script["friction"] = [{"signal": 3}, "garbled"]
    order = file_research(store)
    carry_out(store)

    shown = helm("run", "watch").stdout
    for part in ("Find the cause", "UPHOLD", "3 (warning)", "friction unknown", "[/red] :smile: [2Jtoo long"):
        assert part in shown
    assert "\x1b" not in shown
    assert find_order(store, order).status == "answered"

    trace = [json.loads(line) for line in helm("run", "trace", order[:8]).stdout.splitlines()]
    assert [entry["seq"] for entry in trace] == sorted({entry["seq"] for entry in trace})
    assert sum(entry["type"] == "call" for entry in trace) == len(provider.requests)
    assert sum(entry["type"] == "order.step" for entry in trace) == find_order(store, order).steps
    assert 0 < trace[-1]["spent"] == pytest.approx(spent_on(store, order))

    found = helm.json("run", "behaviour")
    assert [cycle["friction"] for cycle in found["cycles"]] == [3, None]
    seats = {row["role"]: row for row in found["seats"]}
    counts = {role: (row["valid"], row["replies"]) for role, row in seats.items()}
    assert counts == {"researcher": (2, 3), "challenger": (2, 3), "friction": (1, 4), "parietal": (4, 4)}
    fields = "challenges", "upheld", "mean_friction", "unknown_friction", "statuses"
    assert [seats["challenger"][field] for field in fields] == [1, 1, 3, 1, {"continue": 1, "end": 1}]
    assert "3 ?" in helm("run", "behaviour").stdout


@pytest.mark.parametrize("height", [8, 40])
def test_how_to_answer_a_card_is_on_a_screen_of_any_height(store, provider, height):
    seat(store, provider)["questions"] = [{"questions": ["Which export?"]}]
    order = file_research(store)
    carry_out(store)
    console = Console(file=io.StringIO(), width=80, height=height)
    console.print(draw_within(console, find_order(store, order), session_of(store, order)))
    lines = console.file.getvalue().splitlines()
    assert any(f"helm order reply {order[:10]}" in line for line in lines[: height - 1])


def test_the_agenda_files_one_new_question_at_a_time_within_its_budget(store, models, provider):
    seat(store, provider)
    asked = "How much memory does the index need?", "What is the memory footprint of the index?"
    project = project_asking(store, *asked, "How much disk does the index need?", "Who calls the old API?")
    settings = load_settings(store.home)
    assert advance(store, settings, project) is None
    turn_on(store, project, 5, 2)

    first = filing(store, advance(store, settings, project))
    assert (first.payload.text, first.payload.caps.dollars, first.authority) == (asked[0], 5, "harness")
    assert advance(store, settings, project) is None
    carry_out(store)
    second = filing(store, advance(store, settings, project))
    assert second.payload.text == "How much disk does the index need?"
    assert 5 > second.payload.caps.dollars == 5 - spent_on(store, first.id)

    queue.cancel(store, second)
    before = plan(store, settings, project)
    assert "runs are used up" in before.held
    erase(store, [first.id])
    rebuild(store)
    after = plan(store, settings, project)
    assert after == before

    turn_on(store, project, 0.02, 9)
    advance(store, settings, project)
    carry_out(store)
    assert "budget is spent" in plan(store, settings, project).held
    assert advance(store, settings, project) is None


def test_an_agenda_that_is_off_held_or_idle_starts_nothing(store, provider):
    project, started = project_asking(store, "Is it the lock?"), []
    ticker = Ticker(store, started.append)
    with store.write() as tx:
        tx.append(Allowed(5, 5), Authority.ASSISTANT, project=project)
    assert not plan(store, load_settings(store.home), project).on
    turn_on(store, project, 5, 5)
    ticker.tick()
    assert "not qualified" in plan(store, load_settings(store.home), project).held
    turn_off(store, project)
    seat(store, provider)
    ticker.tick()
    assert not started

    turn_on(store, project, 5, 5)
    for _ in range(2):
        ticker.tick()
        project_asking(store, "What do small models wonder?", qualified=False)
    assert started == [project]
    file_research(store, "is it the lock", project)
    ticker.tick()
    assert (started, provider.requests) == ([project], [])


@pytest.mark.parametrize(
    ("budget", "runs"), [(0, 1), (-1, 1), (float("nan"), 1), (float("inf"), 1), (1, 0), (1, 10**30)]
)
def test_a_senseless_allowance_is_refused(store, budget, runs):
    with pytest.raises(BadInput):
        turn_on(store, project_asking(store), budget, runs)
