"""The Health page."""

import re
from datetime import timedelta

import pytest

from helm.dream.records import note_failure, note_success
from helm.frontman.canary import Reading
from helm.frontman.latency import latencies
from helm.frontman.turn import CHAT
from helm.home.supervisor import Process
from helm.interfaces import status
from helm.memory.words import Message
from helm.seats.auditions import Auditioned, script_digest
from helm.seats.spending import CallEnded, CallMade, close_call, midnight, open_call
from helm.store.events import Authority
from helm.sweep import report
from helm.sweep.sources import unwatch, watch
from tests.interfaces.web.visitor import visiting


@pytest.fixture(scope="module")
def shared(models, tmp_path_factory):
    with visiting(tmp_path_factory.mktemp("health")) as visitor:
        yield visitor


@pytest.fixture
def visitor(shared, monkeypatch):
    """As if it were supervised and had a model."""
    shared.frontman.voice._loaded.result()
    monkeypatch.setattr(shared.frontman.voice, "state", "ready")
    monkeypatch.setattr(shared.frontman.voice, "canary", Reading)
    monkeypatch.setattr(status, "processes", lambda home: [Process("worker", 7, "running")])
    monkeypatch.setattr(report, "tools_found", dict)
    return shared


def troubles(visitor):
    return re.findall(r'class="card trouble[^>]*>\s*<h2>(.*?)</h2>', visitor.page("health"))


def test_a_new_home_is_well_and_says_what_to_do_next(visitor):
    text = visitor.reads("health")
    assert all(words in text for words in ("All is well", "helm watch FOLDER", "No turn has been timed", "Nothing was"))
    assert "data-live" not in visitor.page("health")


def test_the_gravest_comes_first_with_its_remedy_and_goes_once_mended(visitor, monkeypatch, tmp_path):
    (folder := tmp_path / "<b>notes").mkdir()
    watch(visitor.store, folder)
    folder.rmdir()
    note_failure(visitor.store, "beliefs", "The **seat** was <down>.")
    with monkeypatch.context() as patch:
        patch.setattr(status, "processes", lambda home: [Process("worker", None, "crashing")])
        patch.setattr(visitor.frontman.voice, "empty_turns", 2)
        found, text = troubles(visitor), visitor.reads("health")
    expected = ["will not stay up", "beliefs phase failed", "no reply 2 times", "folder is not there"]
    assert all(words in title for words, title in zip(expected, found, strict=True))
    assert all(words in text for words in ("helm logs worker", "The **seat** was <down>.", "<b>notes"))
    unwatch(visitor.store, folder)
    note_success(visitor.store, "beliefs")
    assert troubles(visitor) == []


def test_a_folder_that_is_behind_shows_its_lag_and_keeps_the_page_live(visitor, tmp_path):
    (tmp_path / "notes.md").write_text("x" * 2000)
    watch(visitor.store, tmp_path)
    assert "2.0 kB to read 1 file behind" in visitor.reads("health")
    assert "data-live" in visitor.page("health")
    unwatch(visitor.store, tmp_path)


def test_latency_is_by_route_and_day_and_can_be_read_as_a_table(visitor):
    turns = [(0, "answer", 0.01), (0, "answer", 0.03), (1, "answer", 0.5), (1, "chat", 2.0), (40, "chat", 9.0)]
    with visitor.store.write() as tx:
        for ago, route, waited in turns:
            said, at = Message("Yes.", CHAT, route=route, waited=waited), midnight(-ago) + timedelta(seconds=1)
            tx.append(said, Authority.ASSISTANT, said_at=at, conversation="a")
    found = [(each.route, each.turns, each.median, each.slow) for each in latencies(visitor.store, midnight(-13))]
    assert found == [("answer", 3, 0.03, 0.5), ("chat", 1, 2.0, 2.0)]
    assert re.findall(r'<th scope="row">\d+ \w+</th><td>(.*?)<', visitor.page("health")) == ["500 ms", "20 ms", "2.0 s"]


def test_seats_show_what_their_audition_found(visitor):
    with visitor.store.write() as tx:
        tx.append(Auditioned("local", script_digest(), 0.2, 1, 1, 1, 0.5), Authority.TEST)
    assert "fell short on tools Thinker, Researcher" in visitor.reads("health")


def test_spending_near_the_cap_and_a_failing_seat_are_troubles(visitor):
    with visitor.store.write() as tx:
        for ended in (CallEnded(cost=1.9), CallEnded(failure="down"), CallEnded(failure="down")):
            close_call(tx, open_call(tx, CallMade("thinker", "vllm:m"), None, 2), ended)
    assert troubles(visitor) == ["Today has cost $1.90 of the $2.00 cap", "2 of the thinker&#39;s 3 calls failed today"]
    assert "<td>$1.90</td>" in visitor.page("health")
