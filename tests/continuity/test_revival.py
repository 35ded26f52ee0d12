import os
import shutil
import subprocess
import threading
from datetime import UTC, datetime, time, timedelta

import pytest
from msgspec.structs import replace

from helm.continuity.capsule.building import build_capsule
from helm.continuity.inbox.receiving import receive
from helm.continuity.revival.bindings import bind, bindings, conversations, unbind
from helm.continuity.revival.boundaries import MOST_DORMANT, take_due
from helm.continuity.revival.checkpoints import latest_checkpoint, take_checkpoint
from helm.continuity.revival.freshness import checked_bindings
from helm.continuity.revival.records import Checkpointed, State
from helm.continuity.revival.results import accept, accepted_results
from helm.continuity.revival.resurrection import resurrect
from helm.dream.schedule import Dreamer
from helm.errors import BadInput
from helm.memory.statements.readings import CURSOR
from helm.memory.truth.conflicts import Conflicted
from helm.memory.words import Message, Source, ToolCall, remember
from helm.orders import queue
from helm.orders.events import Filed
from helm.projects.identity import ensure_project, find_project, project_of_folder
from helm.projects.linking import grant, link
from helm.projects.merging import merge
from helm.projects.naming import rename
from helm.store.erase import erase
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from tests.interfaces.web.visitor import visiting

RULING = "I've decided we ship as a single binary, because customers can't install runtimes."


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=T", "-c", "user.email=t@example.com", *arguments]
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.run(command, check=True, capture_output=True, text=True, env=env).stdout.strip()


def commit(folder, subject):
    (folder / "work.txt").write_text(subject)
    git(folder, "add", ".")
    git(folder, "commit", "-m", subject)
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture
def repo(tmp_path):
    (folder := tmp_path.resolve() / "a repo").mkdir()
    git(folder, "init", "-b", "main")
    commit(folder, "First")
    return folder


@pytest.fixture
def heron(store):
    with store.write() as tx:
        return ensure_project(tx, "heron")


def later(**span):
    return datetime.now(UTC) + timedelta(**span)


def answers(store, project):
    surface = resurrect(store, project, build_capsule(store, project), later())
    return {n: " ".join(each.text for each in answer.sentences) for n, answer in enumerate(surface.answers, 1)}


def freshness(store, project):
    return [each.freshness for each in checked_bindings(store, project)]


def boundaries(store):
    return [event.payload.boundary for event in store.events(Checkpointed, "WHERE type = ?", Checkpointed.TYPE)]


def work(store, name, command=None, at=None):
    """A banked message, and an order so that something material has changed."""
    with store.write() as tx:
        project = ensure_project(tx, name, Authority.INFERRED)
        tx.append(Message("Go on.", Source("chat")), Authority.OPERATOR, project=project, said_at=at)
        if command:
            tx.append(
                ToolCall(f"Bash\ncommand: {command}", Source("file")), Authority.TOOL, project=project, said_at=at
            )
        order = queue.file_order(tx, Filed("external", "Sort the glazes"), Authority.ASSISTANT, project)
        tx.move_cursor(CURSOR, tx.tip.seq)
    return order


def test_a_repository_is_fresh_until_it_moves_or_goes(store, heron, repo):
    bind(store, "heron", str(repo))
    assert freshness(store, heron) == ["fresh"]
    for change in (lambda: commit(repo, "Second"), lambda: git(repo, "switch", "-c", "side"), (repo / "new").touch):
        change()
        assert freshness(store, heron) == ["moved"]
        assert take_checkpoint(store, heron, "manual")
        assert freshness(store, heron) == ["fresh"]
    assert "on side with uncommitted changes" in answers(store, heron)[5]
    shutil.rmtree(repo / ".git")
    assert freshness(store, heron) == ["unreadable"]
    shutil.rmtree(repo)
    assert "is missing" in answers(store, heron)[7]
    assert "bind it again" in answers(store, heron)[9]
    unbind(store, heron, str(repo))
    assert bindings(store, heron) == []


def test_no_program_that_a_repository_names_is_run(store, heron, repo, tmp_path):
    ran, program = tmp_path / "ran", repo / ".git/hooks/post-index-change"
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!/bin/sh\ntouch '{ran}'\n")
    program.chmod(0o700)
    (repo / ".git/info").mkdir(exist_ok=True)
    (repo / ".git/info/attributes").write_text("* filter=a.b\n")
    for key in ("core.fsmonitor", "filter.a.b.clean"):
        git(repo, "config", key, f"'{program}'")
    git(repo, "config", "filter.a.b.required", "true")
    os.utime(repo / "work.txt", (1, 1))
    index = (repo / ".git/index").read_bytes()

    bind(store, "heron", str(repo))
    accept(store, "HEAD", heron, tmp_path)

    assert (freshness(store, heron), ran.exists(), (repo / ".git/index").read_bytes()) == (["fresh"], False, index)
    git(repo, "status")
    assert ran.exists()


def test_a_transcripts_folder_is_not_read_and_a_url_is_unknown(store, repo, monkeypatch):
    with store.write() as tx:
        project = project_of_folder(tx, str(repo))
    bind(store, repo.name, "https://heron.invalid/app", "deployment")
    monkeypatch.setattr(subprocess, "run", None)
    assert [(each.freshness, each.found) for each in checked_bindings(store, project)] == [
        ("unknown", None),
        ("fresh", None),
    ]
    with pytest.raises(BadInput, match="neither"):
        accept(store, "HEAD", project, repo)


@pytest.mark.parametrize("target", ["", "/no/such/folder", "ftp://heron.invalid", "a\0b", "x" * 300, "x" * 5000])
def test_what_is_no_place_binds_nothing(store, target):
    with pytest.raises(BadInput):
        bind(store, "heron", target)
    assert store.head().seq == 0


def test_binding_twice_is_one_binding(store, heron, repo):
    first, head = bind(store, "heron", str(repo)), store.head()
    assert (bind(store, "heron", f"{repo}/"), store.head()) == (first, head)
    bind(store, "heron", str(repo), "prototype")
    assert [each.role for each in bindings(store, heron)] == ["prototype"]


def test_later_work_does_not_replace_the_accepted_result(store, heron, repo, tmp_path):
    bind(store, "heron", str(repo))
    first = accept(store, "HEAD", None, repo)
    assert "working result" not in answers(store, heron)[8].partition("checkpoint")[0]
    second = commit(repo, "Second")
    take_checkpoint(store, heron, "manual")
    good, _, working = answers(store, heron)[8].partition("is not the accepted one")
    assert first.of[:8] in good
    assert second[:8] in working
    for ref in ("HEAD", "--all", "HEAD~1..HEAD", "HEAD:work.txt"):
        with pytest.raises(BadInput):
            accept(store, ref, None if ref == "HEAD" else heron, tmp_path)
    accept(store, second[:10], None, tmp_path)
    assert [each.text for each in accepted_results(store, heron)] == ["Second", "First"]


def test_an_order_is_accepted_by_its_result_and_only_in_its_project(store, heron, tmp_path):
    order = work(store, "other").id
    with pytest.raises(BadInput, match="no result"):
        accept(store, order, None, tmp_path)
    claim = queue.claim_next(store, "agent", external=True)
    queue.accept_result(store, claim.order, "Sorted by cone.", Authority.EXTERNAL, claim.fence)
    other = find_project(store, "other")
    assert "accepted no result" in answers(store, other)[8]
    with pytest.raises(BadInput, match="another project"):
        accept(store, order, heron, tmp_path)
    assert accept(store, order[:10], None, tmp_path).project == other
    assert "Sorted by cone." in answers(store, other)[3]


def test_erasure_reaches_checkpoints_and_acceptances_and_a_rebuild_agrees(store, heron, tmp_path):
    work(store, "heron")
    before = take_checkpoint(store, heron, "manual")
    note = remember(store, "The kiln code is 4471.", Authority.OPERATOR, "heron")
    accept(store, note.id, None, tmp_path)
    assert take_checkpoint(store, heron, "acceptance")
    erase(store, [note.id])
    assert (latest_checkpoint(store, heron).checkpoint, accepted_results(store, heron)) == (before, [])
    said = answers(store, heron)
    rebuild(store)
    assert answers(store, heron) == said
    assert "4471" not in str(said)


def test_a_checkpoint_that_does_not_match_its_digest_is_passed_over(store, heron):
    assert take_checkpoint(store, heron, "manual") is None
    work(store, "heron")
    good = take_checkpoint(store, heron, "manual")
    with store.write() as tx:
        [made] = tx.events_named(Checkpointed, [good.id])
        bad = tx.append(replace(made.payload, state=State()), Authority.INFERRED, project=heron)
    assert latest_checkpoint(store, heron) == (good, [bad.id])
    assert "not trusted" in answers(store, heron)[6]
    assert take_checkpoint(store, heron, "manual") is None


def test_a_session_ends_once_and_an_idle_week_writes_nothing(store):
    work(store, "heron")
    assert [take_due(store, later(minutes=n)) for n in (0, 10, 31, 32)] == [0, 0, 1, 0]
    written = store.db.total_changes()
    for days in range(1, 9):
        take_due(store, later(days=days), day_is_over=True)
    assert (boundaries(store), store.db.total_changes()) == (["session end"], written)


def test_talk_in_another_project_is_a_topic_switch(store):
    work(store, "heron", at=later(minutes=-1))
    work(store, "other")
    assert [take_due(store, later(minutes=n)) for n in (1, 6)] == [0, 1]
    assert boundaries(store) == ["topic switch"]


@pytest.mark.parametrize(
    ("command", "marked"),
    [
        ("git switch main && git merge side", ["branch merge"]),
        ("npm publish", ["deployment"]),
        ("git merge-base main side", []),
        ("man git merge", []),
    ],
)
def test_the_dreamer_marks_merges_and_deployments_at_once(store, command, marked):
    work(store, "heron", command)
    Dreamer(store, time(3), threading.Event()).tick(later())
    assert boundaries(store) == marked


def test_an_import_of_old_history_writes_a_handful(store):
    for n in range(20):
        work(store, f"old {n}", "git merge side", at=later(days=-30 - n))
    assert [take_due(store, later(minutes=n)) for n in (1, 31, 62)] == [0, MOST_DORMANT, 0]
    assert set(boundaries(store)) == {"inactivity"}


def test_an_empty_project_is_stated_to_be_unknown(store, heron):
    surface = resurrect(store, heron, build_capsule(store, heron), later())
    assert [answer.on_record for answer in surface.answers] == [False, True, *[False] * 7]


def test_a_proposal_is_not_accepted_and_no_other_project_shows(store, talk):
    talk(RULING, ("assistant", "We could also move the queue to Redis."), project="heron")
    talk("I've decided the vault stays in Zurich.", project="other")
    heron, other = find_project(store, "heron"), find_project(store, "other")
    rename(store, heron, "egret")
    said = answers(store, heron)
    assert all(name in said[2] for name in ("heron", "egret"))
    assert ("single binary" in said[3], "Redis" in said[3], "Redis" in said[4]) == (True, False, True)
    assert "Zurich" not in str(said)
    assert len(conversations(store, heron)) == 1
    merge(store, other, heron)
    assert "Zurich" in answers(store, heron)[3]


def test_what_waits_on_the_operator_comes_first_and_a_return_only_proposes(store, heron, tmp_path):
    with store.write() as tx:
        came = receive(tx, heron, "A draft.", Source("drop"), "draft.md", b"key", proposals=["Fire at cone 6."])
    said = answers(store, heron)
    assert ("cone 6" in said[4], "cone 6" in said[3], "helm inbox" in said[9]) == (True, False, True)
    assert "A draft." in str(accept(store, came.id, None, tmp_path))
    assert "cone 6" not in answers(store, heron)[3]
    work(store, "heron")
    queue.ask_operator(store, queue.claim_next(store, "agent", external=True), "ask", "Which kiln?")
    said = answers(store, heron)
    assert ("Which kiln?" in said[7], "waiting order" in said[9]) == (True, True)


def test_a_conflict_blocks_and_a_granted_project_stays_out(store, talk):
    talk("The kiln is in the east shed.", "My supplier is Harrow Clay.", project="heron")
    talk("I've decided the vault stays in Zurich.", project="other")
    heron = find_project(store, "heron")
    grant(store, find_project(store, "other"), heron)
    with store.write() as tx:
        earlier, later = tx.column("SELECT DISTINCT id FROM statements WHERE project = ? ORDER BY said", heron)
        tx.append(Conflicted(earlier, later, 0.9), Authority.INFERRED, project=heron)
    said = answers(store, heron)
    assert ("conflicts with the later" in said[7], "helm conflicts" in said[9]) == (True, True)
    assert "Zurich" not in str(said)


def test_the_page_shows_open_returns_and_lineage(tmp_path):
    with visiting(tmp_path / "home") as visitor:
        assert "no projects yet" in visitor.reads("projects")
        with visitor.store.write() as tx:
            heron, egret = ensure_project(tx, "heron"), ensure_project(tx, "egret")
            came = receive(tx, heron, "<b>A draft.</b>", Source("drop"), "draft.md", b"key")
        link(visitor.store, egret, "forked_from", heron)
        page = visitor.reads(f"projects/{heron}")
        assert "Open returns 1 in helm inbox <b>A draft.</b>" in page
        assert "Lineage egret forked from heron" in page
        assert "<b>A draft.</b>" in visitor.reads(f"projects/records/{came.id}")


def test_the_commands(helm, repo):
    helm("project", "bind", "heron", repo)
    assert "Accepted for heron: commit" in helm("project", "accept", "main", "--project", "heron").stdout
    saved = helm.json("project", "checkpoint", "heron")
    assert (saved["taken"], saved["checkpoint"]["boundary"]) == (False, "acceptance")
    assert [each["freshness"] for each in helm.json("project", "bindings", "heron")] == ["fresh"]
    assert "you accepted commit" in helm("project", "resurrect", "heron").stdout
    assert "no project named" in helm.fails("project", "resurrect", "absent")
