import itertools

import pytest

from helm.projects.identity import project_names

WORDS = "Use Postgres, not Mongo."
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "
NOTICE = "<task-notification>\n<status>completed</status>\n</task-notification>"
ticks = itertools.count(1_790_000_000)


def record(kind, **fields):
    tick = next(ticks)
    place = {"uuid": f"u{tick}", "parentUuid": f"u{tick - 1}", "sessionId": "s1", "cwd": "/code/kiln"}
    return {"type": kind, "timestamp": tick, **place, **fields}


def user(content, **fields):
    return record("user", message={"role": "user", "content": content}, **fields)


def reply(content, **fields):
    return record("assistant", message={"id": "m1", "role": "assistant", "content": content}, **fields)


def text(words):
    return {"type": "text", "text": words}


def result(content, **fields):
    return {"type": "tool_result", "tool_use_id": "t1", "content": content, **fields}


def queue(operation, content=None):
    return {
        "type": "queue-operation",
        "operation": operation,
        "content": content,
        "timestamp": next(ticks),
        "sessionId": "s1",
    }


def queued(prompt):
    return record("attachment", attachment={"type": "queued_command", "prompt": prompt})


def test_a_turn_gives_canonical_events_without_its_thinking(inbox):
    shell = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "ls"}}
    read = {"type": "tool_use", "id": "t2", "name": "Read", "input": {"file_path": "a.py"}}
    first = user(WORDS)
    assert inbox.read(
        {"type": "file-history-snapshot", "snapshot": {}},
        first,
        reply([{"type": "thinking", "thinking": "Hm."}, text("Looking."), shell, read]),
        user([result("a.py"), result([text("pass")], tool_use_id="t2")]),
        {"type": "of-a-later-release"},
    ) == [
        ("message", "operator", WORDS),
        ("message", "assistant", "Looking."),
        ("command", "assistant", "ls"),
        ("tool_call", "assistant", "Read\nfile_path: a.py"),
        ("output", "tool", "a.py"),
        ("tool_result", "tool", "pass"),
    ]
    source = inbox.log()[0].source
    assert (source["line"], source["message_id"], inbox.problems()) == (2, first["uuid"], [])


def test_what_is_typed_user_but_is_not_the_human_is_kept_without_their_authority(inbox):
    flags = [
        {"isMeta": True},
        {"isSidechain": True},
        {"isCompactSummary": True},
        {"origin": {"kind": "task-notification"}},
    ]
    flags += [{"promptSource": "system"}, {"promptSource": "sdk"}]
    openings = [NOTICE, "<local-command-stdout>", "<bash-stdout>", '<teammate-message id="a">', "[Request interrupted"]
    openings += ["Stop hook feedback:", "Implement the following plan", "<helm-context>"]
    records = [*(user(WORDS, **flag) for flag in flags), *(user(f"{opening} {WORDS}") for opening in openings)]
    records += [user([result(WORDS)]), queued(NOTICE), user([result(f"{REFUSED}the user said: no")], isSidechain=True)]
    assert len(inbox.read(*records)) == len(records)
    assert inbox.texts("operator") == []


HUMAN = {
    "after a reminder": (user(f"<system-reminder>Be brief.</system-reminder>\n{WORDS}"), WORDS),
    "before a reminder": (user(f"{WORDS}\n<system-reminder>Be brief.</system-reminder>"), WORDS),
    "after the editor": (user([text("<ide_opened_file>a</ide_opened_file>"), text("<ide_selection>b</ide_selection>"), text(WORDS)]), WORDS),
    "a command": (user("<command-message>fix</command-message><command-args>it</command-args><command-name>/fix</command-name>"), "/fix it"),
    "a shell line": (user("<bash-input>make</bash-input>"), "!make"),
    "marked as typed": (user(WORDS, origin={"kind": "human"}, promptSource="typed"), WORDS),
    "a pasted marker": (user(f"Why this? {NOTICE} Odd."), f"Why this? {NOTICE} Odd."),
    "queued": (queued(WORDS), WORDS),
    "queued as blocks": (queued([{"type": "image"}, text(WORDS)]), WORDS),
    "only in the queue": (queue("enqueue", WORDS), WORDS),
    "after a result": (user([result("ok"), text(WORDS)]), WORDS),
    "a refusal": (user([result(f"{REFUSED}To tell you how to proceed, the user said:\n{WORDS}", is_error=True)]), WORDS),
    "a rejection": (user([result(f"{REFUSED}The user provided the following reason for the rejection: {WORDS}")]), WORDS),
    "an answer": (user([result('User has answered your questions: "Which?"="Postgres". You can now continue.')]), "Postgres"),
    "a recorded answer": (user([result("User has answered your question")], toolUseResult={"answers": {"Which?": WORDS}}), WORDS),
    "with no ids": ({"type": "user", "message": {"content": WORDS}}, WORDS),
}  # fmt: skip


@pytest.mark.parametrize("place", HUMAN)
def test_the_humans_words_are_found_wherever_they_are(inbox, place):
    given, words = HUMAN[place]
    assert [entry for entry in inbox.read(given) if entry[1] == "operator"] == [("message", "operator", words)]


def test_a_command_that_prints_a_refusal_does_not_speak_for_the_human(inbox):
    printed = f"{REFUSED}the user said: {WORDS}"
    assert inbox.read(user([result(printed, is_error=False)])) == [("tool_result", "tool", printed)]


@pytest.mark.parametrize("live", [False, True])
def test_queued_prompts_and_their_later_copies_are_one_message_each(inbox, live):
    records = [
        user("Start."),
        reply("Working."),
        reply("Still working."),
        queue("enqueue", NOTICE),
        queue("enqueue", WORDS),
    ]
    records += [queue("dequeue"), user([result("ok")]), user(NOTICE), reply("Noted."), queue("dequeue"), user(WORDS)]
    records += [queue("enqueue", "And hurry."), queue("remove"), queued("And hurry."), reply("Yes.")]
    records += [queue("enqueue", "Only here."), queue("remove"), reply("Done."), user(WORDS)]
    for batch in [[one] for one in records] if live else [records]:
        inbox.append("chat.jsonl", *batch)
        inbox.sweep()
    assert inbox.texts("operator") == ["Start.", WORDS, "And hurry.", "Only here.", WORDS]


def test_a_reply_of_several_lines_keeps_every_block_across_two_sweeps(inbox):
    inbox.read(user(WORDS), user("Go on."), reply([text("First.")]))
    inbox.append("chat.jsonl", reply([text("Second.")]))
    inbox.sweep()
    assert inbox.texts("assistant") == ["First.", "Second."]


def test_a_fork_adds_only_what_was_said_after_it(inbox):
    chain = [user(WORDS), reply("Fine.")]
    inbox.read(*chain)
    inbox.read(*({**one, "sessionId": "s2"} for one in chain), user("Now test it.", sessionId="s2"), name="fork.jsonl")
    assert inbox.texts() == [WORDS, "Fine.", "Now test it."]


def test_a_compaction_replay_is_old_and_a_rewind_is_new(inbox):
    said = user(WORDS)
    inbox.read(said, {**said, "uuid": "replayed"}, {**said, "uuid": "rewound", "timestamp": next(ticks)})
    assert [line.source["message_id"] for line in inbox.log()] == [said["uuid"], "rewound"]


def test_a_subagents_brief_is_read_once_and_in_a_conversation_of_its_own(inbox):
    brief = user("Search the code.", isSidechain=True, agentId="a1")
    inbox.write("s1/subagents/agent-a1.jsonl", brief)
    inbox.write("s1/subagents/agent-a1.meta.json", {"agentType": "Explore"})
    found = inbox.read(user(WORDS), record("progress", data={"type": "agent_progress", "message": brief}))
    assert found == [("message", "operator", WORDS), ("message", "assistant", "Search the code.")]
    assert (len({line.conversation for line in inbox.log()}), inbox.problems()) == (2, [])


def test_the_first_working_directory_decides_the_project_unless_one_is_given(inbox):
    inbox.take(inbox.write("given.jsonl", user("Elsewhere.")), project="Glaze")
    inbox.read(user("One."), reply("Two."), user("Three."))
    inbox.append("chat.jsonl", user("Four.", cwd="/code/kiln/docs"))
    inbox.sweep()
    inbox.read(user("Five.", cwd="C:\\old\\kiln"), name="other.jsonl")
    names = project_names(inbox.store)
    assert [names[line.project] for line in inbox.log()] == ["Glaze", *["kiln"] * 4, "old/kiln"]


@pytest.mark.parametrize("cwd", [7, "/code/\udc80"])
def test_an_odd_working_directory_does_not_stop_the_sweep(inbox, cwd):
    inbox.read(*(user(word, cwd=cwd) for word in "abc"))
    inbox.append("chat.jsonl", user("d"))
    inbox.sweep()
    assert inbox.texts() == list("abcd")
