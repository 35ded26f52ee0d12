from datetime import UTC, datetime, timedelta

import pytest

from helm.errors import BadInput
from helm.memory.decisions.rulings import Decided
from helm.memory.recall.excerpts import excerpt
from helm.memory.recall.hits import Query
from helm.memory.recall.moments import first_moment, last_moment
from helm.memory.recall.periods import dates_in
from helm.memory.recall.search import Recall
from helm.memory.recall.unembedded import count_unembedded
from helm.memory.recall.vectors import adopt, embed_next
from helm.memory.statements.readings import EXTRACTOR, Found, Kind, Reading
from helm.memory.words import Message, Source, ToolResult
from helm.projects.identity import ensure_project
from helm.store.erase import erase
from helm.store.events import Authority
from helm.store.rebuild import rebuild

MARCH = datetime(2024, 3, 13, 12, tzinfo=UTC)  # a Wednesday
JUNE = datetime(2024, 6, 12, 12, tzinfo=UTC)


@pytest.fixture
def say(store):
    def say(text, speaker=None, at=MARCH, talk=None, project=None, payload=Message, asks=False):
        authority = Authority.TOOL if payload is ToolResult else Authority.PERSON if speaker else Authority.OPERATOR
        with store.write() as tx:
            words, project = payload(text, Source("chat"), speaker, asks=asks), project and ensure_project(tx, project)
            return tx.append(words, authority, said_at=at, conversation=talk, project=project)

    return say


@pytest.fixture
def search(store, embedder):
    """With so few candidates that a filter applied after them would show."""
    adopt(store, embedder)
    recall = Recall(store, embedder, candidates=8)

    def search(text, **options):
        while embed_next(store, embedder):
            pass
        return recall.search(Query(text, **options))

    return search


def texts(hits):
    return [hit.text for hit in hits]


def test_an_answer_is_found_by_its_question_and_comes_with_its_neighbours(say, search):
    say("The bakery on the corner shut.", "Ines", talk="other")
    talk = ["Where did you go on holiday?", "oh", "Madeira, with my cousins", "Lovely."]
    for speaker, text in zip(("Ines", "Tom", "Tom", "Ines"), talk, strict=True):
        say(text, speaker, talk="t")
    say("I fixed the gutter.", "Tom", talk="third")
    best = search("Where did Tom go on holiday?")[0]
    assert (best.text, texts(best.neighbours)) == (talk[2], [talk[1], talk[3]])


def test_talk_about_someone_competes_with_their_own_words(say, search):
    say("Good morning, all.", "Pavel", talk="a")
    about = say("Pavel drives a blue van.", talk="b")
    say("I drive a red van.", "Ottilie", talk="c")
    assert search("What van does Pavel drive?")[0].id == about.id


def test_neighbours_stay_within_the_project_and_the_time(say, search):
    say("The vault code is elsewhere.", talk="t", project="borealis")
    ours = say("The vault is in the cellar.", talk="t", project="atlas")
    say("The vault moved upstairs.", talk="t", project="atlas", at=JUNE)
    assert not any("elsewhere" in str(hit) for hit in search("vault", project=ours.project))
    [hit] = search("vault", project=ours.project, as_of=MARCH)
    assert (hit.id, hit.neighbours) == (ours.id, ())


def test_filters_apply_before_the_best_are_chosen(say, search, store):
    hers, naming = say("Lunch was late.", "Zoë Marsh"), say("Ask Zoe about it.", at=MARCH - timedelta(9))
    output = say("deploy: a long log of other things", payload=ToolResult, at=JUNE + timedelta(9))
    for n in range(100):
        say(f"Deploy window {n}.", "Tom", at=JUNE)
    with store.write() as tx:
        tx.append(Reading(EXTRACTOR, (Found(0, 15, Kind.FACT, 1),)), Authority.INFERRED, parents=[hers.id])
    for filters, expected in [
        ({"person": "zoe"}, {hers, naming}),
        ({"person": "me"}, {naming}),
        ({"person": "Nobody"}, set()),
        ({"kind": "tool_result"}, {output}),
        ({"kind": "fact"}, {hers}),
        ({"since": MARCH, "until": MARCH}, {hers}),
        ({"as_of": MARCH}, {hers, naming}),
    ]:
        assert {hit.id for hit in search("deploy window", k=2, **filters)} == {event.id for event in expected}, filters


@pytest.mark.parametrize("filters", [{"kind": "rumour"}, {"person": '"'}, {"since": JUNE, "until": MARCH}])
def test_an_impossible_filter_is_refused(search, filters):
    with pytest.raises(BadInput):
        search("anything", **filters)


def test_a_decisions_wording_finds_its_message_until_it_is_erased(say, search, store):
    proposal, message = say("Two options.", "Bot", talk="t"), say("The second one.", talk="t")
    decided = Decided("d1", message.id, "Keep the sessions in Quokkabase.", proposal=proposal.id)
    with store.write() as tx:
        tx.append(decided, Authority.OPERATOR, conversation="t", parents=[message.id])
    after = say("Thanks.", talk="t")
    hits, projection = search("quokkabase"), store.rows("SELECT * FROM passages")
    assert (hits[0].text, [hit.id for hit in hits].count(message.id)) == ("The second one.", 1)
    assert [hit.id for hit in hits[0].neighbours] == [proposal.id, after.id]
    assert [hit.id for hit in search("database", kind="decision")] == [message.id]
    rebuild(store)
    assert (store.rows("SELECT * FROM passages"), count_unembedded(store), search("quokkabase")) == (
        projection,
        0,
        hits,
    )
    erase(store, [message.id])
    assert message.id not in [hit.id for hit in search("quokkabase")]
    assert b"uokkab" not in store.home.store.read_bytes()


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("invioce", "The invoice came."),
        ("restarant", "Two restaurants shut."),
        ("cafe", "Meet at the café."),
        ("cafe\u0301", "Meet at the cafe."),
        ("Lodz", "She moved to Łódź."),
        ("猫", "我的猫很可爱"),
        ("retry policy", "See RetryPolicy."),
        ("9fceb02", "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8."),
    ],
)
def test_a_word_is_found_however_it_is_written(say, store, embedder, query, text):
    say("Something else entirely.")
    say(text)
    assert texts(Recall(store, embedder).search(Query(query))) == [text]


@pytest.mark.parametrize(
    "alike",
    [
        ("parse_config", "parse_configs", "parse_config_file", "parseConfig"),
        ("1.2.3", "1.2.30", "1.2.3.4", "11.2.3"),
        ("src/app/main.py", "src/app/main.pyi", "src/main/app.py"),
        ("OPS-412", "OPS-4120", "DEV-412", "OPS-421"),
        ("UserStore", "UserStores", "user store"),
    ],
)
def test_the_exact_identifier_beats_its_look_alikes(say, search, alike):
    say(f"after a long and uneventful run, the job stopped at {alike[0]}.", payload=ToolResult)
    for other in alike[1:]:
        say(f"What happened with {other} was bad.")
    assert search(f"what happened with {alike[0]}")[0].kind == "tool_result"


def test_tool_traffic_and_questions_to_helm_rank_below_talk(say, search):
    talk = say("The migration failed because the disk was full.")
    for n in range(60):
        say(f"migration failed, step {n}", payload=ToolResult)
    say("Why did the migration fail?", asks=True)
    assert search("Why did the migration fail?")[0].id == talk.id


@pytest.mark.parametrize("when", ["in March", "on 13 March 2024", "2024-03-13", "three months ago"])
def test_a_date_in_the_question_favours_what_was_said_then(say, search, when):
    then = say("I cooked a stew.")
    say("I cooked a risotto.", at=JUNE)
    assert search(f"What did I cook {when}?", as_of=JUNE + timedelta(1))[0].id == then.id


@pytest.mark.parametrize(
    ("question", "days"),
    [
        ("yesterday", ["03-12 03-13"]),
        ("last week", ["03-04 03-11"]),
        ("last month", ["02-01 03-01"]),
        ("last Friday", ["03-08 03-09"]),
        ("the last week of May 2023", ["05-01 06-01"]),
        ("may I see ticket OPS-2024 on 31 February", []),
    ],
)
def test_periods(question, days):
    periods = dates_in(question, MARCH.replace(tzinfo=None).astimezone()).periods
    assert [" ".join(f"{datetime.fromtimestamp(t, UTC).astimezone():%m-%d}" for t in ends) for ends in periods] == days


def test_a_filters_date_covers_all_of_itself():
    assert f"{first_moment('2024-02'):%d %H} {last_moment('2024-02'):%d %H}" == "01 00 29 23"
    with pytest.raises(BadInput):
        first_moment("2024-13")


def test_a_deep_search_rereads_the_best(say, search):
    answer = say("The ferry leaves at nine.")
    say("The ferry company leaves a lot to be desired.")
    assert search("What time does the ferry leave?", deep=True)[0].id == answer.id


def test_keywords_serve_while_a_new_embedder_catches_up(say, search, store, embedder):
    class Narrower:
        name, dimensions = "narrower", 200

        def embed(self, texts):
            return embedder.embed(texts)[:, :200]

    puppy, _ = say("My puppy chewed the sofa."), say("The invoice came.")
    search("puppy")
    recall = Recall(store, Narrower())
    assert recall.search(Query("puppy"))[0].id == puppy.id
    adopt(store, recall.embedder)
    assert (count_unembedded(store), recall.search(Query("dog"))) == (2, [])
    assert recall.search(Query("puppy"))[0].id == puppy.id
    embed_next(store, recall.embedder)
    assert recall.search(Query("dog"))[0].id == puppy.id


def test_an_excerpt_shows_the_words_that_matched():
    shown = excerpt("Nothing here. " * 60 + "The herons nest by the weir. " + "Nor here. " * 60, "heron weir", 200)
    assert "herons nest by the weir" in shown
    assert len(shown) <= 202


def test_the_command_gives_the_same_hits_up_or_down(helm, say):
    kept = say("The kiln is fired on Fridays.", "Ines")
    say("The kiln cracked.", "Ines", at=JUNE)
    say("The kiln is new.")
    arguments = (
        "recall",
        "kiln",
        "--person",
        "ines",
        "--kind",
        "message",
        "--since",
        "2024",
        "--as-of",
        "2024-03",
        "--deep",
    )
    down = helm.json(*arguments)
    helm("up")
    assert [hit["id"] for hit in helm.json(*arguments)] == [hit["id"] for hit in down] == [kept.id]
    assert "not a date" in helm.fails("recall", "kiln", "--until", "soon")
