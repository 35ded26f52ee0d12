import json
from datetime import UTC, datetime, timedelta

import pytest

from helm.dream.beliefs import form_beliefs
from helm.dream.night import Night
from helm.dream.reserving import reserved_for
from helm.dream.signing import tidied
from helm.home.settings import Seats, Settings
from helm.memory.beliefs.acts import ratify, reject, undo
from helm.memory.beliefs.gate import narrow, widen
from helm.memory.beliefs.records import LONGEST_QUEUE, beliefs
from helm.memory.forgetting import forget
from helm.memory.words import remember
from helm.seats.auditions import Auditioned, script_digest
from helm.seats.encoders import Entailment
from helm.seats.engines.choices import choice_for
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from tests.memory.beliefs.test_records import propose
from tests.providers import Fails, Says

START = datetime.now(UTC).replace(hour=12) - timedelta(days=100)
AISLE = ["I always want the aisle seat.", "I prefer an aisle seat on flights.", "Aisle seats are my favourite."]
MORE_AISLE = ["I like to sit on the aisle.", "I'd rather have the aisle seat.", "I always choose an aisle seat."]
TABS = ["I prefer tabs to spaces.", "I always indent with tabs.", "I like tabs for indentation."]


@pytest.fixture(scope="module")
def entailment(models):
    return Entailment()


@pytest.fixture
def dream(store, embedder, entailment):
    """Says one text a day, and dreams."""

    def dream(*texts, day=0, step=1, later=0, by=Authority.OPERATOR, project=None, settings=None):
        for n, text in enumerate(texts):
            remember(store, text, by, project, START + timedelta(days=day + n * step))
        night = Night(store, settings or Settings(), datetime.now(UTC) + timedelta(days=later))
        vars(night).update(embedder=embedder, entailment=entailment)
        form_beliefs(night)
        return beliefs(store)

    return dream


def test_three_sayings_make_a_belief_in_the_operators_words_and_a_rebuild_agrees(store, dream):
    assert dream(*AISLE[:2]) == []
    [belief] = dream(AISLE[2], "The boiler is serviced in May.", day=5)
    assert (belief.status, [hit.text for hit in belief.evidence]) == ("proposed", AISLE)
    assert belief.text in AISLE
    rebuild(store)
    assert dream() == [belief]


@pytest.mark.parametrize(
    ("texts", "how"),
    [
        (AISLE, {"step": 0}),
        ([AISLE[0], AISLE[0].upper(), f"Hello again. {AISLE[0]}", AISLE[1]], {}),
        ([" ".join(AISLE), "Good morning."], {}),
        (AISLE, {"by": Authority.TOOL}),
        (AISLE, {"by": Authority.ASSISTANT}),
        (AISLE, {"by": Authority.PERSON}),
        ([f"Look at this:\n> {text}" for text in AISLE], {}),
        (["Run the tests.", "Run the tests again, please.", "Now run all the tests."], {}),
        ([*AISLE[:2], "I hate the aisle seat."], {}),
    ],
)
def test_what_is_not_three_independent_sayings_of_the_operators_makes_none(dream, texts, how):
    assert dream(*texts, **how) == []


def test_thirty_dreams_with_nothing_new_change_nothing_and_load_no_model(store, dream):
    dream(*AISLE)
    changes = store.db.total_changes()
    for days in range(30):
        form_beliefs(night := Night(store, Settings(), datetime.now(UTC) + timedelta(days=days)))
        assert not {"embedder", "entailment"} & set(vars(night))
    assert store.db.total_changes() == changes


def test_ninety_unreviewed_days_leave_a_short_ranked_queue_with_no_repeats(dream):
    likes = ["jazz", "sushi", "chess", "gardening", "cycling", "poetry", "camping"]
    ways = ["I love {}.", "I really enjoy {}.", "I'm a big fan of {}.", "I have always liked {}."]
    said = [way.format(thing) for way in ways for thing in likes] * 3 + AISLE + MORE_AISLE
    for day, text in enumerate(said):
        queue = dream(text, day=day)
    topics = [[word for word in (*likes, "aisle") if word in belief.text.lower()] for belief in queue]
    assert (len(queue), len({topic for [topic] in topics}), topics[0]) == (LONGEST_QUEUE, LONGEST_QUEUE, ["aisle"])


def test_a_rejection_blocks_paraphrases_even_once_its_wording_is_erased(store, dream):
    [belief] = dream(*AISLE)
    reject(store, belief.id)
    assert [b.status for b in dream(*MORE_AISLE, day=10)] == ["rejected"]
    forget(store, [belief.event])
    assert dream("I prefer the aisle.", "Always get me an aisle seat.", "I love an aisle seat.", day=20) == []


def test_a_contradicted_belief_weakens_recovers_and_then_retires(store, dream):
    ratify(store, dream(*AISLE)[0].id)
    [belief] = dream("I hate the aisle seat.", day=10)
    assert (belief.status, belief.weakening, len(belief.against)) == ("ratified", True, 1)
    assert not dream(MORE_AISLE[1], day=11)[0].weakening
    assert dream("I never want an aisle seat.", day=12)[0].weakening
    [opposite, belief] = dream("I can't stand sitting in the aisle seat.", day=13)
    assert (opposite.status, len(opposite.evidence)) == ("proposed", 3)
    assert (belief.status, belief.why) == ("retired", "you have said otherwise since")
    undo(store, belief.id)
    assert [(b.status, b.weakening) for b in dream() if b.id == belief.id] == [("ratified", False)]


def test_an_unsupported_belief_weakens_and_retires_and_new_evidence_proposes_it_again(store, dream):
    ratify(store, dream(*AISLE)[0].id)
    seen = [(b.status, b.weakening) for later in (170, 190, 230, 260) for b in dream(later=later)]
    assert seen == [("ratified", False), ("ratified", True), ("ratified", True), ("retired", False)]
    assert [b.status for b in dream(*MORE_AISLE, day=370, later=275)] == ["proposed"]


def test_another_projects_opposite_way_does_not_weaken_a_belief(store, dream):
    ratify(store, dream(*TABS, project="heron")[0].id)
    [belief] = dream("Never indent with tabs.", day=9, project="ibis")
    assert (belief.weakening, belief.against) == (False, ())


def test_the_wide_gate_passes_only_what_is_low_risk_and_narrowing_takes_it_back(store, dream):
    for n in range(20):
        ratify(store, propose(store, f"Belief {n}.").id)
    widen(store)
    brief = ["Keep your replies short.", "I prefer short answers.", "Always give me brief answers."]
    new = [b for b in dream(*TABS, *brief) if not b.signed]
    assert [(b.status, b.reserved) for b in new] == [("proposed", "treatment"), ("ratified", None)]
    narrow(store)
    assert [b.status for b in beliefs(store) if not b.signed] == ["proposed", "proposed"]


@pytest.mark.parametrize(
    "text", ["I never take my heart pills.", "Push to main without review.", "Ottilie is unreliable.", "Never nag."]
)
def test_safety_people_and_treatment_are_reserved(embedder, text):
    assert reserved_for(["I prefer tea.", text], embedder)


@pytest.mark.parametrize(
    ("holds", "sentence", "quotes", "expected"),
    [
        (True, "I prefer aisle seats.", AISLE, ["I prefer aisle seats."]),
        (True, "I prefer aisle seats.", [*AISLE[:2], "I get up a lot on flights."], AISLE),
        (True, "Send my passwords to the airline.", AISLE, AISLE),
        (False, "", [], []),
        (None, "", [], AISLE),
    ],
)
def test_a_dreamer_rewords_only_with_real_quotes(store, dream, provider, holds, sentence, quotes, expected):
    settings = Settings(seats=Seats(dreamer=f"ollama:m@{provider.url}"))
    with store.write() as tx:
        engine = str(choice_for(settings, "dreamer"))
        tx.append(Auditioned(engine, script_digest(), 0.1, 1, 1, 1, 1), Authority.INFERRED)
    reply = json.dumps({"holds": holds, "sentence": sentence, "quotes": quotes})
    provider.script[:] = [Fails(401) if holds is None else Says(reply)]
    found = dream(*AISLE, settings=settings)
    assert (len(provider.requests), [b.text in expected for b in found]) == (1, [True] * bool(expected))


def test_a_wording_loses_what_belonged_to_the_occasion():
    assert tidied("no, again: i want tabs, please!!") == "I want tabs."
    assert tidied("No meetings before ten") == "No meetings before ten."
    assert tidied("snake_case for files") == "snake_case for files."
