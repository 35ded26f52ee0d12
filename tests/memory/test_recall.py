from datetime import UTC, datetime

import pytest

from helm.errors import BadInput
from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.memory.recall.unembedded import count_unembedded
from helm.memory.recall.vectors import adopt, embed_next
from helm.memory.words import Message, Source, System, ToolResult, remember
from helm.projects.identity import ensure_project
from helm.store.events import Authority, Erased

NOTES = [
    "My puppy chewed through the sofa cushions.",
    "The build fails with error ZX4417 on the runner.",
    "We land in Lisbon on Tuesday evening.",
    "The plumber's invoice came to 340 euros.",
    "下周三和王医生见面",
]
CHAT = Source("chat")


def keep(store, *payloads, authority=Authority.OPERATOR, project=None, **envelope):
    with store.write() as tx:
        project = project and ensure_project(tx, project)
        return [tx.append(payload, authority, project=project, **envelope) for payload in payloads]


@pytest.fixture
def recall(store, embedder):
    adopt(store, embedder)
    return Recall(store, embedder)


@pytest.fixture
def search(store, embedder, recall):
    """Search once everything is embedded."""

    def search(text, **options):
        while embed_next(store, embedder):
            pass
        return recall.search(Query(text, **options))

    return search


@pytest.fixture
def notes(store):
    return [
        keep(
            store, Message(text, Source("list", "/notes.jsonl", n, f"m{n}")), said_at=datetime(2024, 3, n, tzinfo=UTC)
        )[0]
        for n, text in enumerate(NOTES, 1)
    ]


def test_an_empty_store_gives_no_hits(search):
    assert search("anything") == []


def test_every_hit_carries_its_source_date_and_authority(notes, search):
    hits, events = search("puppy build Lisbon invoice"), {event.id: event for event in notes}
    assert len(hits) >= 4
    for hit in hits:
        event = events[hit.id]
        assert (hit.text, hit.source, hit.at) == (event.payload.text, event.payload.source, event.said_at)
        assert (hit.authority, hit.where) == ("operator", f"notes.jsonl:{hit.source.line}")


@pytest.mark.parametrize(("query", "note"), [("zx4417", 1), ("invoices", 3), ("医生", 4)])
def test_a_keyword_is_found_before_anything_is_embedded(notes, store, recall, query, note):
    assert count_unembedded(store) == len(NOTES)
    assert recall.search(Query(query))[0].text == NOTES[note]


@pytest.mark.parametrize(("query", "note"), [("dog ruined furniture", 0), ("flight arrival Portugal", 2)])
def test_a_meaning_is_found_with_no_word_in_common(notes, search, query, note):
    assert search(query)[0].text == NOTES[note]


def test_what_is_stored_after_one_search_is_found_by_the_next(notes, store, search):
    search("bicycle")
    event = remember(store, "My bicycle is at the station.", Authority.OPERATOR)
    assert search("bicycle")[0].id == event.id


def test_a_project_is_scoped_before_the_best_are_chosen(store, search):
    [ours] = keep(store, Message("Someone once mentioned a deploy, among many other things.", CHAT), project="atlas")
    keep(store, *(Message(f"Deploy window {n}.", CHAT) for n in range(450)), project="borealis")
    keep(store, Message("Deploy window.", CHAT))
    assert ours.id not in [hit.id for hit in search("deploy window", k=3)]
    assert [hit.id for hit in search("deploy window", k=3, project=ours.project)] == [ours.id]


def test_a_project_with_nothing_in_it_sees_nothing(notes, store, search):
    with store.write() as tx:
        project = ensure_project(tx, "empty")
    assert search("puppy", project=project) == []


@pytest.mark.parametrize(
    "syntax",
    [
        '"ZX4417',
        "NOT ZX4417",
        "ZX4417 AND",
        "NEAR(ZX4417",
        "nope: ZX4417",
        "-ZX4417*",
        "^{ZX4417}",
        "ZX4417'; --",
        "ZX4417\0\ud800",
    ],
    ids=ascii,
)
def test_search_syntax_in_a_query_stays_text(notes, search, syntax):
    assert search(syntax)[0].text == NOTES[1]


@pytest.mark.parametrize("query", ['"', "*", "()", "the", "_"])
def test_a_query_with_no_keyword_is_no_error(notes, search, query):
    assert {hit.text for hit in search(query)} <= set(NOTES)


def test_helms_own_replies_and_harness_text_are_never_recalled(store, search):
    [said] = keep(store, Message("The gate is green.", CHAT))
    keep(store, Message("The gate is red.", CHAT, route="chat"), authority=Authority.ASSISTANT)
    keep(store, System("The gate is blue.", CHAT), authority=Authority.HARNESS)
    assert [hit.id for hit in search("The gate is red.")] == [said.id]


def test_tool_output_is_found_but_is_not_evidence(store, search):
    keep(store, ToolResult("fatal: index file corrupt", CHAT), authority=Authority.TOOL)
    assert [(hit.kind, hit.authority) for hit in search("index corrupt")] == [("tool_result", "tool")]
    assert search("index corrupt", evidence_only=True) == []


def test_a_long_message_is_one_hit_that_shows_the_part_that_matched(store, search):
    filler = "The minutes go on about the weather. " * 60
    text = f"{filler}The spare key is under the heron statue. {filler}"
    keep(store, Message(text, CHAT))
    [hit] = search("heron statue")
    assert "under the heron statue" in hit.text
    assert hit.text == hit.span.of(text) != text


def test_an_erased_message_is_gone_from_the_next_search(notes, store, search):
    assert search("puppy")[0].id == notes[0].id
    with store.write() as tx:
        tx.append(Erased((notes[0].id,)), Authority.OPERATOR)
        tx.execute("DELETE FROM payloads WHERE seq = ?", notes[0].seq)
    assert notes[0].id not in [hit.id for hit in search("puppy")]
    assert search("Lisbon")[0].id == notes[2].id


def test_k_bounds_the_hits_and_searching_records_nothing(notes, store, search):
    head = store.head()
    assert len(search("puppy build Lisbon invoice", k=2)) == 2
    assert store.head() == head


@pytest.mark.parametrize("query", [Query(" "), Query("x" * 200_001), Query("x", k=0), Query("x", k=10**6)])
def test_an_unreasonable_query_is_refused(recall, query):
    with pytest.raises(BadInput):
        recall.search(query)
