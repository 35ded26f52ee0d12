import codecs
import json

import pytest

TALK = [{"role": "user", "content": "Café at 9?\u2028Or 10?"}, {"role": "assistant", "content": "At 9."}]
READ = [("message", "operator", TALK[0]["content"]), ("message", "assistant", "At 9.")]
LINES = [json.dumps(message, ensure_ascii=False) for message in TALK]
SHOUTED = [{"Role": f" {message['role'].upper()}", "Content": message["content"]} for message in TALK]
SHAPES = {
    "lines": "\n".join(LINES),
    "blank lines": "\n\n" + "\n \n".join(LINES) + "\n\n",
    "array": json.dumps(TALK),
    "indented": json.dumps(TALK, indent=2),
    "wrapped": json.dumps({"messages": TALK}, indent=2),
    "other case": json.dumps({"Messages": SHOUTED}),
}


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_list_reads_alike(inbox, shape, windows):
    content = SHAPES[shape].encode()
    assert inbox.read(codecs.BOM_UTF8 + content.replace(b"\n", b"\r\n") if windows else content, name="a.json") == READ
    assert inbox.problems() == []


def test_a_named_user_is_another_person_unless_the_operator_goes_by_that_name(inbox):
    path = inbox.write("a.jsonl", *({"role": "user", "name": name, "content": "Hi."} for name in ("Ada", "bo", None)))
    inbox.take(path, operator_names=("Bo",))
    assert [line.authority for line in inbox.log()] == ["person", "operator", "operator"]


def test_ids_times_and_lines_are_kept(inbox):
    inbox.read(b"\n", {**TALK[0], "id": 0, "timestamp": "2026-03-01T09:00:00+01:00"}, TALK[1])
    dated, undated = inbox.log()
    assert (dated.source["message_id"], dated.source["line"], dated.at.isoformat()) == (
        "0",
        2,
        "2026-03-01T09:00:00+01:00",
    )
    assert undated.details["undated"]


def test_tools_and_harnesses_never_speak_as_the_operator(inbox):
    assert inbox.read(
        {"role": "developer", "content": "Be brief."},
        {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "look", "arguments": "up"}}]},
        {"role": "tool", "content": "Sky."},
        {"role": "user", "content": [{"type": "tool_result", "content": "Cloud."}]},
        {"role": "user", "content": "<returncode>0</returncode>"},
        {"role": "assistant", "content": "```sh\nls\n```"},
        {"role": "user", "content": "a.py"},
    ) == [
        ("system", "harness", "Be brief."),
        ("tool_call", "assistant", "look\nup"),
        ("tool_result", "tool", "Sky."),
        ("tool_result", "tool", "Cloud."),
        ("output", "tool", "<returncode>0</returncode>"),
        ("message", "assistant", "```sh\nls\n```"),
        ("output", "tool", "a.py"),
    ]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"role": "narrator", "content": "x"}, "`role`"),
        ({**TALK[0], "timestamp": "01/02/2026"}, "ISO 8601"),
        (7, "`content`"),
    ],
)
def test_one_bad_message_is_named_and_does_not_cost_the_rest(inbox, bad, cause):
    assert inbox.read({"messages": [TALK[0], bad, TALK[1]]}) == READ
    [(_, reason)] = inbox.problems()
    assert reason.startswith("in message 2") and cause in reason
