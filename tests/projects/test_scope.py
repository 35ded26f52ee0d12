"""What one project reads of another, through every kind of read."""

import pytest

from helm.briefing import muting, review
from helm.errors import BadInput
from helm.home.paths import prepare_home
from helm.home.settings import Models
from helm.memory.decisions.acts import decide
from helm.memory.decisions.rulings import decisions
from helm.memory.entities.cards import everyone
from helm.memory.indexing import Indexer
from helm.memory.promises.owed import promises
from helm.memory.recall.hits import Query
from helm.memory.truth.conflicts import Conflicted, conflicts
from helm.memory.words import Source, remember
from helm.projects.linking import grant
from helm.projects.merging import merge, propose, unmerge
from helm.projects.vocabulary import reword
from helm.store.events import Authority, new_id
from helm.tetraform.results import Recorded, results
from tests.frontman.test_turn import awake, turn
from tests.projects.test_identity import named

SAID = (
    "The Narwhal budget is 40k.",
    "I promised Priya the report by Friday.",
    "My accountant is Priya Raman.",
    "The office is in Leeds.",
    "Everyone works from York.",
    "Each tile is rendered twice.",
    "A cell is cached for a week.",
)


@pytest.fixture(scope="module")
def frontman(models, tmp_path_factory):
    with awake(prepare_home(tmp_path_factory.mktemp("home")), models=Models(chat="/no/model.gguf")) as frontman:
        store = frontman.store
        said = [remember(store, text, Authority.OPERATOR, "theirs") for text in SAID]
        decide(store, "Use Postgres for billing.", project="theirs")
        Indexer(store, models).drain()
        with store.write() as tx:
            sides = [tx.value("SELECT id FROM statements WHERE message = ?", each.seq) for each in said[3:5]]
            tx.append(Conflicted(*sides, 0.9), Authority.INFERRED, parents=[each.id for each in said[3:5]])
            result = Recorded(
                "Backups take an hour.", Source("research"), order="o", branch="b", confidence="established"
            )
            tx.append(result, Authority.ASSISTANT, project=said[0].project)
        yield frontman


@pytest.fixture
def pair(frontman):
    return named(frontman.store, "theirs"), named(frontman.store, new_id())


def reads(frontman, project):
    store = frontman.store
    return {
        "recall": any("40k" in hit.text for hit in frontman.recall.search(Query("Narwhal budget", project=project))),
        "chat": "40k" in turn(frontman, "What is the Narwhal budget?", project=project, limited=True).text,
        **{read.__name__: bool(read(store, project)) for read in (decisions, promises, conflicts, everyone, results)},
    }


@pytest.mark.parametrize(("join", "part"), [(grant, lambda *given: grant(*given, stands=False)), (merge, unmerge)])
def test_another_project_is_read_only_between_joining_and_parting(frontman, pair, join, part):
    theirs, ours = pair
    assert True not in (before := reads(frontman, ours)).values()
    join(frontman.store, theirs, ours)
    assert reads(frontman, ours) == dict.fromkeys(before, True)
    part(frontman.store, theirs, ours)
    assert reads(frontman, ours) == before


def test_a_grant_gives_reading_only(frontman, pair):
    (theirs, ours), store, talk = pair, frontman.store, new_id()
    grant(store, theirs, ours)
    assert review.queue(store, ours) == []
    with pytest.raises(BadInput, match="no question"):
        review.rule(store, conflicts(store, ours)[0].id, "later", project=ours)
    with pytest.raises(BadInput, match="Nothing with the id"):
        muting.mute(store, promises(store, ours)[0].id, ours)
    for line in ("The Narwhal budget is now 50k.", "forget everything about the Narwhal budget", "yes"):
        reply = turn(frontman, line, talk, project=ours, limited=True)
    assert reply.text.startswith("Erased")
    assert all(reads(frontman, theirs).values())


def test_recall_by_either_word_finds_both_as_they_were_said(frontman, pair):
    reword(frontman.store, pair[0], "tile", "cell")
    for word in ("tile", "cell"):
        assert {hit.text for hit in frontman.recall.search(Query(word, 2, pair[0]))} == set(SAID[-2:])


def test_a_merge_is_ratified_and_undone_in_chat(frontman, pair):
    store, talk = frontman.store, new_id()
    with store.write() as tx:
        asked = propose(tx, *pair, "They look alike.")
    reply = turn(frontman, "let's do the review", talk)
    assert "A conflict" in reply.text
    assert "Merge the project theirs" in turn(frontman, "skip", talk).text
    assert turn(frontman, "yes", talk).text.startswith("Ratified")
    assert decisions(store, pair[1])
    turn(frontman, "undo", talk)
    assert (decisions(store, pair[1]), review.queue(store)[-1].id) == ([], asked)
