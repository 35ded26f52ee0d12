import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from helm.sweep.formats.branches import Node, Tree, typed
from helm.sweep.formats.reader import Unreadable

KEYS = st.sampled_from("abcdefgh")


def walked(parents, current=None):
    return list(Tree("c", {key: Node(parent) for key, parent in parents.items()}, current).walk())


def test_the_main_line_comes_first_and_each_branch_is_named_by_its_first_node():
    parents = {"d": "a", "b": "a", "c": "b", "x": "b", "a": None}
    assert walked(parents, "d") == [("a", None), ("d", None), ("b", "b"), ("c", "b"), ("x", "x")]


def test_without_a_current_node_the_latest_leaf_ends_the_main_line():
    nodes = {"a": Node(None), "late": Node("a", time=9), "early": Node("a", time=2)}
    assert list(Tree("c", nodes, "gone").walk()) == [("a", None), ("late", None), ("early", "early")]


def test_a_very_deep_branch_needs_no_recursion():
    parents = {str(n): str(n - 1) for n in range(50_000)}
    assert [key for key, _ in walked(parents, "0")] == list(parents)


@pytest.mark.parametrize("bad", [Node("a", "secret"), Node("a", {"secret": 1}), Node("a", {"t": ""}, time="secret")])
def test_a_bad_message_is_reported_unquoted_and_costs_no_other(bad):
    tree, said = Tree("c", {"a": Node(None, {"t": "one"}), "b": bad, "c": Node("b", {"t": "two"})}), []
    with pytest.raises(Unreadable) as raised:
        for entry in tree.entries(lambda message: typed(message["t"])):
            said.append(entry.text)
    assert list(filter(None, said)) == ["one", "two"]
    assert "secret" not in str(raised.value)


@seed(3)
@settings(max_examples=200, deadline=None, database=None)
@given(st.dictionaries(KEYS, st.none() | KEYS), st.none() | KEYS)
def test_any_graph_gives_each_node_once_in_lines_of_descent(parents, current):
    steps, last = walked(parents, current), {}
    assert sorted(key for key, _ in steps) == sorted(parents)
    for key, branch in steps:
        assert parents[key] == last[branch] if branch in last else branch in (None, key)
        last[branch] = key
    assert current not in parents or last[None] == current
