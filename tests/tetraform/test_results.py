from contextlib import closing
from datetime import UTC, datetime

import pytest

from helm.frontman.replies import Request, conversation_id
from helm.frontman.turn import Frontman
from helm.home.settings import Models, Settings
from helm.memory.decisions.rulings import decisions
from helm.memory.indexing import Indexer
from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.memory.words import Source
from helm.projects.identity import ensure_project
from helm.store.events import Authority
from helm.tetraform.results import Rated, Recorded, retract

BACKUP = "The photo library takes 9 hours to back up to the NAS."


@pytest.fixture
def record(store):
    def record(text, order="first"):
        made = Recorded(text, Source("research"), order=order, branch="main", confidence="established")
        with store.write() as tx:
            return tx.append(made, Authority.ASSISTANT, project=ensure_project(tx, "photos")).id

    return record


def test_recall_labels_a_result_as_it_stood_and_nothing_banks_it(store, record, models, embedder):
    result = record("We have decided to keep the photos on the NAS.")
    before = datetime.now(UTC)
    with store.write() as tx:
        later = before.replace(year=before.year + 4)
        tx.append(Rated(result, "retracted", "It is full."), Authority.OPERATOR, said_at=later, parents=[result])
    Indexer(store, models).drain()
    [then], [now] = (Recall(store, embedder).search(Query("pictures", as_of=moment)) for moment in (before, None))
    assert (then.who, now.who, now.kind) == ("research (established)", "research (retracted)", "result")
    assert (now.research.grounds, decisions(store), store.rows("SELECT 1 FROM statements")) == ("It is full.", [], [])


def test_chat_quotes_a_result_as_research(store, record, models):
    frontman = Frontman(store, Settings(models=Models(chat="/absent.gguf")))

    def asked():
        Indexer(store, models).drain()
        return frontman.turn(Request("How long does my photo library take to back up?", conversation_id(None))).text

    with closing(frontman.voice):
        result = record(BACKUP)
        assert f"research (established) said: “{BACKUP}”" in asked()
        with store.write() as tx:
            tx.append(Rated(result, "retracted", "Mistimed.", "second"), Authority.ASSISTANT, parents=[result])
        assert "has since been retracted" in asked()
        newer = record(BACKUP.replace("9", "4"), "second")
        assert "4 hours" in asked()
        retract(store, newer, "Also mistimed.")
        assert "research (retracted)" in asked()


def test_the_operator_lists_and_retracts(helm, record):
    result = record(BACKUP)
    assert [(r["id"], r["text"], r["confidence"]) for r in helm.json("results")] == [(result, BACKUP, "established")]
    assert "no result" in helm.fails("results", "retract", "zzzz", "Wrong.")
    assert "Say why" in helm.fails("results", "retract", result[:8], " ")
    helm("results", "retract", result[:8], "It", "took", "four.")
    assert helm("results", "-p", "photos").stdout.startswith(f"[retracted] {BACKUP}\n  retracted by you: It took four.")
