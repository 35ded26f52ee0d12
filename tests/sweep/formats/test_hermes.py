import json

import apsw
import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helm.memory.words import Command, Message, Output, ToolCall, ToolResult
from helm.store.events import Authority
from helm.sweep.formats.hermes import Hermes
from helm.sweep.formats.reader import Unreadable
from tests.logs import kept

OPERATOR, PERSON, ASSISTANT = Authority.OPERATOR, Authority.PERSON, Authority.ASSISTANT
NOON = 1_790_000_000.25
WORDS = "Ship on Friday."
SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] We chose Monday."


def row(content, n=0, role="user", **columns):
    return {"session_id": "s1", "role": role, "content": content, "timestamp": NOON + n, **columns}


def database(*messages, **session):
    """With only the columns that are given, as they vary by version."""
    db = apsw.Connection(":memory:")
    for table, records in (("messages", messages), ("sessions", [{"id": "s1", **session}] if session else [])):
        if names := list(dict.fromkeys(name for record in records for name in record)):
            db.execute(f"CREATE TABLE {table}({', '.join(names)})")
            insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})"
            db.executemany(insert, [[record.get(name) for name in names] for record in records])
    return db


def rows(db, after=0):
    return [record for _, record in Hermes.records(db, after)]


def read(*records, reader=None):
    reader = reader or Hermes()
    return [entry.checked() for record in records for entry in reader.read(record, 1) if entry.text.strip()]


def said(*records):
    return [(entry.authority, entry.speaker, entry.text) for entry in read(*records) if entry.kind is Message]


def test_a_database_gives_canonical_entries_without_reasoning_or_injected_context():
    calls = [{"function": {"name": "terminal", "arguments": '{"command": "ls"}'}}, {"name": "look", "arguments": "{a"}]
    db = database(
        row("\0json:" + json.dumps([{"type": "text", "text": WORDS}, {"type": "image_url"}]), api_content="injected"),
        row(None, 1, "assistant", tool_calls=json.dumps(calls), reasoning="hmm"),
        row(json.dumps({"output": "a.py\nb.py"}), 2, "tool", tool_name="terminal"),
        row("a kiln", 3, "tool", tool_name="look"),
        row("<think>hmm</think>\nDone.", 4, "assistant"),
        row("?", 5, "a_role_of_next_year"),
        source="cli",
        cwd="/code/kiln",
    )
    entries = read(*rows(db))
    assert [(entry.kind, entry.authority, entry.text) for entry in entries] == [
        (Message, OPERATOR, WORDS),
        (Command, ASSISTANT, "ls"),
        (ToolCall, ASSISTANT, "look\n{a"),
        (Output, Authority.TOOL, "output: a.py\nb.py"),
        (ToolResult, Authority.TOOL, "a kiln"),
        (Message, ASSISTANT, "Done."),
    ]
    first = entries[0]
    assert (first.conversation, first.folder, first.message_id, first.at.timestamp()) == ("s1", "/code/kiln", "1", NOON)
    assert all(read(*rows(db)[:cut]) + read(*rows(db, cut)) == entries for cut in range(7))


@pytest.mark.parametrize(
    ("session", "authority", "speaker"),
    [
        ({}, OPERATOR, None),
        ({"source": "desktop"}, OPERATOR, None),
        ({"source": "desktop", "user_id": "basic:bo"}, PERSON, "basic:bo"),
        ({"source": "telegram", "user_id": "9"}, PERSON, "9"),
        ({"source": "telegram"}, PERSON, "telegram"),
        ({"source": "subagent"}, ASSISTANT, None),
        ({"source": "cli", "model_config": '{"_delegate_from": "s0"}'}, ASSISTANT, None),
        ({"source": "cron"}, Authority.EXTERNAL, None),
        ({"source": "kanban"}, Authority.EXTERNAL, None),
    ],
)
def test_the_source_says_who_the_user_is(session, authority, speaker):
    assert said(*rows(database(row(WORDS), **session))) == [(authority, speaker, WORDS)]


def test_a_shared_session_is_not_all_its_openers():
    text = f"[Recent channel messages]\n[Cy] no\n\n[New message]\n[Bo] {WORDS}"
    db = database(row(text, observed=0), row("Chatter", 1, observed=1), source="discord", user_id="7")
    assert said(*rows(db)) == [(PERSON, "Bo", WORDS), (PERSON, None, "Chatter")]
    direct = database(row("[Ada] yes"), source="discord", user_id="9", chat_type="dm")
    assert said(*rows(direct)) == [(PERSON, "9", "[Ada] yes")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SUMMARY, None),
        ("[Your active task list was preserved]\n- ship", None),
        ("[SYSTEM: You are running as a scheduled job.]\n\nSend the digest.", None),
        ("[IMPORTANT: Background process 4 completed.", None),
        (f"{SUMMARY}\n\n--- END OF CONTEXT SUMMARY — respond below ---\n\n{WORDS}", WORDS),
        (f"{WORDS}\n\n<memory-context>\nLikes tea.\n</memory-context>", WORDS),
        (f"<helm-context>We chose Monday.</helm-context>\n{WORDS}", WORDS),
        (f'[Replying to: "Monday?"]\n\n{WORDS}', WORDS),
        (f"[System note: The session was reset.]\n\n{WORDS}", WORDS),
        (f"[OUT-OF-BAND USER MESSAGE — direct]\n{WORDS}\n[/OUT-OF-BAND USER MESSAGE]", WORDS),
        ('[SYSTEM: The user has invoked the "plan" skill.]\n\nAlways rebase.', "/plan"),
        (
            '[IMPORTANT: The user has invoked the "plan" skill.]\n\nAlways rebase.\n\nThe user has provided the '
            "following instruction alongside the skill invocation: the parser\n\n[Runtime note: save it]",
            "/plan the parser",
        ),
        (f"What is {SUMMARY}", f"What is {SUMMARY}"),
    ],
)
def test_only_the_operators_own_words_are_theirs(text, words):
    assert said(row(text)) == ([(OPERATOR, None, words)] if words else [])


def test_a_summary_is_not_the_assistants_either():
    assert said(row(SUMMARY, role="assistant")) == []


def test_a_message_is_one_wherever_it_is_seen_and_words_said_twice_are_two():
    first = [row("Undone", 0, active=0), row("yes", 1, active=0), row("yes", 2, active=0)]
    db = database(*first, row("yes", 2, active=1), row("yes", 2, session_id="child", active=1))
    bare = [{"role": "user", "content": message["content"]} for message in first]
    snapshot = {"session_id": "s1", "session_start": "2026-09-01T09:00:00", "messages": [{"role": "system"}, *bare]}
    log = [{"role": "session_meta"}, {"role": "user", "content": "yes", "timestamp": "2026-09-21T14:13:21.250+00:00"}]
    assert kept(read(*rows(db)), read(snapshot), read(*log)) == ["Undone", "yes", "yes"]
    assert kept(read(snapshot), read(*rows(db))) == ["Undone", "yes", "yes"]


@pytest.mark.parametrize(
    "record",
    [
        {"session": {"id": "s1", "source": "tui", "started_at": NOON, "cwd": "/k"}, "messages": [row(WORDS)]},
        {"id": "s1", "source": "cli", "started_at": NOON, "cwd": "/k", "messages": [row(WORDS)]},
        {
            "session_id": "s1",
            "session_start": NOON,
            "model_config": {"cwd": "/k"},
            "messages": [row(WORDS, timestamp=None)],
        },
        {
            "session_id": "s1",
            "producer": "hermes/1",
            "repository_cwd": "/k",
            "messages": [{"role": "user", "text": WORDS, "timestamp": NOON}],
        },
    ],
)
def test_sessions_as_json(record):
    assert Hermes.recognises(record)
    placed = [(e.authority, e.text, e.conversation, e.folder, e.at.timestamp()) for e in read(record)]
    assert placed == [(OPERATOR, WORDS, "s1", "/k", NOON)]


def test_it_recognises_only_its_own():
    assert all(map(Hermes.recognises, ({"role": "session_meta"}, row(WORDS, active=1))))
    plain = {"role": "user", "content": WORDS, "name": "Bo", "id": 1, "timestamp": NOON}
    assert not any(map(Hermes.recognises, (plain, row(WORDS), {"session_id": "s1", "messages": [plain]})))
    with pytest.raises(Unreadable):
        rows(database({"body": WORDS}))


@pytest.mark.parametrize(
    "bad",
    [
        row(f"\0json:{WORDS}"),
        row("", role="assistant", tool_calls=WORDS),
        row("a", timestamp=WORDS),
        {"content": WORDS},
    ],
)
def test_a_malformed_message_is_not_quoted_and_costs_only_itself(bad):
    entries = []
    with pytest.raises(Unreadable) as raised:
        entries.extend(Hermes().read({"session_id": "s1", "messages": [bad, row("After")]}, 1))
    assert WORDS not in str(raised.value)
    assert entries[-1].text == "After"


def test_a_badly_encoded_row_costs_only_itself():
    bad, good = rows(database(row(b"\xff"), row(WORDS)))
    assert isinstance(bad, Unreadable)
    assert said(good) == [(OPERATOR, None, WORDS)]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.text(), st.sampled_from(["user", "assistant", "tool"])), max_size=6), st.data())
def test_two_pieces_read_as_the_whole(turns, data):
    header = {"role": "session_meta", "platform": "slack", "system_prompt": "private"}
    records = [header, *(row(f"private {text}", n, role) for n, (text, role) in enumerate(turns))]
    cut, reader = data.draw(st.integers(0, len(records))), Hermes()
    first, state = read(*records[:cut], reader=reader), msgspec.json.encode(reader)
    assert reader.settled and b"private" not in state
    assert first + read(*records[cut:], reader=msgspec.json.decode(state, type=Hermes)) == read(*records)
    assert OPERATOR not in {entry.authority for entry in read(*records)}
