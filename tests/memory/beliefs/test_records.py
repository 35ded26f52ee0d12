import random

import pytest

from helm.errors import BadInput
from helm.home.settings import Models
from helm.memory.beliefs.acting import LONGEST_TOLD, told
from helm.memory.beliefs.acts import ratify, reject, undo
from helm.memory.beliefs.gate import gate, widen
from helm.memory.beliefs.records import Evidenced, Proposed, beliefs, find_belief
from helm.memory.forgetting import forget
from helm.memory.indexing import Indexer
from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.memory.words import remember
from helm.projects.policy import change_policy
from helm.store.events import Authority, new_id
from helm.store.rebuild import rebuild


def propose(store, text, project=None):
    said = [remember(store, f"Saying {n}.", Authority.OPERATOR, project) for n in range(3)]
    with store.write() as tx:
        made = Proposed(new_id(), text, "preference")
        tx.append(made, Authority.INFERRED, project=said[0].project, parents=[said[0].id])
        for message in said:
            tx.append(Evidenced(made.id, 0, 9, True), Authority.INFERRED, parents=[message.id])
    return find_belief(store, made.id)


def test_any_run_of_acts_undoes_in_order_and_rebuilds_the_same(store):
    belief, choices = propose(store, "I like tea."), random.Random(6)
    history = [("proposed", belief.text)]
    for n in range(60):
        act = choices.choice(["edit", "reject", "undo", "undo"])
        if act == "edit":
            belief = ratify(store, belief.id, f"Wording {n}.")
            history.append(("ratified", f"Wording {n}."))
        elif act == "reject" and belief.status != "rejected":
            belief = reject(store, belief.id)
            history.append(("rejected", history[-1][1]))
        elif act == "undo" and history[1:]:
            belief = undo(store, belief.id)
            history.pop()
        assert (belief.status, belief.text) == history[-1]
    rebuild(store)
    assert find_belief(store, belief.id) == belief


def test_erasing_evidence_unqueues_a_belief_and_erasing_its_wording_erases_it(store):
    belief = propose(store, "I like tea.")
    forget(store, [belief.evidence[2].id])
    assert beliefs(store) == []
    ratify(store, belief.id, "I like green tea.")
    forget(store, [belief.evidence[0].id])
    assert not store.rows("SELECT 1 FROM payloads WHERE body LIKE '% tea%'")


def test_only_ratified_beliefs_in_scope_are_told_and_briefly(store):
    tea, tabs = propose(store, "I like tea."), propose(store, "I like tabs.", "heron")
    assert told(store, None) == ("", [])
    ratify(store, tea.id)
    ratify(store, tabs.id)
    assert (told(store, None)[1], told(store, tabs.project)[1]) == ([tabs.event, tea.event], [tabs.event])
    change_policy(store, "heron", local_only=True)
    assert "tabs" not in told(store, None)[0]
    for n in range(15):
        ratify(store, propose(store, f"{n} " + "word " * 30).id)
    assert len(told(store, None)[0]) < LONGEST_TOLD + 100


def test_a_ratified_belief_settles_a_near_tie_in_recall(store, embedder):
    for text in ("An idea for Saturday: a jazz concert.", "An idea for Saturday: a mountain hike."):
        remember(store, text, Authority.OPERATOR)
    Indexer(store, Models()).drain()
    recall, query = Recall(store, embedder), Query("idea for Saturday", k=2)
    before = [hit.text for hit in recall.search(query)]
    belief = propose(store, f"I love {before[1].partition(': ')[2]}")
    assert [hit.text for hit in recall.search(query)] == before
    ratify(store, belief.id)
    assert [hit.text for hit in recall.search(query)] == before[::-1]


def test_the_gate_widens_only_on_the_record_and_lapses_with_it(store):
    made = [propose(store, f"Belief {n}.") for n in range(20)]
    for belief in made[1:]:
        ratify(store, belief.id)
    with pytest.raises(BadInput, match="19 of the last 19"):
        widen(store)
    ratify(store, made[0].id, "Another wording.")
    assert widen(store).wide
    for belief in made[1:3]:
        reject(store, belief.id)
    assert (gate(store).ratified, gate(store).wide) == (17, False)


def test_the_commands(store, helm):
    short = propose(store, "I like tea.").id[:10]
    assert "Saying 2." in helm("beliefs", "show", short).stdout
    assert helm.json("beliefs", "ratify", short, "I", "love", "tea.")["text"] == "I love tea."
    assert "ratified; said 3 times" in helm("beliefs").stdout
    assert "at least 20" in helm.fails("beliefs", "gate", "widen")
    assert "no belief" in helm.fails("beliefs", "reject", "zzzz")
