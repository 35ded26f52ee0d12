import json
from datetime import UTC, datetime

import pytest

from helm.dream.contradictions import find_contradictions
from helm.dream.night import Night
from helm.errors import BadInput
from helm.home.settings import Seats, Settings
from helm.memory.decisions.rulings import decisions
from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.memory.truth.changes import changes, undo_change
from helm.memory.truth.conflicts import conflicts, reopen, settle
from helm.projects.identity import find_project
from helm.seats.auditions import Auditioned, script_digest
from helm.seats.encoders import Entailment
from helm.store.erase import erase
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from helm.store.verify import verify
from tests.providers import Fails, Says

ALONE, BROTHER = "Marit is an only child.", "Marit grew up with two older brothers."
RULE, BREACH = "We decided never to deploy on Fridays.", "I deployed the new billing service to production on Friday."


@pytest.fixture(scope="module")
def entailment(models):
    return Entailment()


@pytest.fixture
def dream(store, talk, embedder, entailment):
    """Says each text on a day of its own, dreams, and gives the open conflicts' texts."""

    def dream(*days, settings=None, project=None):
        for text in days:
            talk(text, project=project)
        night = Night(store, settings or Settings(), datetime.now(UTC))
        vars(night).update(embedder=embedder, entailment=entailment)
        find_contradictions(night)
        return [tuple(side.text for side in conflict.statements) for conflict in conflicts(store)]

    return dream


@pytest.fixture
def standing(store, embedder):
    def standing(text):
        hits = Recall(store, embedder).search(Query(text))
        return next(found for hit in hits for found in hit.statements if found.text == text)

    return standing


def test_a_conflict_is_disputed_until_the_operator_keeps_one(store, dream, standing):
    assert dream(ALONE) == []
    assert dream(BROTHER) == [(ALONE, BROTHER)]
    assert (standing(ALONE).disputed_by.text, standing(BROTHER).disputed_by.text) == (BROTHER, ALONE)
    [conflict] = conflicts(store)
    settle(store, conflict.id[:8], "earlier")
    assert (standing(ALONE).status, standing(ALONE).disputed_by) == ("current", None)
    assert standing(BROTHER).superseded_by.text == ALONE
    reopen(store, conflict.id)
    rebuild(store)
    assert (conflicts(store), standing(BROTHER).status) == ([conflict], "current")
    with pytest.raises(BadInput, match="not been settled"):
        reopen(store, conflict.id)


def test_the_operator_is_not_asked_again_in_other_words(store, dream):
    dream(ALONE, BROTHER)
    settle(store, conflicts(store)[0].id, "both")
    assert dream("Marit was raised alongside her two big brothers.") == []


def test_compatible_facts_stay_and_a_real_change_supersedes_reversibly(store, dream):
    old, new = "I take pottery classes once a week.", "My pottery class meets three times a week and keeps me sane."
    roles = "Joris chairs the allotment committee.", "Joris is the treasurer of the sailing club."
    assert dream(*roles, "Noor drives a green Fiat.", "Wim drives a black Fiat.", old, new) == []
    assert [(change.old, change.new) for change in changes(store)] == [(old, new)]
    undo_change(store, changes(store)[0].id)
    assert (dream(), changes(store)) == ([], [])


def test_look_alike_firms_keep_their_own_figures(store, dream):
    assert dream("Harwell Joinery has 12 licences.", "Harwood Joiners are up to 30 licences.") == []
    assert changes(store) == []


def test_only_the_operator_ends_a_decision(store, dream):
    assert dream(RULE, BREACH) == [(RULE, BREACH)]
    [conflict] = conflicts(store)
    assert conflict.against_decision
    assert [decision.text for decision in decisions(store)] == [RULE]
    settle(store, conflict.id, "later")
    assert decisions(store) == []
    reopen(store, conflict.id)
    assert [decision.text for decision in decisions(store)] == [RULE]


def test_doing_what_a_decision_forbids_is_raised_and_keeping_to_it_is_not(dream):
    rule, breach = "We decided that we will not offer discounts.", "I gave Harwell a 20% discount on the kitchen job."
    assert dream(rule, "Harwell asked for a discount on the kitchen job.") == []
    assert dream(breach) == [(rule, breach)]


def test_an_old_transcript_imported_late_is_the_earlier_side(talk, dream):
    talk(BROTHER, day=20)
    dream()
    assert dream(ALONE) == [(ALONE, BROTHER)]


def test_projects_are_kept_apart(store, dream, embedder):
    dream(ALONE, project="novel")
    assert dream(BROTHER, project="work") == []
    assert len(dream("Marit has never had any siblings.")) == 1
    work = find_project(store, "work")
    assert conflicts(store, work) == []
    [hit] = Recall(store, embedder).search(Query("older brothers", project=work))
    assert [found.disputed_by for found in hit.statements] == [None]


def test_an_assistant_disputes_nothing(talk, dream):
    talk(("assistant", BROTHER))
    assert dream(ALONE) == []


def test_forgetting_one_side_takes_the_conflict_and_its_vector(store, dream):
    dream(ALONE, BROTHER)
    erase(store, [conflicts(store)[0].statements[0].message])
    assert (conflicts(store), store.value("SELECT count(*) FROM statement_vectors")) == ([], 1)
    assert verify(store).ok


def test_a_night_with_nothing_new_loads_no_model(store, dream):
    dream(ALONE, BROTHER)
    head, night = store.head(), Night(store, Settings(), datetime.now(UTC))
    find_contradictions(night)
    assert store.head() == head
    assert not {"embedder", "entailment"} & vars(night).keys()


@pytest.mark.parametrize(
    ("auditioned", "reply", "raised"),
    [
        (True, Says(json.dumps({"earlier_quote": "only child", "later_quote": "brothers", "verdict": "both"})), 0),
        (True, Says(json.dumps({"earlier_quote": "stepchild", "later_quote": "brothers", "verdict": "both"})), 1),
        (True, Fails(404), 1),
        (False, Says(json.dumps({"earlier_quote": "only child", "later_quote": "brothers", "verdict": "both"})), 1),
    ],
)
def test_a_dreamer_seat_counts_if_it_passed_and_quotes_truly(store, dream, provider, auditioned, reply, raised):
    engine, provider.script = f"vllm:m@{provider.url}", [reply]
    with store.write() as tx:
        tx.append(Auditioned(engine, script_digest(), 0.1, 1, 1, float(auditioned), 1), Authority.HARNESS)
    assert len(dream(ALONE, BROTHER, settings=Settings(seats=Seats(dreamer=engine)))) == raised
    assert len(provider.requests) == auditioned


def test_the_commands(store, dream, helm):
    dream(ALONE, BROTHER)
    [conflict] = helm.json("conflicts")
    assert f"1  “{ALONE}”\n     1 Mar 2026" in helm("conflicts").stdout
    assert "disputed" in helm("recall", "Marit").stdout
    assert "'3' is not one of" in helm.fails("conflicts", "keep", conflict["id"], "3")
    assert "The later one stands" in helm("conflicts", "keep", conflict["id"], "2").stdout
    assert helm("conflicts").stdout == "No open conflicts.\n"
