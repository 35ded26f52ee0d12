import pytest

from helm.errors import BadInput, NotAllowed
from helm.home.tokens import OPERATOR, Caller
from helm.projects.identity import (
    ensure_project,
    find_project,
    project_names,
    project_of_folder,
    require_project,
    scope_for,
)
from helm.store.log import read_log


def named(store, name):
    with store.write() as tx:
        return ensure_project(tx, name)


def of_folder(store, folder):
    with store.write() as tx:
        return project_of_folder(tx, folder)


@pytest.mark.parametrize("spelling", ["Café", "CAFÉ", "  café ", "Cafe\u0301"])
def test_every_spelling_of_a_name_is_one_project(store, spelling):
    project = named(store, "Café")
    assert named(store, spelling) == find_project(store, spelling) == project
    assert project_names(store) == {project: "Café"}


@pytest.mark.parametrize("name", ["", "  ", "x" * 201])
def test_an_empty_or_endless_name_is_refused(store, name):
    with pytest.raises(BadInput, match="between 1 and 200"):
        named(store, name)


def test_an_unknown_name_is_an_error_and_never_means_every_project(store):
    named(store, "atlas")
    assert require_project(store, None) is None
    for name in ("atlsa", "", "%"):
        with pytest.raises(BadInput, match="no project named"):
            require_project(store, name)


@pytest.mark.parametrize("folder", ["/src/atlas", "C:\\src\\atlas"])
def test_a_folder_names_its_project_and_keeps_it(store, folder):
    project = of_folder(store, folder)
    assert of_folder(store, folder + "/") == project
    assert project_names(store) == {project: "atlas"}
    assert {line.authority for line in read_log(store)} == {"inferred"}


def test_two_folders_of_one_name_stay_two_projects(store):
    work, play = of_folder(store, "/work/api"), of_folder(store, "/play/api")
    assert project_names(store) == {work: "api", play: "play/api"}


def test_a_folder_joins_the_project_that_the_operator_named_after_it(store):
    assert named(store, "Atlas") == of_folder(store, "/src/atlas")


@pytest.mark.parametrize("folder", ["/", "\\", ".", "/src/" + "x" * 300])
def test_an_odd_folder_still_gets_a_project(store, folder):
    assert of_folder(store, folder) == of_folder(store, folder) in project_names(store)


def test_the_operator_sees_every_project_or_the_one_asked_for(store):
    atlas = named(store, "atlas")
    assert (scope_for(store, OPERATOR, None), scope_for(store, OPERATOR, "Atlas")) == (None, atlas)


def test_a_scoped_caller_is_held_to_its_project_and_learns_of_no_other(store):
    atlas, _ = named(store, "atlas"), named(store, "borealis")
    caller, refusals = Caller("agent", "assistant", atlas), set()
    assert scope_for(store, caller, None) == scope_for(store, caller, "atlas") == atlas
    for name in ("borealis", "no such project"):
        with pytest.raises(NotAllowed) as refusal:
            scope_for(store, caller, name)
        refusals.add(str(refusal.value))
    assert len(refusals) == 1
