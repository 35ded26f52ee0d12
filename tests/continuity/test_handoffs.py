import pytest

from helm.continuity.capsule.building import build_capsule
from helm.continuity.handing.handoffs import hand_off, handoffs, record_handoff
from helm.errors import BadInput, HelmError, NotAllowed
from helm.memory.forgetting import forget
from helm.projects.identity import find_project
from helm.projects.policy import change_policy
from helm.store.rebuild import rebuild


@pytest.fixture
def atlas(store, talk):
    talk("We decided to use Postgres for the ledger.", project="atlas")
    talk("We decided to paint the boat vermilion.", project="borealis")
    return find_project(store, "atlas")


def test_a_handoff_is_of_one_project_and_records_references_and_a_checkpoint(store, atlas):
    before = store.head().seq
    capsule, handed = hand_off(store, " ChatGPT ", atlas)
    assert ("Postgres" in capsule.text, "vermilion" in capsule.text) == (True, False)
    assert (handed.provider, handed.project, handed.scope) == ("chatgpt", "atlas", "project")
    assert list(handed.sources) == capsule.sources
    assert handed.decisions
    assert "Postgres" not in store.value("SELECT body FROM payloads JOIN handoffs USING (seq)")
    assert any("checkpoint" in kind for kind in store.column("SELECT type FROM events WHERE seq > ?", before))
    rebuild(store)
    assert handoffs(store, atlas, 9) == [handed]
    assert handoffs(store, find_project(store, "borealis"), 9) == []


def test_the_same_capsule_to_the_same_tool_is_recorded_once(store, atlas, talk):
    def record(tool):
        return record_handoff(store, build_capsule(store, atlas), tool, atlas).id

    first, head = record("codex"), store.head()
    assert (record("Codex"), store.head()) == (first, head)
    assert record("gemini") != first
    talk("We decided to ship on Friday.", project="atlas")
    assert record("codex") != first


def test_forgetting_a_source_erases_the_handoff_and_stops_a_capsule_that_is_on_its_way(store, atlas):
    capsule, handed = hand_off(store, "codex", atlas)
    forget(store, handed.decisions)
    assert handoffs(store, None, 9) == []
    with pytest.raises(HelmError, match="erased"):
        record_handoff(store, capsule, "codex", atlas)


def test_a_refusal_writes_nothing(store, atlas):
    other = store.value("SELECT conversation FROM events WHERE type = 'message' AND project != ?", atlas)
    change_policy(store, "borealis", local_only=True)
    head = store.head()
    with pytest.raises(NotAllowed, match="local-only"):
        hand_off(store, "codex", find_project(store, "borealis"))
    for provider, conversation in ((" ", None), ("x" * 61, None), ("\x1b[2J", None), ("codex", other)):
        with pytest.raises(BadInput):
            hand_off(store, provider, atlas, conversation)
    assert store.head() == head


def test_the_command_prints_only_the_capsule_and_learns_where_it_was_taken_up(helm, store, atlas, talk):
    text = helm("handoff", "codex", "--project", "atlas", "--budget", 600).stdout
    assert text == build_capsule(store, atlas, budget=600).text + "\n"
    talk(f"{text}\nCarry on from there.", project="atlas")
    pasted_in = store.value("SELECT conversation FROM events WHERE type = 'message' ORDER BY seq DESC")
    assert [handed["response"] for handed in helm.json("handoffs")] == [pasted_in]
