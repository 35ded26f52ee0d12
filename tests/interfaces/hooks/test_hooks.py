import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from helm.continuity.handing.handoffs import handoffs
from helm.interfaces.hooks import relay
from helm.interfaces.hooks.answering import Answerer
from helm.memory.decisions.acts import decide, rule
from helm.memory.decisions.rulings import decisions
from helm.memory.forgetting import forget
from helm.memory.words import Message, Source
from helm.projects.identity import project_of_folder
from helm.projects.policy import change_policy
from helm.store.events import Authority
from helm.sweep.sources import exclude, watch
from tests.logs import written

RULING = "We will use SQLite for the job queue instead of Redis, because it must run offline."


def payload(event, cwd="/src/boat", **fields):
    return {"session_id": "abc123", "transcript_path": "/absent.jsonl", "cwd": cwd, "hook_event_name": event, **fields}


START = payload("SessionStart", source="startup")
REOPEN = payload("UserPromptSubmit", prompt="Switch the job queue to Redis.")


def transcript(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    said = {"type": "user", "uuid": path.name, "parentUuid": None, "sessionId": "s", "cwd": "/src/boat"}
    said |= {"timestamp": datetime.now(UTC).isoformat(), "message": {"role": "user", "content": text}}
    path.write_text(json.dumps(said) + "\n")
    return payload("PreCompact", transcript_path=str(path), trigger="auto")


def messages(store):
    return [event.payload.text for event in store.events(Message, "WHERE type = 'message'")]


@pytest.fixture
def ruling(store):
    with store.write() as tx:
        project_of_folder(tx, "/src/boat")
    return decide(store, RULING, project="boat")


@pytest.fixture
def answerer(store, ruling):
    answerer = Answerer(store)
    assert answerer.warmer.step()
    return answerer


def test_a_new_conversation_gets_the_capsule_on_the_record_and_a_resumed_one_does_not(store, answerer):
    for source in ("startup", "clear", "compact"):
        assert "SQLite for the job queue" in answerer.answer(START | {"source": source})
    assert answerer.answer(START | {"source": "resume"}) == answerer.answer(START | {"cwd": "/src/other"}) == ""
    assert [handoff.provider for handoff in handoffs(store, None, 9)] == ["claude-code"]
    assert store.column("SELECT authority FROM events WHERE type = 'handoff'") == ["assistant"]


def test_a_folder_inside_a_repository_is_of_its_project_and_any_other_is_not(store, user):
    with store.write() as tx:
        project_of_folder(tx, str(user / "kite"))
    decide(store, RULING, project="kite")
    inside = START | {"cwd": str(user / "kite/lib")}
    assert Answerer(store).answer(inside) == ""
    (user / "kite/.git").mkdir(parents=True)
    assert "SQLite" in Answerer(store).answer(inside)


def test_talk_leaves_a_capsule_warm(store, answerer, ruling, monkeypatch):
    with store.write() as tx:
        tx.append(Message("Run the tests.", Source("chat")), Authority.OPERATOR, project=ruling.project)
    monkeypatch.setattr("helm.interfaces.hooks.answering.build_capsule", None)
    assert "SQLite" in answerer.answer(START)


@pytest.mark.parametrize("asked", [START, REOPEN])
@pytest.mark.parametrize("change", ["revoke", "forget", "local"])
def test_what_is_warm_is_never_given_once_it_is_wrong(store, answerer, ruling, asked, change):
    assert ruling.message[:8] in answerer.answer(asked)
    if change == "revoke":
        rule(store, ruling.id, "revoked")
    elif change == "forget":
        forget(store, [ruling.message])
    else:
        change_policy(store, "boat", local_only=True)
    assert "SQLite" not in answerer.answer(asked)


def test_a_ruling_stays_in_its_project_and_a_new_one_is_known_at_once(store, answerer):
    decide(store, "Use Tailwind rather than Bootstrap.", project="other")
    assert answerer.answer(asked := REOPEN | {"prompt": "Add Bootstrap."}) == ""
    decide(store, "Use Bulma rather than Bootstrap.", project="boat")
    assert "Bulma" in answerer.answer(asked)


def test_compaction_drains_only_what_is_watched_and_never_banks_what_was_injected(store, answerer, user):
    watch(store, user / "projects", awaited=True)
    exclude(store, "secret")
    injected = answerer.answer(START) + "\n" + answerer.answer(REOPEN)
    for name in ("projects/a/1.jsonl", "projects/secret/2.jsonl", "3.jsonl"):
        assert answerer.answer(transcript(user / name, f"{injected}\nFrom {name}")) == ""
    assert messages(store) == [RULING, "From projects/a/1.jsonl"]
    assert len(decisions(store)) == 1


@pytest.mark.parametrize(
    "odd", [None, [], {}, START | {"cwd": 3}, START | {"cwd": "/\0\ud800"}, REOPEN | {"prompt": None}]
)
def test_odd_input_gets_silence(answerer, odd):
    assert answerer.answer(odd) == ""


@pytest.mark.parametrize("arguments", [[], ["--help"], ["/absent", "1"], ["/absent", "soon"]])
def test_the_hook_exits_0_whatever_its_arguments(arguments):
    ran = subprocess.run([sys.executable, "-IS", relay.__file__, *arguments], input=b"\xff", capture_output=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")


def test_a_decision_made_in_codex_reaches_a_new_claude_code_conversation(helm_at, user):
    records = [("session_meta", {"id": "t", "cwd": "/src/boat", "source": "cli"})]
    records += [("event_msg", {"type": "user_message", "message": RULING})]
    lines = [{"timestamp": "2026-03-01T09:00:00Z", "type": kind, "payload": body} for kind, body in records]
    (rollout := user / "rollout.jsonl").write_bytes(written(lines))

    def hook(sent):
        [group] = json.loads((user / "claude/settings.json").read_text())["hooks"][sent["hook_event_name"]]
        command = group["hooks"][0]["command"]
        ran = subprocess.run(command, shell=True, input=json.dumps(sent), capture_output=True, text=True, env={})
        assert (ran.returncode, ran.stderr) == (0, "")
        return ran.stdout

    with helm_at(user / "Helm's $home") as helm:
        assert "--yes" in helm("connect", "claude-code", check=False).stderr and not (user / "claude").exists()
        helm("connect", "claude-code", "--yes")
        helm("up")
        helm("import", rollout)
        assert "## Decisions\n- We will use SQLite for the job queue" in hook(START)
        assert "SQLite" in hook(REOPEN)
        assert hook(REOPEN | {"prompt": "Fix the flaky test of the job queue."}) == ""
        assert hook(transcript(user / "claude/projects/-src-boat/s.jsonl", "The keel is teak.")) == ""
        assert "The keel is teak." in helm("log").stdout
        helm("down")
        assert hook(START) == ""
