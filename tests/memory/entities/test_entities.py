import itertools
from datetime import UTC, datetime, timedelta

import pytest

from helm.errors import BadInput
from helm.memory.entities import acts
from helm.memory.entities.cards import candidates, card_of, everyone, most_mentioned, questions, the_entity
from helm.memory.entities.records import ENTITIES, EntityKind
from helm.memory.forgetting import forget
from helm.memory.indexing import Indexer
from helm.memory.words import Message, Source
from helm.store.events import Authority
from helm.store.rebuild import rebuild


@pytest.fixture
def talk(store, models):
    """Banks a conversation and returns its messages' ids. A plain string is the operator's; a pair is another person's."""
    days = itertools.count()

    def talk(*turns, project=None):
        day, ids = next(days), []
        with store.write() as tx:
            for n, turn in enumerate(turns):
                speaker, text = (None, turn) if isinstance(turn, str) else turn
                at = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=day, seconds=n)
                authority = Authority.PERSON if speaker else Authority.OPERATOR
                message = Message(text, Source("chat"), speaker)
                ids.append(tx.append(message, authority, said_at=at, project=project, conversation=f"day {day}").id)
        Indexer(store, models).drain()
        return ids

    return talk


def card(store, name, project=None):
    return card_of(store, the_entity(store, name, project), project)


def lines(store, name, project=None):
    found = card(store, name, project)
    return {line.text: line for line in (*found.facts, *found.state, *found.engage, *found.moments, *found.unknowns)}


def pronouns(store):
    return store.column("SELECT entity FROM placed_mentions WHERE form = 'pronoun'")


def test_a_name_its_parts_and_a_relation_are_one_entity(store, talk):
    talk("Tomás Berg is our accountant.")
    assert len({the_entity(store, name).id for name in ("tomas berg", "Tomas", "Berg", "the accountant")}) == 1


def test_a_relation_gains_its_name_later(store, talk):
    talk("My mum is allergic to penicillin.")
    assert card(store, "my mother").unnamed
    talk("My mother is called Astrid.")
    assert "My mum is allergic to penicillin." in lines(store, "Astrid")


def test_another_persons_wife_is_not_the_operators(store, talk):
    talk("My wife Ingrid is a pilot.", ("Kofi", "My wife Abena is a surgeon."), 'Olaf said "my wife is a judge".')
    assert the_entity(store, "Kofi's wife").name == "Abena"
    assert list(lines(store, "my wife")) == ["My wife Ingrid is a pilot."]


def test_a_pronoun_puts_its_sentence_on_the_card_with_its_source(store, talk):
    _, second = talk("My sister Ingrid is a pilot.", "She is allergic to penicillin.")
    line = lines(store, "Ingrid")["She is allergic to penicillin."]
    assert (line.message, line.authority) == (second, Authority.OPERATOR)


@pytest.mark.parametrize(
    "turns",
    [
        ["I met Priya and Hannah yesterday. She is moving to Leeds."],
        ["I had lunch with Dr. Rao. The waiter was rude and he dropped the soup."],
        ["Hannah told me that a nurse came by and she was very kind."],
        ["Hannah lives in Leeds.", "My neighbour has a new car.", "She is a judge."],
        ["Thanks, Hannah! That was kind.", "She is a judge."],
        ["My brother Olaf is a pilot. She is a judge."],
    ],
)
def test_a_doubtful_pronoun_stays_unlinked(store, talk, turns):
    talk(*turns)
    assert pronouns(store) == []


def test_greetings_and_headings_are_not_names(store, talk):
    talk("Hey Melanie! I have a new job.", "Woohoo Melanie!", "We need to fix the Message Text Color.")
    assert [entity.aliases for entity in everyone(store)] == [("Melanie",)]


def test_a_shared_first_name_is_asked_about_and_not_linked(store, talk):
    talk("Tomas Berg lives in Oslo.", "Tomas Lindqvist is a judge.")
    talk("Tomas is allergic to nuts.")
    with pytest.raises(BadInput, match="Which one"):
        the_entity(store, "Tomas")
    assert list(lines(store, "Tomas Berg")) == ["Tomas Berg lives in Oslo."]


def test_a_doubtful_merge_is_a_question_that_can_be_declined(store, talk):
    talk("My boss Gunnar hates meetings.", "Gunnar Hale is our plumber.")
    [question] = questions(store)
    acts.undo(store, question.id)
    assert questions(store) == []
    assert the_entity(store, "my boss").id != the_entity(store, "my plumber").id


def test_look_alikes_stay_apart_among_a_thousand(store, talk):
    people = [f"Marta Kov{a}{b}{c}" for a, b, c in itertools.product("aeiou", "bdgklmnprt", "aeioubdgkz")]
    rooms = [f"Room {number}" for number in range(101, 601)]
    talk(*(f"{name} lives in Oslo." for name in people), *(f"{room} is on the top floor." for room in rooms))
    found = [candidates(store, name) for name in (*people, *rooms)]
    assert [[entity.aliases for entity in each] for each in found] == [[(name,)] for name in (*people, *rooms)]


def test_an_edit_shows_until_undone(store, talk):
    talk("My dog Biscuit is allergic to chicken.")
    [line] = lines(store, "Biscuit").values()
    acts.edit(store, "Biscuit", "Sir Biscuit", EntityKind.THING, ["Bix"], [line.statement])
    assert (card(store, "Bix").name, card(store, "Bix").kind, lines(store, "Bix")) == ("Sir Biscuit", "thing", {})
    acts.undo(store)
    assert (card(store, "my dog").name, len(lines(store, "my dog")), candidates(store, "Bix")) == ("Biscuit", 1, [])


def test_a_merge_and_a_split_undo(store, talk):
    talk("Robert lives in Oslo.", "Bobby lives in Lund.")
    before = everyone(store)
    merge = acts.merge(store, "Bobby", "Robert")
    assert len(lines(store, "Bobby")) == 2
    acts.split(store, "Robert", ["Bobby"])
    assert list(lines(store, "Bobby")) == ["Bobby lives in Lund."]
    acts.undo(store)
    assert len(lines(store, "Bobby")) == 2
    acts.undo(store, merge)
    assert everyone(store) == before


def test_a_scoped_card_shows_nothing_of_another_project(store, talk):
    talk("Ingrid Solberg lives in Oslo.", project="work")
    talk("My wife Ingrid Solberg is allergic to penicillin.", "Olaf lives in Lund.", project="home")
    assert len(lines(store, "Ingrid")) == 2
    assert list(lines(store, "Ingrid", "work")) == ["Ingrid Solberg lives in Oslo."]
    assert card(store, "Ingrid", "work").aliases == ("Ingrid Solberg",)
    assert candidates(store, "my wife", "work") == candidates(store, "Olaf", "work") == []


def test_erasing_the_only_message_that_names_someone_leaves_the_name_in_no_file(store, talk):
    named, *_ = talk("My dentist Zorvanek lives in Oslo.", "She is allergic to latex.", "My dentist hates email.")
    assert the_entity(store, "my dentist").name == "Zorvanek"
    forget(store, [named])
    assert card(store, "my dentist").unnamed
    files = [path for path in store.home.root.rglob("*") if path.is_file()]
    assert [path for path in files if b"zorvanek" in path.read_bytes().lower()] == []


def test_a_rebuild_gives_identical_tables(store, talk):
    talk("My wife Ingrid is a pilot. She lives in Oslo.", "Robert lives in Oslo.", "Bobby lives in Lund.")
    acts.merge(store, "Bobby", "Robert")
    acts.split(store, "Ingrid", ["my wife"])
    acts.undo(store)
    acts.edit(store, "Ingrid", aliases=["Inga"])
    before = [store.rows(f"SELECT * FROM {table}") for table in ENTITIES.tables]
    rebuild(store)
    assert all(before)
    assert [store.rows(f"SELECT * FROM {table}") for table in ENTITIES.tables] == before


def test_the_most_mentioned_follow_the_scope_and_erasure(store, talk):
    def names(**options):
        return [entity.name for entity, _ in most_mentioned(store, 5, **options)]

    talk("Tomás Berg is a painter.", project="studio")
    said = talk("Astrid Lund lives by the sea.", "Astrid Lund has a boat.", "Astrid Lund hates mornings.")
    assert (names(), names(skip=1), names(project="studio")) == (["Astrid Lund", "Tomás Berg"], *[["Tomás Berg"]] * 2)
    forget(store, said)
    assert names() == ["Tomás Berg"]
    assert store.value("SELECT sum(times) FROM mention_tallies") == store.value("SELECT count(*) FROM mention_rows")
