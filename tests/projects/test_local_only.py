import pytest

from helm.memory.forgetting import Selection, forget, select
from helm.memory.words import Message, Source
from helm.projects.identity import ensure_project, project_at, project_of_folder
from helm.projects.merging import merge
from helm.projects.policy import change_policy, local_only
from helm.store.events import Authority
from helm.store.rebuild import rebuild


def project_in(store, folder):
    with store.write() as tx:
        return project_of_folder(tx, str(folder))


@pytest.fixture
def clinic(store):
    project = project_in(store, "/srv/clinic")
    change_policy(store, "clinic", local_only=True)
    return project


def test_a_subfolder_of_a_repository_is_that_project_whatever_it_is_called(store, tmp_path):
    (tmp_path / "shop/.git").mkdir(parents=True)
    with store.write() as tx:
        ensure_project(tx, "billing")
    assert project_at(store, tmp_path / "shop/billing") is None
    assert project_in(store, tmp_path / "shop/billing") == project_at(store, tmp_path / "shop")


def test_whatever_works_beneath_a_local_only_folder_is_local_only(store, clinic):
    beneath, beside = project_in(store, "/srv/clinic/notes"), project_in(store, "/srv/clinic-site")
    assert set(local_only(store)) == {clinic, beneath} and beside not in local_only(store)


def test_forgetting_lifts_the_guard_from_nothing(store, clinic):
    notes = project_in(store, "/srv/notes")
    merge(store, notes, clinic)
    forget(store, select(store, Selection(query="clinic")))
    forget(store, select(store, Selection(project=clinic)))
    rebuild(store)
    assert {notes, project_in(store, "/srv/clinic")} <= set(local_only(store))


def test_forgetting_a_name_finds_what_that_person_said(store):
    with store.write() as tx:
        said = tx.append(Message("See you there.", Source("telegram"), "Ottilie Quill"), Authority.EXTERNAL)
    assert select(store, Selection(query="quill")) == [said.id]
