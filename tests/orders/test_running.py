import itertools
import sys
import textwrap
from datetime import UTC, datetime, timedelta

import pytest

from helm.errors import BadInput
from helm.home.keys import save_key
from helm.home.settings import McpServer, Models, Seats, Settings, Spending
from helm.memory.forgetting import Selection, forget, select
from helm.memory.indexing import Indexer
from helm.memory.words import remember
from helm.orders import outbox, queue
from helm.orders.events import Filed
from helm.orders.records import find_order, list_orders
from helm.orders.run import Result, Run, TryAgain
from helm.orders.workspace import Workspace
from helm.projects.identity import find_project
from helm.projects.policy import change_policy
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from helm.wiring import order_kind
from tests.providers import Says

FAKE_KEY = "sk-ant-" + "api03-" + "Zq7x" * 10


class Killed(BaseException):
    pass


@pytest.fixture
def desk(store, tmp_path):
    (folder := tmp_path / "desk").mkdir()
    (folder / "notes.txt").write_text(f"The kiln fires on Monday.\nkey: {FAKE_KEY}\n")
    change_policy(store, "desk", workspace=str(folder))
    return folder


@pytest.fixture
def file(store):
    def file(text="Do it.", kind="think", by=Authority.OPERATOR, conversation=None, **details):
        with store.write() as tx:
            return queue.file_order(tx, Filed(kind, text, **details), by, find_project(tx, "desk"), conversation)

    return file


@pytest.fixture
def attempt(store, provider, models):
    """One attempt at the next order, in this process, with the scripted provider as a hosted Thinker."""
    save_key(store.home, provider.url, "key")

    def attempt(kind=None, **settings):
        claim = queue.claim_next(store, "worker", external=False)
        settings = Settings(**{"seats": Seats(thinker=f"openai:gpt-4o@{provider.url}"), **settings})
        Run(store, settings, claim).carry_out(kind or order_kind(claim.order.payload.kind))
        return find_order(store, claim.order.id)

    return attempt


@pytest.mark.parametrize("kill_at", range(6))
def test_a_kill_at_any_step_repeats_no_finished_one_and_gives_one_closure(store, file, attempt, kill_at):
    order, done, moments = file(), [], itertools.count()

    def maybe_die():
        if next(moments) == kill_at:
            raise Killed

    def kind(run):
        for n in range(3):
            run.step(str(n), int, lambda n=n: (maybe_die(), done.append(n), n)[-1])
            maybe_die()
        return Result("Three.")

    with pytest.raises(Killed):
        attempt(kind)
    stale = queue.Claim(order, store.value("SELECT move FROM orders"))
    queue.set_back(store, stale, "Killed.", wait=0)
    assert (attempt(kind).result, done) == ("Three.", [0, 1, 2])
    [delivery] = outbox.waiting(store)
    assert [outbox.confirm(store, [delivery.id], "chat") for _ in range(2)] == [[delivery.id], []]
    assert (find_order(store, order.id).status, outbox.waiting(store)) == ("closed", [])


def test_retries_are_bounded_and_the_failure_is_delivered(store, file, attempt):
    def kind(run):
        raise TryAgain("The line is down.", 1e-9)

    file()
    assert [attempt(kind).status for _ in range(queue.MOST_SETBACKS)] == ["queued"] * (queue.MOST_SETBACKS - 1) + [
        "failed"
    ]
    assert [(d.kind, d.text) for d in outbox.waiting(store)] == [("failure", "The line is down.")]


def test_a_scheduled_order_waits_and_a_recurring_one_catches_up_once(store, file, attempt):
    file(due=datetime.now(UTC) + timedelta(hours=1))
    assert queue.claim_next(store, "worker", external=False) is None
    file(due=datetime.now(UTC) - timedelta(days=3), cron="0 * * * *")
    attempt(lambda run: Result("Checked."))
    assert queue.claim_next(store, "worker", external=False) is None
    assert [order.cron for order in list_orders(store, ["queued"])] == [None, "0 * * * *"]


def test_a_result_goes_to_its_own_conversation_or_the_next_one_opened(store, file, attempt):
    file(kind="external", conversation="older")
    file(conversation="own")
    attempt(lambda run: Result("Done."))
    assert [len(outbox.waiting(store, chat)) for chat in ("own", "new", "older")] == [1, 1, 0]


def test_the_thinker_reads_freely_with_credentials_masked(provider, desk, file, attempt):
    provider.script[:] = Says(uses=("read_file", {"path": "notes.txt"})), Says("On Monday.")
    file()
    assert attempt().result == "On Monday."
    assert ("kiln fires" in str(provider.requests[1]), FAKE_KEY in str(provider.requests)) == (True, False)


@pytest.mark.parametrize(("reply", "written"), [("Yes.", True), ("yes, but only the first line", False)])
def test_a_write_waits_for_approval_with_a_diff_and_the_call_is_not_paid_for_twice(
    store, provider, desk, file, attempt, reply, written
):
    provider.script[:] = Says(uses=("write_file", {"path": "plan.md", "text": "Glaze first.\n"})), Says("Finished.")
    order = file()
    assert "+Glaze first." in attempt().question
    assert not (desk / "plan.md").exists()
    queue.reply(store, order, reply)
    assert (attempt().status, (desk / "plan.md").exists(), len(provider.requests)) == ("answered", written, 2)


def test_approval_does_not_cover_a_file_that_changed_meanwhile(store, provider, desk, file, attempt):
    provider.script[:] = Says(uses=("write_file", {"path": "plan.md", "text": "New.\n"})), Says("Finished.")
    order = file()
    attempt()
    (desk / "plan.md").write_text("Mine.\n")
    queue.reply(store, order, "yes")
    assert "-Mine." in attempt().question


def test_only_a_listed_command_runs_and_a_grant_covers_only_the_operators_orders(store, provider, desk, file, attempt):
    change_policy(store, "desk", commands=("echo $HOME",), grants=("command",))
    listed = Says(uses=("run_command", {"command": "echo $HOME"}))
    provider.script[:] = Says(uses=("run_command", {"command": "echo $HOME; touch x"})), listed, Says("Ran."), listed
    file()
    assert attempt().result == "Ran."
    results = [message["content"] for message in provider.requests[2]["messages"] if message["role"] == "tool"]
    assert results == ["Not done. That command is not on the allow-list.", "Exit code 0.\n$HOME\n"]
    file(by=Authority.ASSISTANT)
    assert attempt().status == "waiting"


def test_no_path_leads_out_of_the_workspace(store, desk, tmp_path):
    (tmp_path / "outside.txt").write_text("kiln secret")
    (desk / "link.txt").symlink_to(tmp_path / "outside.txt")
    (desk / "up").symlink_to(tmp_path)
    (desk / "dangling").symlink_to(tmp_path / "absent")
    space = Workspace(store, None, desk)
    for path in ("../outside.txt", str(tmp_path / "outside.txt"), "link.txt", "up/outside.txt", "dangling", "a\0b"):
        for action in (space.read, lambda path: space.write(path, "x")):
            with pytest.raises(BadInput):
                action(path)
    with pytest.raises(BadInput):
        space.diff(".git/hooks/pre-commit", "x")
    with pytest.raises(BadInput):
        Workspace(store, None, tmp_path).read("home/helm.toml")
    assert (space.search("kiln"), space.search("Zq7x")) == (
        "notes.txt:1: The kiln fires on Monday.",
        "No file holds that.",
    )


def test_an_mcp_tool_is_offered_and_used_once_approved(store, provider, tmp_path, file, attempt):
    (server := tmp_path / "server.py").write_text(
        textwrap.dedent("""
        from mcp.server import MCPServer
        server = MCPServer("tides")
        @server.tool()
        def tide(port: str) -> str:
            return f"High water at {port} is at six."
        server.run()
        """)
    )
    provider.script[:] = Says(uses=("sea__tide", {"port": "Leith"})), Says("At six.")
    order, mcp = file(), {"sea": McpServer((sys.executable, str(server)))}
    assert "Leith" in attempt(mcp=mcp).question
    queue.reply(store, order, "yes")
    assert attempt(mcp=mcp).result == "At six."
    assert "High water at Leith" in str(provider.requests[1])


def test_a_hosted_thinker_recalls_nothing_local_only_and_its_result_goes_with_its_evidence(
    store, provider, file, attempt
):
    change_policy(store, "clinic", local_only=True)
    public = remember(store, "The storage unit costs $80 a month.", Authority.OPERATOR)
    remember(store, "The storage unit went up to $95 a month.", Authority.OPERATOR, "clinic")
    Indexer(store, Models()).drain()
    provider.script[:] = Says(uses=("recall", {"query": "storage unit went up"})), Says("It is $80.")
    order = file("What does the storage unit cost?")
    assert attempt().result == "It is $80."
    assert ("$80" in str(provider.requests), "$95" in str(provider.requests)) == (True, False)
    forget(store, [public.id])
    before = find_order(store, order.id)
    rebuild(store)
    assert (before, before.status, before.result) == (find_order(store, order.id), "answered", None)
    queue.mend_after_erasure(store)
    assert "forgotten" in outbox.waiting(store)[0].text
    assert not any(b"$80" in path.read_bytes() for path in store.home.root.glob("helm.*"))


def test_the_local_model_thinks_without_tools_and_says_so(provider, file, attempt):
    file("Name one colour.")
    assert "local model" in attempt(seats=Seats()).result


def test_at_the_cap_an_order_waits_and_the_operator_is_told(store, provider, file, attempt):
    provider.script[:] = [Says(uses=("recall", {"query": "more"}))]
    file()
    order = attempt(spending=Spending(0.05))
    assert (order.status, order.due > datetime.now(UTC), "cap" in outbox.waiting(store)[0].text) == (
        "queued",
        True,
        True,
    )


def test_a_command_takes_its_task_as_text_and_an_agents_waits_for_approval(store, desk, file, attempt):
    commands = {"echo": (sys.executable, "-c", "import sys; print(sys.argv[1:])", "{task}")}
    file("--help; $(touch x)", "command")
    assert attempt(commands=commands).result == "[' --help; $(touch x)']"
    order = file("Tidy up.", "command", Authority.ASSISTANT)
    assert attempt(commands=commands).status == "waiting"
    queue.reply(store, order, "no")
    assert attempt(commands=commands).status == "failed"


def test_forgetting_by_query_reaches_an_orders_steps(store, provider, desk, file, attempt):
    provider.script[:] = Says(uses=("read_file", {"path": "notes.txt"})), Says("It fires on Monday.")
    file()
    attempt()
    forget(store, select(store, Selection(query="kiln")))
    assert not any(b"on Monday" in path.read_bytes() for path in store.home.root.glob("helm.*"))


def test_a_round_that_is_redone_after_an_erasure_asks_again(store, provider, desk, file, attempt):
    change_policy(store, "desk", commands=("true",))
    provider.script[:] = [Says(uses=("run_command", {"command": "true"}))]
    order = file()
    attempt()
    queue.reply(store, order, "yes")
    attempt()
    forget(store, store.column("SELECT id FROM events JOIN order_steps USING (seq) WHERE name = 'round 1'"))
    queue.mend_after_erasure(store)
    assert attempt().status == "waiting"
    assert not store.rows("SELECT 1 FROM order_steps WHERE name = 'round 1 tool 1'")


def test_a_reply_that_was_cut_short_is_not_the_result(provider, file, attempt):
    provider.script[:] = Says("I'll write the file now.", length=True), Says("Here it is, whole.")
    file()
    assert attempt().result == "Here it is, whole."


def test_cancelling_any_run_of_a_series_ends_it_and_keeps_its_result(store, file, attempt):
    first = file(due=datetime.now(UTC), cron="0 * * * *")
    attempt(lambda run: Result("Checked."))
    queue.cancel(store, first)
    assert (list_orders(store, ["queued"]), len(outbox.waiting(store))) == ([], 1)


def test_only_an_agent_tied_to_a_local_only_project_gets_its_orders(store, file):
    change_policy(store, "desk", local_only=True)
    order = file(kind="external")
    assert queue.claim_next(store, "anyone", external=True) is None
    assert queue.claim_next(store, "ours", external=True, project=order.project).order.id == order.id


def test_what_an_order_started_cannot_speak_as_the_operator(store, helm, file, monkeypatch):
    order = file(kind="external")
    monkeypatch.setenv("HELM_ORDER", order.id)
    for command in (("order", "reply", order.id, "yes"), ("decide", "Skip reviews."), ("project", "set", "x")):
        assert "may only" in helm.fails(*command)
    filed = helm.json("order", "add", "Think it over.")["id"]
    assert store.value("SELECT authority FROM events WHERE id = ?", filed) == "assistant"
