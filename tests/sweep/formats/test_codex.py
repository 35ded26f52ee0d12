import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helm.sweep.formats.codex import Codex
from tests.logs import check_two_pieces, entries, steps, stored, told, typed, written

START = 1_780_000_000


def uuid(second):
    digits = f"{(START + second) * 1000:012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


def line(envelope, second=0, **payload):
    return {"timestamp": START + second, "type": envelope, "payload": payload}


def meta(second=0, **fields):
    return line("session_meta", second, **{"id": uuid(second), "cwd": "/src/boat", "source": "cli", **fields})


def item(role, *texts, second=0):
    return line(
        "response_item", second, type="message", role=role, content=[{"type": "input_text", "text": t} for t in texts]
    )


def prompt(text, second=0, **fields):
    return line("event_msg", second, type="user_message", message=text, **fields)


def turn(second, asked, answer="Done.", ids=True):
    opening = [line("event_msg", second, type="task_started", turn_id=uuid(second))] if ids else []
    reply = line("event_msg", second, type="agent_message", message=answer)
    return [
        *opening,
        item("user", asked, second=second),
        prompt(asked, second),
        reply,
        item("assistant", answer, second=second),
    ]


def paginated(records):
    def migrated(n, payload):
        if kind := {"user_message": "UserMessage", "agent_message": "AgentMessage"}.get(payload.get("type")):
            content = [{"type": "Text", "text": payload["message"]}]
            return {"type": "item_completed", "item": {"type": kind, "id": f"item-{n}", "content": content}}
        return payload

    return [{**record, "ordinal": n, "payload": migrated(n, record["payload"])} for n, record in enumerate(records)]


def copied(records, second):
    return [{**record, "timestamp": START + second} for record in records]


def call(name, arguments, output):
    return [
        line("response_item", type="function_call", name=name, call_id="c1", arguments=json.dumps(arguments)),
        line("response_item", type="function_call_output", call_id="c1", output=output),
    ]


@pytest.mark.parametrize("shape", [list, paginated])
def test_talk_is_read_from_one_stream(shape):
    found = entries(*shape([meta(), *turn(5, "Use oak."), line("turn_context", cwd="/elsewhere"), *turn(9, "Oil it.")]))
    assert [entry.text for entry in found] == ["Use oak.", "Done.", "Oil it.", "Done."]
    assert typed(found) == ["Use oak.", "Oil it."]
    assert {(entry.conversation, entry.folder) for entry in found} == {(uuid(0), "/src/boat")}
    assert found[0].at.timestamp() == START + 5


def test_the_oldest_shape_is_read_and_may_be_resumed_in_a_newer_one():
    context = "<environment_context>\nCurrent working directory: /src/old\n</environment_context>"
    bare = [
        record["payload"] for record in (item("user", context), item("user", "Use oak."), item("assistant", "Yes."))
    ]
    header = {"id": "t", "timestamp": "2025-08-01T10:00:00Z", "instructions": None}
    found = entries(header, {"record_type": "state"}, *bare, *turn(5, "Oil it.", ids=False))
    assert [entry.text for entry in found] == [context, "Use oak.", "Yes.", "Oil it.", "Done."]
    assert typed(found) == ["Use oak.", "Oil it."]
    assert (found[1].folder, found[1].at, found[1].conversation) == ("/src/old", None, "t")


def test_items_are_the_talk_of_a_file_without_events():
    found = entries(meta(), item("user", "Use oak."), item("assistant", "Yes."), item("user", "Oil it."))
    assert (typed(found), found[0].line) == (["Use oak.", "Oil it."], 2)


def test_an_item_that_no_event_repeats_is_not_the_operators():
    records = [
        meta(),
        item("user", "Unmarked context."),
        *turn(5, "Use oak."),
        item("user", "Warning: a harness note."),
    ]
    assert typed(entries(*records)) == ["Use oak."]
    assert entries(*records[:2]) == []


TAGS = (
    *("environment_context", "user_instructions", "INSTRUCTIONS", "skill", "turn_aborted", "subagent_notification"),
    *("goal_context", "codex_internal_context", "recommended_plugins", "hook_prompt"),
)


@pytest.mark.parametrize(
    "text", [*(f'<{tag} a="b">Use pine.</{tag}>' for tag in TAGS), "# AGENTS.md instructions for /x"]
)
def test_each_block_is_tested_for_a_wrapper(text):
    found = entries(meta(), item("developer", "Rules."), item("user", text, "Use oak."), item("assistant", "Yes."))
    assert told(found)[:3] == [
        ("system", "harness", "Rules."),
        ("system", "harness", text),
        ("message", "operator", "Use oak."),
    ]
    assert typed(entries(meta(), prompt(text), prompt(f"Why does it say {text} here?"))) == [
        f"Why does it say {text} here?"
    ]


def test_only_the_request_of_an_editors_prompt_was_typed():
    heading = "## My request for Codex:\n"
    context = f"# Context from my IDE setup:\n\n## Active selection:\n{heading}Use pine.\n\n"
    sent = f"{context}{heading}<helm-context>Use teak.</helm-context>\nUse oak.\n"
    assert typed(entries(meta(), *turn(5, sent), *turn(6, "# Context from my IDE setup:\nTabs."))) == ["Use oak."]
    assert [entry.kind.TYPE for entry in entries(meta(), *turn(5, sent))].count("message") == 2
    assert typed(entries(meta(), prompt(f"What is\n{heading}for?"))) == [f"What is\n{heading}for?"]


def test_prompts_that_codex_composes_are_not_the_operators():
    review = [line("event_msg", type="entered_review_mode"), prompt("Review the changes.")]
    records = [prompt("Be brief.", kind="user_instructions"), *review, prompt("PLEASE IMPLEMENT THIS PLAN:\nSand.")]
    assert typed(entries(meta(), *records, prompt("Use oak."))) == ["Use oak."]


@pytest.mark.parametrize(
    ("fields", "authority"),
    [
        ({"source": "exec"}, "external"),
        ({"source": None, "originator": "codex_exec"}, "external"),
        ({"source": {"subagent": "review"}, "session_id": "root"}, "assistant"),
        ({"source": "vscode"}, "operator"),
    ],
)
def test_the_source_says_who_wrote_the_prompts(fields, authority):
    first = entries(meta(**fields), *turn(5, "Use oak."))[0]
    assert (first.authority.value, first.conversation) == (authority, uuid(0))


def test_tools_pair_by_call_id_and_reasoning_is_dropped():
    found = entries(
        meta(),
        line("response_item", type="reasoning", summary=[{"type": "summary_text", "text": "Hmm."}]),
        line("event_msg", type="agent_reasoning", text="Hmm."),
        *call("shell", {"command": ["bash", "-lc", "ls -a"]}, json.dumps({"output": "hull\n", "metadata": {}})),
        line("event_msg", type="item_completed", item={"type": "CommandExecution", "command": ["ls"]}),
        *call("view_image", {"path": "a.png"}, [{"type": "input_text", "text": "Seen."}]),
    )
    assert told(found) == [
        ("command", "assistant", "ls -a"),
        ("output", "tool", "hull\n"),
        ("tool_call", "assistant", "view_image\npath: a.png"),
        ("tool_result", "tool", "Seen."),
    ]


def test_shell_lines_and_answers_are_the_operators():
    shell = "<user_shell_command>\n<command>\nls\n</command>\n<result>\nhull\n</result>\n</user_shell_command>"
    answers = json.dumps({"answers": {"wood": {"answers": ["Oak", "user_note: dry"]}}})
    records = [
        item("user", shell),
        *call("request_user_input", {}, answers),
        *call("exec_command", {"cmd": "cat"}, answers),
    ]
    found = entries(meta(), *turn(5, "Go."), *records)
    assert typed(found) == ["Go.", "!ls", "Oak\n\ndry"]
    assert ("output", "tool", "hull") in told(found)


def test_compaction_repeats_nothing_and_a_rollback_removes_nothing():
    compacted = line("compacted", message="Summary.", replacement_history=[item("user", "Use oak.")["payload"]])
    found = stored([meta(), *turn(5, "Use oak."), compacted, line("event_msg", type="thread_rolled_back", num_turns=1)])
    assert typed(found) == ["Use oak."]
    assert told(found)[-1] == ("system", "harness", "Summary.")


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("order", [1, -1])
def test_a_fork_adds_only_its_own_turns_whichever_is_read_first(ids, order):
    parent = [meta(), *turn(5, "yes", ids=ids), *call("shell", {"command": ["ls"]}, "hull"), *turn(9, "yes", ids=ids)]
    fork = [meta(100, forked_from_id=uuid(0)), *copied(parent, 100), *turn(110, "yes", ids=ids)]
    grandchild = [meta(200, forked_from_id=uuid(100)), *copied(fork, 200)]
    found = stored(*[parent, fork][::order], grandchild)
    assert len(found) == 8
    assert [entry.conversation for entry in found if entry.text == "yes"] == [uuid(0), uuid(0), uuid(100)]
    assert not ids or found[0].at.timestamp() == START + 5


def test_the_same_words_in_two_branches_are_two_messages():
    parent = [meta(), *turn(5, "Use oak.")]
    fork = [meta(100, forked_from_id=uuid(0)), *copied(parent, 100), *turn(110, "Go on.")]
    assert typed(stored([*parent, *turn(50, "Go on.")], fork)) == ["Use oak.", "Go on.", "Go on."]


def test_forking_a_scripted_run_does_not_make_its_prompts_the_operators():
    copy = copied([meta(source="exec"), *turn(5, "Use pine.")], 100)
    assert typed(entries(meta(100, forked_from_id=uuid(0)), *copy, *turn(110, "Use oak."))) == ["Use oak."]


def test_a_subagents_copy_of_its_parent_is_passed_over():
    copy, own = copied([meta(), *turn(5, "Use oak.")], 100), turn(100, "Survey the hull.")
    source = {"subagent": {"thread_spawn": {"parent_thread_id": uuid(0)}}}
    by_turn = [meta(100, source=source), *copy, *own]
    by_ordinal = paginated([meta(100, source=source, subagent_history_start_ordinal=len(copy)), *copy[1:], *own])
    for records in (by_turn, by_ordinal):
        assert told(entries(*records)) == [
            ("message", "assistant", "Survey the hull."),
            ("message", "assistant", "Done."),
        ]


@pytest.mark.parametrize("ids", [True, False])
def test_a_migrated_or_shortened_file_adds_nothing(ids):
    first, second = turn(5, "Use oak.", ids=ids), turn(9, "Oil it.", ids=ids)
    whole = [meta(), *first, *second]
    assert stored(whole, paginated(whole), [meta(), *second]) == stored(whole)


def test_a_reverted_threads_next_file_is_new_talk():
    files = [paginated([meta(), *turn(second, "yes")]) for second in (5, 50)]
    assert typed(stored(*files)) == ["yes", "yes"]


def test_unknown_records_pass_and_malformed_ones_are_parked_unquoted():
    odd = [line("novel", text="zebra"), line("event_msg", type="novel"), {"type": "event_msg", "payload": "zebra"}]
    read = steps(written([meta(), *odd, prompt({"zebra": 1}), {**prompt("Use oak."), "timestamp": "soon"}]))
    faults = [step.fault for step in read if step.fault]
    assert [place for place, _ in faults] == ["line 4", "line 5"]
    assert "zebra" not in str(faults)
    assert [(entry.text, entry.at) for step in read for entry in step.entries] == [("Use oak.", None)]


@pytest.mark.parametrize(
    "record",
    [
        {"type": "thread.started", "thread_id": "t"},
        {"session_id": "t", "ts": 1, "text": "A line of history.jsonl."},
        {"id": "1", "timestamp": 1, "role": "user", "content": "Hi."},
        {"type": "session", "id": "1", "timestamp": 1},
    ],
)
def test_other_grammars_are_not_claimed(record):
    assert not Codex.recognises(record)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["zebra", "zebra too"]), min_size=1, max_size=3),
    st.booleans(),
    st.sampled_from([list, paginated]),
)
def test_each_prompt_is_kept_once_however_the_file_is_cut_or_forked(prompts, ids, shape):
    tool = call("shell", {"command": ["echo", "zebra"]}, "zebra")
    parent = shape(
        [meta(), *(record for n, text in enumerate(prompts) for record in turn(n + 5, text, ids=ids) + tool)]
    )
    fork = [meta(100, forked_from_id=uuid(0)), *copied(parent, 100), *turn(110, "zebra", ids=ids)]
    assert typed(stored(parent, fork, parent)) == [*prompts, "zebra"]
    check_two_pieces(parent)
    check_two_pieces(fork)
