import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helm.store.events import Authority
from helm.sweep.formats.gemini import Gemini
from tests.logs import check_two_pieces, entries, steps, stored, told, typed, written

HEADER = {"sessionId": "s1", "projectHash": "ab12", "startTime": "2026-05-01T10:00:00Z"}


def said(kind, given, content, **fields):
    return {"id": given, "timestamp": "2026-05-01T10:00:05Z", "type": kind, "content": content, **fields}


def response(name, output):
    return {"functionResponse": {"id": "c1", "name": name, "response": {"output": output}}}


def used(name, arguments, output):
    return said(
        "gemini",
        "g1",
        "",
        toolCalls=[{"id": "c1", "name": name, "args": arguments, "result": [response(name, output)]}],
    )


@pytest.mark.parametrize("indent", [None, 2])
def test_a_whole_file_is_read_without_its_thoughts(indent):
    reply = [{"text": "Hmm.", "thought": True}, {"text": "Oak "}, {"text": "it is."}]
    messages = [said("user", "u1", "Use oak.\n\n"), said("gemini", "g1", reply, thoughts=[{"description": "Hmm."}])]
    data = json.dumps({**HEADER, "messages": [*messages, said("info", "i1", "Saved.")]}, indent=indent)
    found = [entry for step in steps(data.replace("\n", "\r\n").encode("utf-8-sig")) for entry in step.entries]
    assert told(found) == [
        ("message", "operator", "Use oak."),
        ("message", "assistant", "Oak it is."),
        ("system", "harness", "Saved."),
    ]
    assert (found[0].conversation, found[0].message_id, found[0].at.second) == ("s1", "u1", 5)


def test_a_rewritten_file_its_twin_and_an_import_add_only_what_is_new():
    one, two, three = (said("user", f"u{n}", "yes") for n in range(3))
    twin = [HEADER, one, two, {"$set": {"sessionId": "s2"}}, three]
    imported = [{**HEADER, "sessionId": "s3"}, one, two, three]
    found = stored([{**HEADER, "messages": [one]}], [{**HEADER, "messages": [one, two]}], twin, imported)
    assert [(entry.message_id, entry.conversation) for entry in found] == [("u0", "s1"), ("u1", "s1"), ("u2", "s1")]


def test_what_was_replaced_rewound_or_removed_stays():
    edits = [{"$rewindTo": "u1"}, {"$rewindTo": "unknown"}, {"$patch": {"removeIds": ["g1"], "orderIds": []}}]
    replies = [said("gemini", "g1", "Oak."), said("gemini", "g1", "Oak.", tokens={}), said("gemini", "g1", "Teak.")]
    found = stored([HEADER, said("user", "u1", "Which?"), *replies, *edits, {"$set": {"messages": []}}])
    assert [entry.text for entry in found] == ["Which?", "Oak.", "Teak."]


def test_a_patch_adds_to_a_reply_but_never_speaks_for_the_operator():
    pending = said("gemini", "g1", "", toolCalls=[{"id": "c1", "name": "read_file", "args": {"path": "a"}}])
    updates = [
        {"id": "u1", "content": "A summary."},
        {"id": "g1", "toolCalls": [{"id": "c1", "result": [response("read_file", "hull")]}]},
    ]
    patches = [{"$patch": {"updates": updates}}, {"$patch": {"id": "g1", "content": "Read."}}]
    found = stored([HEADER, said("user", "u1", "Look."), pending, *patches])
    assert [entry.text for entry in found] == ["Look.", "read_file\npath: a", "hull", "Read."]
    assert typed(found) == ["Look."]


def test_compression_does_not_repeat_the_messages_it_keeps():
    kept = [
        said("user", "n1", "<state_snapshot>Use pine.</state_snapshot>"),
        said("gemini", "n2", "Got it. Thanks for the additional context!"),
        said("user", "n3", [{"text": "A long template."}]),
        said("user", "n4", "Only here."),
    ]
    found = stored(
        [HEADER, said("user", "u1", "A long template.", displayContent="/plan"), {"$set": {"messages": kept}}]
    )
    assert [entry.text for entry in found if entry.authority is not Authority.HARNESS] == ["/plan", "Only here."]


def test_a_result_is_stored_once_and_is_not_the_operators():
    again = said("user", "u2", [response("run_shell_command", "masked"), {"text": "Use pine."}])
    found = stored([HEADER, used("run_shell_command", {"command": "ls"}, "hull"), again])
    assert told(found) == [
        ("command", "assistant", "ls"),
        ("output", "tool", "hull"),
        ("tool_result", "tool", "Use pine."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        *(f"<{tag}>Use pine.</{tag}>" for tag in ("session_context", "hook_context", "state_snapshot")),
        *(
            "Please continue.",
            "Here is the user's editor context as a JSON object.",
            "I ran the following shell command: ls",
        ),
    ],
)
def test_harness_text_counts_only_at_the_start_of_a_part(text):
    found = entries(
        HEADER, said("user", "u1", [{"text": text}, "Use oak."]), said("user", "u2", {"text": f"Why {text} here?"})
    )
    assert told(found)[0] == ("system", "harness", text)
    assert typed(found) == ["Use oak.", f"Why {text} here?"]


@pytest.mark.parametrize("shape", [list, "".join])
def test_referenced_files_are_not_the_operators(shape):
    parts = ["Read @a", "\n--- Content from referenced files ---", "\nContent from @a:\n", "Use pine."]
    assert typed(entries(HEADER, said("user", "u1", shape(parts)))) == ["Read @a"]


def test_shell_lines_hints_and_answers_are_the_operators():
    shell = "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\nhull\n```"
    hint = "User steering update:\n<user_input>\nUse oak.\n</user_input>\nClassify it."
    answers = json.dumps({"answers": {"0": "Teak"}})
    tools = [used("ask_user", {}, answers), used("ask_user", {}, "Dismissed."), used("read_file", {}, answers)]
    found = entries(HEADER, said("user", "u1", shell), said("user", "u2", hint), *tools)
    assert typed(found) == ["!ls", "Use oak.", "Teak"]
    assert ("output", "tool", "hull") in told(found)


def test_a_subagents_brief_is_the_assistants():
    assert told(entries({**HEADER, "kind": "subagent"}, said("user", "u1", "Survey."))) == [
        ("message", "assistant", "Survey.")
    ]


def test_the_session_context_gives_the_folder():
    context = "<session_context>\n- **Workspace Directories:**\n  - /src/boat\n  - /src/oars\n</session_context>"
    found = entries(HEADER, {"$set": {"messages": [said("user", "u0", context)]}}, said("user", "u1", "Use oak."))
    assert {entry.folder for entry in found} == {"/src/boat"}


def test_a_malformed_message_is_parked_unquoted_and_costs_no_other():
    messages = ["zebra", said("user", "u0", 7), said("novel", "n1", "zebra"), said("user", "u1", "Use oak.")]
    read = steps(written([{**HEADER, "messages": messages}, {"$novel": 1}, {"$set": "zebra"}]))
    assert [entry.text for step in read for entry in step.entries] == ["Use oak."]
    assert [step.fault for step in read if step.fault] == [
        ("line 1", "2 of its messages cannot be read, starting with number 1"),
        ("line 3", "its edit is not an object"),
    ]


@pytest.mark.parametrize("record", [{"sessionId": "s", "type": "user", "uuid": "u"}, {"messages": [{"role": "user"}]}])
def test_other_formats_are_not_claimed(record):
    assert not Gemini.recognises(record)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["user", "gemini"]), st.sampled_from(["zebra", "zebra too"]), st.integers(0, 3)),
        max_size=6,
    )
)
def test_each_message_is_kept_once_however_the_log_is_cut_or_edited(script):
    log, messages = [HEADER], []
    for n, (kind, text, edit) in enumerate(script):
        messages.append(message := said(kind, f"m{n}", text))
        edits = [
            message,
            {"$set": {"messages": messages[:]}},
            {"$rewindTo": f"m{n}"},
            {"$patch": {"id": f"m{n}", "content": text}},
        ]
        log += [message, edits[edit]]
    assert [entry.text for entry in stored(log, [{**HEADER, "messages": messages}])] == [text for _, text, _ in script]
    check_two_pieces(log)
