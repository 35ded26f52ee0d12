import random
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from helm.briefing import review
from helm.briefing.digest import present_digest
from helm.errors import BadInput
from helm.home.tokens import Caller
from helm.memory.decisions.acts import decide
from helm.memory.forgetting import Selection, forget, select
from helm.projects import merging, referrals
from helm.projects.identity import find_project, project_names, scope_for
from helm.projects.lineage import EDGES, edges, grants, members, naming_history, readable
from helm.projects.linking import edge_named, grant, link
from helm.projects.lookalikes import propose_merges
from helm.projects.merging import merge, unmerge
from helm.projects.naming import alias, rename
from helm.projects.policy import change_policy, local_only, must_stay_local
from helm.projects.vocabulary import other_wordings, reword, rewording
from helm.store.rebuild import rebuild
from tests.projects.test_identity import named, of_folder


@pytest.fixture
def abc(store):
    return [named(store, name) for name in "abc"]


def test_every_former_name_keeps_working_and_can_be_taken_back(store):
    project = named(store, "atlas")
    rename(store, project, "globe")
    alias(store, project, "maps")
    assert project_names(store) == {project: "globe"}
    rename(store, project, "atlas")
    assert project_names(store) == {project: "atlas"}
    assert {scope_for(store, Caller("x", "assistant", project), name) for name in ("Globe", "maps")} == {project}
    assert [naming.kind for naming in naming_history(store, project)] == ["named", "renamed", "alias", "renamed"]


@pytest.mark.parametrize("name", ["atlas", "GLOBE", " maps", "ma\u200bps", "ｍａｐｓ"])
def test_no_name_can_be_taken_by_another_project(store, name):
    project, other = of_folder(store, "/src/atlas"), named(store, "other")
    rename(store, project, "globe")
    alias(store, project, "maps")
    for act in (rename, alias):
        with pytest.raises(BadInput, match="belongs to globe"):
            act(store, other, name)
    assert of_folder(store, f"/elsewhere/{name}") != project
    assert named(store, name) == find_project(store, name) == project


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("/x/.git/worktrees/1", "x"),
        ("/x/repo/.worktrees/1/src", "repo"),
        ("C:\\repo\\.claude\\worktrees\\fix", "repo"),
        ("/taxes/2026", "taxes/2026"),
    ],
)
def test_a_worktree_or_a_number_is_not_a_name(store, folder, name):
    project = of_folder(store, folder)
    assert project_names(store) == {project: name}


@pytest.mark.parametrize("edge", [edge for edge in EDGES if edge != "merged_into"])
def test_an_edge_is_seen_from_both_ends_makes_no_circle_and_opens_nothing(store, abc, edge):
    a, b, c = abc
    link(store, a, edge_named(edge.upper()), b)
    link(store, b, edge, c)
    assert [(e.source_name, e.edge, e.target_name) for e in edges(store, b)] == [("a", edge, "b"), ("b", edge, "c")]
    assert readable(store, b) == [b]
    with pytest.raises(BadInput, match="circle"):
        link(store, c, edge, a)
    link(store, a, edge, b, stands=False)
    assert edges(store, a) == []


def test_merges_chain_and_come_apart(store, abc):
    a, b, c = abc
    decide(store, "Use tabs.", project="a")
    link(store, a, "forked_from", b)
    assert merge(store, a, b).decisions == 1
    assert merge(store, b, c).projects == ["b", "a"]
    assert (set(members(store, c)), members(store, a)) == ({a, b, c}, [a])
    for source, target, refusal in [(c, a, "circle"), (a, c, "already merged"), (c, c, "one project")]:
        with pytest.raises(BadInput, match=refusal):
            merge(store, source, target)
    unmerge(store, b)
    assert (members(store, c), members(store, b), review.queue(store)) == ([c], [b, a], [])


def test_a_grant_is_not_passed_on(store, abc):
    a, b, c = abc
    grant(store, a, b)
    grant(store, b, c)
    assert (readable(store, a), readable(store, c)) == ([a], [c, b])
    merge(store, b, c)
    assert readable(store, c) == [c, b]


@pytest.mark.parametrize("join", [merge, grant])
def test_local_only_text_never_reaches_a_project_that_is_not(store, abc, join):
    a, b, _ = abc
    change_policy(store, "a", local_only=True)
    with pytest.raises(BadInput, match="a is local-only"):
        join(store, a, b)
    change_policy(store, "b", local_only=True)
    join(store, a, b)
    assert readable(store, b) == [b, a]
    change_policy(store, "b", local_only=False)
    assert (readable(store, b), local_only(store)) == ([b], [a])


def test_what_is_merged_into_a_local_only_project_stays_local(store, abc):
    a, b, c = abc
    grant(store, a, c)
    change_policy(store, "b", local_only=True)
    assert merge(store, a, b).becomes_local_only
    assert (must_stay_local(store, a, []), readable(store, c), grants(store)[0].in_force) == (True, [c], False)


def test_forgetting_a_project_takes_its_edges_merges_and_grants(store, abc):
    a, b, c = abc
    grant(store, a, b)
    merge(store, c, b)
    link(store, a, "supersedes", b)
    forget(store, select(store, Selection(project=b)))
    assert (readable(store, b), edges(store, a), store.rows("SELECT * FROM referrals")) == ([b], [], [])


def test_lookalikes_are_asked_about_once_and_never_merged_unasked(store, tmp_path):
    (tmp_path / "repo/src").mkdir(parents=True)
    repo, src = (of_folder(store, str(tmp_path / folder)) for folder in ("repo", "repo/src"))
    (tmp_path / "repo/.git").mkdir()
    for folder in ("/work/api", "/play/api", "/v/room-1-01", "/v/room-10-1", "/null\0", "/" + "x" * 5000):
        of_folder(store, folder)
    [asked] = propose_merges(store)
    [question] = review.queue(store)
    assert (question.text, members(store, repo)) == ("Merge the project src into repo", [repo])
    assert review.queue(store, src) == []
    with pytest.raises(BadInput, match="no question"):
        review.rule(store, asked, "ratify", project=src)
    review.rule(store, asked[:8], "ratify")
    assert members(store, repo) == [repo, src]
    review.undo(store, asked)
    assert (members(store, repo), review.queue(store)) == ([repo], [question])
    review.rule(store, asked, "reject")
    assert propose_merges(store) == review.queue(store) == []


def test_a_proposal_is_checked_again_when_it_is_ratified(store):
    older, newer = named(store, "my-app"), named(store, "My App")
    [asked] = propose_merges(store)
    merge(store, older, newer)
    with pytest.raises(BadInput, match="circle"):
        review.rule(store, asked, "ratify")


def test_any_feature_can_refer_a_question(store, abc):
    with store.write() as tx:
        asked = referrals.refer(tx, "verdict", "Is it right?", "Unclear.", abc[0], [])
    assert [[q.kind for q in review.queue(store, project)] for project in abc] == [["verdict"], [], []]
    with pytest.raises(BadInput, match="nothing to undo"):
        merging.rule_on(store, asked, None)
    merging.rule_on(store, asked, False)
    assert store.rows("SELECT id, accepted FROM referrals") == [(asked, 0)]


@pytest.mark.parametrize(
    ("pairs", "said", "shown"),
    [
        ([("tile", "cell")], "Tile by tile, in a textile.", "Cell by cell, in a textile."),
        ([("tile", "cell")], "tile.py src/tile tile_id `a tile`", "tile.py src/tile tile_id `a tile`"),
        ([("store", "event store")], "the store, the event store", "the event store, the event store"),
        ([("a", "b"), ("b", "c")], "a b c", "c c c"),
        ([("a", "b"), ("b", "a")], "a b", "a a"),
        ([("a", "b"), ("A", None)], "a b", "a b"),
        ([("C++", r"\1 Rust")], "in C++.", r"in \1 Rust."),
        ([("Atlas", "globe")], "in Atlas.", "in globe."),
    ],
)
def test_rewording(store, abc, pairs, said, shown):
    for old, new in pairs:
        reword(store, abc[0], old, new)
    assert (rewording(store, abc[0])(said), rewording(store, abc[1])(said)) == (shown, said)
    assert other_wordings(store, abc[1], said) == []


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_acts_keeps_the_rules_and_replays(store, seed):
    chance, projects = random.Random(seed), [named(store, name) for name in "abcd"]
    for _ in range(60):
        one, other, yes = chance.choice(projects), chance.choice(projects), chance.random() < 0.6
        acts = [
            (merge, one, other),
            (unmerge, one),
            (grant, one, other, yes),
            (chance.choice([rename, alias]), one, chance.choice("abcdefg")),
        ]
        with suppress(BadInput):
            act, *arguments = chance.choice(acts)
            act(store, *arguments)
        change_policy(store, chance.choice("abcd"), local_only=chance.random() < 0.3)
        private = set(local_only(store))
        assert [find_project(store, name) for name in "abcd"] == projects
        assert not any(private & set(readable(store, project)) for project in set(projects) - private)
        assert not (one != other and one in members(store, other) and other in members(store, one))

    def state():
        return [(readable(store, p), edges(store, p), naming_history(store, p)) for p in projects]

    before = state()
    rebuild(store)
    assert state() == before


def test_the_commands(helm, store):
    made = decide(store, "Each tile is 256 pixels.", project="atlas")
    named(store, "world")
    helm("project", "rename", "atlas", "globe")
    assert "1 decision" in helm("project", "merge", "atlas", "world").stdout
    helm("project", "reword", "world", "tile", "cell")
    assert [(d["id"], d["text"]) for d in helm.json("decisions", "-p", "world")] == [
        (made.id, "Each cell is 256 pixels.")
    ]
    assert "Each tile is" in helm("log", "-p", "world").stdout
    assert "also atlas; merged into world" in helm("projects").stdout
    assert "An edge is one of" in helm.fails("project", "link", "globe", "likes", "world")


def test_a_digest_of_a_project_covers_what_was_merged_into_it(store, talk):
    talk("I've decided the ferry runs hourly.", project="old")
    talk("The pier is closed on Mondays.", project="new")
    merging.merge(store, find_project(store, "old"), new := find_project(store, "new"))
    assert "ferry runs hourly" in present_digest(store, datetime.now(UTC), new).decided.items[0].text
