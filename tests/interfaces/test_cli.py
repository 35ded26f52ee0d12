import json
import re

import pytest

from helm.home.tokens import issued
from helm.memory.words import remember
from helm.store.events import Authority

HOSTILE = "My umbrella is \x1b]0;title\x07\x1b[2J\x9b31m\r\x08\u202e in the attic."
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def test_capture_and_recall_work_while_helm_is_down(helm, tmp_path):
    path = tmp_path / "talk.jsonl"
    said = {"role": "user", "content": "We land in Lisbon on Tuesday.", "id": "m1", "timestamp": "2024-03-15T12:00:00Z"}
    path.write_text(json.dumps(said) + "\n")
    assert helm.json("import", path)["added"] == 1
    kept = helm.json("remember", "My puppy chewed the sofa.")
    assert [hit["id"] for hit in helm.json("recall", "dog ruined furniture", "-k", 1)] == [kept["id"]]
    assert re.search(r"Lisbon.*\n.*Mar 2024, talk\.jsonl:1", helm("recall", "Lisbon").stdout)
    status = helm.json("status")
    assert (status["url"], status["backlog"]) == (None, 0)
    assert {process["state"] for process in status["processes"]} == {"stopped"}


@pytest.mark.parametrize(
    ("command", "kind"),
    [("log", list), ("projects", list), ("tokens", list), ("verify", dict), ("rebuild", dict), ("down", dict)],
)
def test_json_is_one_value_and_nothing_else(helm, command, kind):
    assert isinstance(helm.json(command), kind)


def test_the_log_is_oldest_first_and_can_be_narrowed(helm, store):
    for text, project in (("One.", "atlas"), ("Two.", None), ("Three.", "atlas")):
        remember(store, text, Authority.OPERATOR, project)

    def messages(*arguments):
        return [line["text"] for line in helm.json(*arguments) if line["type"] == "message"]

    assert messages("log") == ["One.", "Two.", "Three."]
    assert messages("log", "-n", 2) == ["Two.", "Three."]
    assert messages("log", "--project", "atlas") == messages("--project", "atlas", "log") == ["One.", "Three."]


@pytest.mark.parametrize(
    "arguments", [("tokens", "add", "agent", "-p", "atlas"), ("-p", "atlas", "tokens", "add", "agent")]
)
def test_a_token_is_scoped_wherever_the_project_is_named(helm, store, arguments):
    atlas = remember(store, "One.", Authority.OPERATOR, "atlas").project
    helm(*arguments)
    assert [(caller.authority, caller.project) for caller in issued(helm.home).values()] == [("assistant", atlas)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("remember", " "), "no text"),
        (("ask", ""), "no text"),
        (("log", "--project", "nowhere", "--json"), "nowhere"),
        (("log", "--project", "caf\udce9"), "UTF-8"),
        (("show", "ffffffff"), "ffffffff"),
        (("import", "/no/such/file"), "/no/such/file"),
        (("tokens", "revoke", "nobody"), "nobody"),
        (("recall",), "(?i)query"),
    ],
    ids=ascii,
)
def test_a_failure_is_one_line_that_names_the_cause(helm, arguments, cause):
    assert re.search(cause, helm.fails(*arguments))


def test_a_bad_helm_toml_is_named_and_nothing_starts(helm):
    helm.home.settings.write_text("[server]\nprot = 1\n")
    assert re.search(r"helm\.toml.*prot", helm.fails("up"))
    assert {process["pid"] for process in helm.json("status")["processes"]} == {None}


def test_damage_fails_verify_shows_in_status_and_stops_writes(helm, store):
    for text in ("One.", "Two.", "Three."):
        remember(store, text, Authority.OPERATOR)
    store.rows("DROP TRIGGER payloads_never_change; UPDATE payloads SET body = replace(body, 'Two', 'Ten')")
    assert "Event 2 " in helm.fails("verify")
    assert re.match("ALARM +Event 2 ", helm("status").stdout)
    assert "Writing has stopped" in helm.fails("remember", "Four.")
    assert helm.json("recall", "Three")[0]["text"] == "Three."


def test_control_characters_in_stored_text_do_not_reach_the_terminal(running):
    kept = running.json("remember", HOSTILE)
    assert kept["text"] == HOSTILE
    for arguments in (("log",), ("show", kept["id"]), ("recall", "umbrella"), ("ask", "Where is my umbrella?")):
        shown = running(*arguments).stdout
        assert "in the attic" in shown
        assert not CONTROL.search(shown)


def test_ask_prints_the_answer_with_its_source(running):
    kept = running.json("remember", "My accountant is Priya Raman.")
    answer, source = running("ask", "Who", "is", "my", "accountant?").stdout.splitlines()
    assert "Priya Raman" in answer
    assert kept["id"][:10] in source


def test_a_refusal_by_the_running_helm_is_one_line_too(running):
    assert "nowhere" in running.fails("recall", "anything", "--project", "nowhere")


def test_piped_lines_are_the_turns_of_one_chat(running):
    shown = running(input="My boat is called Skylark.\n\nWhat is my boat called?\n").stdout
    assert "Skylark" in shown
    assert len({line["conversation"] for line in running.json("log", "-n", 4)}) == 1


def test_two_homes_run_side_by_side_and_share_nothing(running, helm):
    running("remember", "My optician is Dr Lindqvist.")
    helm.home.settings.write_text('[models]\nchat = "/no/such/model.gguf"\n')
    assert helm.json("ask", "Who is my optician?")["route"] == "abstain"  # which starts it
    assert helm.json("status")["url"] not in (None, running.url)
    assert helm.json("down")["url"] is None
    assert "Lindqvist" in running.json("ask", "Who is my optician?")["text"]


def test_helm_comes_up_without_a_chat_model_and_status_says_why(helm, tmp_path):
    (tmp_path / "broken.gguf").write_bytes(b"GGUF but not really")
    helm.home.settings.write_text(f'[models]\nchat = "{tmp_path}/broken.gguf"\n')
    assert "no chat model" in helm("up").stderr
    assert re.search(r"unavailable: .*broken\.gguf", helm("status").stdout)
