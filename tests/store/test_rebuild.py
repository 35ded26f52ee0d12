import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.memory.recall.unembedded import count_unembedded
from helm.memory.recall.vectors import adopt, embed_next
from helm.memory.words import Artifact, Message, Source, System, ToolResult, remember
from helm.projects.identity import ensure_project, project_of_folder
from helm.store.events import Authority, Erased
from helm.store.ledger import StoreDamaged
from helm.store.rebuild import rebuild
from helm.store.verify import verify

STEPS = st.fixed_dictionaries(
    {
        "kind": st.sampled_from([Message, Artifact, ToolResult, System]),
        "text": st.builds(str.__mul__, st.text(), st.sampled_from([1, 90])),
        "authority": st.sampled_from(Authority),
        "project": st.sampled_from([None, "atlas", "Atlas", "/src/atlas", "/old/atlas"]),
        "derived": st.booleans(),
        "erased": st.booleans(),
    }
)


def take(store, kind, text, authority, project, derived, erased):
    with store.write() as tx:
        project = project and (project_of_folder if "/" in project else ensure_project)(tx, project)
        parents = tx.column("SELECT id FROM events ORDER BY seq DESC LIMIT 2") if derived else []
        event = tx.append(kind(text, Source("list")), authority, project=project, conversation="c", parents=parents)
        if erased:
            tx.append(Erased((event.id,)), Authority.OPERATOR)
            tx.execute("DELETE FROM payloads WHERE seq = ?", event.seq)


def contents(store):
    """Every ordinary table, so that a projection which its feature forgot to list is compared too."""
    tables = store.column("SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    return {table: sorted(store.rows(f"SELECT * FROM {table}"), key=repr) for table in tables}


@settings(derandomize=True, database=None, deadline=None, max_examples=25)
@given(st.lists(STEPS, max_size=8))
def test_a_rebuild_gives_identical_projections(new_store, steps):
    with new_store() as store:
        for step in steps:
            take(store, **step)
        before = contents(store)
        assert rebuild(store) == store.head().seq
        assert contents(store) == before
        assert verify(store).problems == []


def test_a_rebuild_restores_projections_that_were_lost(store):
    remember(store, "The boiler was serviced in May.", Authority.OPERATOR, "house")
    before = contents(store)
    for table in store.schema.tables:
        store.rows(f"DELETE FROM {table}")
    assert contents(store) != before
    rebuild(store)
    assert contents(store) == before


def test_a_rebuild_misses_nothing_in_a_long_ledger(store):
    with store.write() as tx:
        for n in range(2100):
            tx.append(Message(f"Note {n}.", Source("chat")), Authority.OPERATOR)
    before = contents(store)
    assert rebuild(store) == 2100
    assert contents(store) == before


def test_a_rebuild_keeps_the_embeddings(store, embedder):
    for text in ("The invoice is overdue.", "My puppy chewed the sofa.", "We land on Tuesday."):
        remember(store, text, Authority.OPERATOR)
    adopt(store, embedder)
    embed_next(store, embedder)
    rebuild(store)
    assert count_unembedded(store) == 0
    assert "puppy" in Recall(store, embedder).search(Query("dog ruined furniture"))[0].text


def test_a_ledger_known_to_be_damaged_is_not_rebuilt_from(store, unguarded):
    remember(store, "Pay 100.", Authority.OPERATOR)
    with unguarded(store) as db:
        db.execute("UPDATE payloads SET body = replace(body, '100', '900')")
    verify(store)
    with pytest.raises(StoreDamaged, match="edited"):
        rebuild(store)
