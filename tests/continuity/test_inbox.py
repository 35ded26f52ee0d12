import json
import os
import random
import shutil
import subprocess
import time
from hashlib import sha256

import pytest

from helm.continuity.inbox import commits
from helm.continuity.inbox.collecting import collect, places, problems_at
from helm.continuity.inbox.drops import LARGEST_FILE, connect, disconnect
from helm.continuity.inbox.receiving import proposals_in
from helm.continuity.inbox.records import find_return, returns
from helm.continuity.inbox.settling import accept, dismiss
from helm.continuity.revival.bindings import bind
from helm.errors import BadInput
from helm.home.settings import load_settings
from helm.memory.decisions.rulings import decisions
from helm.memory.forgetting import Selection, forget, select
from helm.memory.indexing import Indexer
from helm.store.rebuild import rebuild
from helm.sweep.draining import sweep_watched
from helm.sweep.sources import watch

CLAIMS = "Decision: we drop the cache for good.\nI promise to send Ana the report by Friday. I always prefer tabs."


@pytest.fixture
def drop(store, tmp_path):
    (folder := tmp_path / "talk" / "drop [1]").mkdir(parents=True)
    connect(store, folder, "kiln")

    def drop(name, content):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        os.utime(folder / name, (time.time() - 5,) * 2)
        collect(store)
        return next((came for came in reversed(returns(store, None)) if came.sender == name), None)

    drop.folder = folder
    return drop


@pytest.fixture
def repo(store, tmp_path):
    (folder := tmp_path / "repo").mkdir()

    def git(*arguments, at=folder):
        settings = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org", "-c", "commit.gpgSign=false"]
        return subprocess.check_output(["git", "-C", at, *settings, *arguments], text=True).strip()

    git("init", "-qb", "main")
    git.folder, git.commit = folder, lambda message, *more: git("commit", "-q", "--allow-empty", "-m", message, *more)
    bind(store, "kiln", str(folder))
    return git


def test_a_dropped_transcript_is_never_the_operator_even_inside_a_watched_folder(store, drop, models):
    watch(store, drop.folder.parent, "kiln", mine=True)
    came = drop("chat.jsonl", content := json.dumps({"role": "user", "content": CLAIMS}) + "\n")
    sweep_watched(store, load_settings(store.home))
    Indexer(store, models).drain()
    assert (came.authority, came.text) == ("external", f"[user]\n{CLAIMS}")
    assert came.proposals == ("we drop the cache for good.",)
    assert came.source.message_id == sha256(content.encode()).hexdigest()
    assert not store.rows("SELECT 1 FROM events WHERE type IN ('message', 'artifact', 'statements', 'decision')")


def test_accepting_decides_once_and_forgetting_the_return_takes_its_words(store, drop, models):
    came = drop("plan.md", "Findings.\n\n1. **Proposal:** Fire the glaze at cone 6.\n2. Proposal: Buy a second kiln.")
    with pytest.raises(BadInput, match="from 1 to 2"):
        accept(store, came.id)
    made, own = accept(store, came.id[:8], pick=1), accept(store, came.id, "We rent the studio until June.")
    assert accept(store, came.id, pick=1) == made
    Indexer(store, models).drain()
    assert [each.text for each in decisions(store)] == ["Fire the glaze at cone 6.", own.text]
    assert returns(store, came.project, open_only=True) == []
    before = returns(store, None), decisions(store)
    rebuild(store)
    assert (returns(store, None), decisions(store)) == before
    forget(store, select(store, Selection(ids=[came.id])))
    assert drop("copy.md", (drop.folder / "plan.md").read_text()) is None
    assert decisions(store) == [own]
    assert not store.rows("SELECT 1 FROM payloads WHERE body LIKE '%glaze%'")


def test_dismissing_keeps_it_and_a_long_text_is_not_accepted_blind(store, drop):
    came = drop("notes", "One line.\nAnother, unseen in the list.")
    with pytest.raises(BadInput, match="own words"):
        accept(store, came.id)
    assert dismiss(store, came.id).status == "dismissed"
    assert (returns(store, None, open_only=True), find_return(store, came.id).text) == ([], came.text)


def test_what_cannot_be_read_is_explained_and_read_once_mended(store, drop, tmp_path):
    (tmp_path / "private").write_text("Not for the inbox.")
    (drop.folder / "link.txt").symlink_to(tmp_path / "private")
    os.mkfifo(drop.folder / "pipe")
    files = {
        "a.png": b"\x89PNG\0",
        "big.txt": b"x" * (LARGEST_FILE + 1),
        "echo": "<helm-context>\nOurs\n</helm-context>",
    }
    assert not any(drop(name, content) for name, content in {**files, "b.part": "Half"}.items())
    assert returns(store, None) == []
    assert len(problems_at(store, *places(store))) == 3
    assert drop("big.txt", "\ufeffSmaller.\r\n<helm-context>\nProposal: ours\n</helm-context>").text == "Smaller."
    disconnect(store, drop.folder)
    assert drop("late.txt", "Too late.") is None


def test_a_folder_serves_one_purpose(store, drop, tmp_path):
    watch(store, drop.folder.parent)
    for folder, reason in ((drop.folder, "another project"), (drop.folder.parent, "swept"), (tmp_path, "own home")):
        with pytest.raises(BadInput, match=reason):
            connect(store, folder, "other")


def test_a_proposal_is_made_only_of_the_senders_words():
    chance = random.Random(3)
    parts = ["Proposal:", "**Decision:**", "- ", "\n", "\n\n", " ", "use tabs", "Signed-off-by: A", ".", "é", "1. "]
    texts = ["".join(chance.choices(parts, k=12)) for _ in range(2000)]
    found = [(proposal, text) for text in texts for proposal in proposals_in(text)]
    assert len(found) > 200
    assert all(proposal and proposal in " ".join(text.split()) for proposal, text in found)
    assert proposals_in("Fix\n\nProposal: keep the cache\nin memory\nSigned-off-by: A") == ("keep the cache in memory",)


def test_commits_arrive_once_and_an_idle_look_runs_no_git(store, repo, monkeypatch):
    assert collect(store) == 0
    repo.commit("Add the timer")
    repo("switch", "-qc", "feature/alarm")
    repo.commit("Add the alarm\n\nDecision: alarms are always loud.")
    assert collect(store) == 2
    plain, proposing = returns(store, None)
    assert (plain.status, plain.authority, plain.sender) == ("noted", "repository", "Ada <ada@example.org>")
    assert (returns(store, None, open_only=True), decisions(store)) == ([proposing], [])
    assert proposing.source.message_id == repo("rev-parse", "HEAD")
    monkeypatch.setattr(commits, "git", None)
    assert collect(store) == 0


def test_rewritten_history_adds_only_what_is_new(store, repo):
    repo.commit("First")
    repo.commit("Second")
    collect(store)
    (repo.folder / "file").write_text("x")
    repo("add", "file")
    repo("commit", "-q", "--amend", "--no-edit")
    repo.commit("Third")
    repo("reflog", "expire", "--expire=now", "--all")
    repo("gc", "-q", "--prune=now")
    assert collect(store) == 1
    assert [came.text for came in returns(store, None)] == ["First", "Second", "Third"]
    shutil.rmtree(repo.folder)
    assert collect(store) == 0
    assert "missing" in problems_at(store, *places(store))[0]


def test_a_linked_worktree_is_followed(store, repo, tmp_path):
    repo.commit("First")
    repo("worktree", "add", "-q", tmp_path / "linked")
    project = bind(store, "linked", str(tmp_path / "linked")).project
    collect(store)
    repo("commit", "-q", "--allow-empty", "-m", "Second", at=tmp_path / "linked")
    collect(store)
    assert [came.text for came in returns(store, project)] == ["First", "Second"]


def test_no_program_that_the_repository_names_is_run(store, repo, tmp_path):
    repo.commit("First")
    header, _, message = repo("cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----"
    (signed := tmp_path / "signed").write_text(f"{header}\n{signature}\n\n{message}\n")
    repo("update-ref", "HEAD", repo("hash-object", "-wt", "commit", signed))
    (program := tmp_path / "program").write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    program.chmod(0o700)
    repo("config", "log.showSignature", "true")
    for key in ("core.fsmonitor", "core.pager", "pager.rev-list", "gpg.program", "diff.external"):
        repo("config", key, program)
    assert collect(store) == 1
    assert not (tmp_path / "ran").exists()


def test_the_running_sweeper_collects_and_recall_labels_it(helm, store, tmp_path):
    (folder := tmp_path / "drop").mkdir()
    helm("inbox", "connect", folder, "-p", "kiln")
    helm("up")
    (folder / "answer.txt").write_text("Proposal: Fire the glaze at cone 6.")
    deadline = time.monotonic() + 60
    while not returns(store, None) and time.monotonic() < deadline:
        time.sleep(0.1)
    [came] = returns(store, None)
    assert "a return" in helm("recall", "glaze", "--kind", "return").stdout
    assert "proposes: Fire the glaze" in helm("inbox").stdout
    assert helm.json("inbox", "accept", came.id[:10])["status"] == "in_force"
