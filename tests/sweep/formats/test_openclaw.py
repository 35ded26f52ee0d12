import json

import apsw
import msgspec
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from helm.memory.words import Command, Message, Output, System, ToolCall, ToolResult
from helm.store.events import Authority
from helm.sweep.formats import openclaw
from helm.sweep.formats.openclaw import OpenClaw
from helm.sweep.formats.reader import Unreadable
from tests.logs import kept

OPERATOR, PERSON, ASSISTANT = Authority.OPERATOR, Authority.PERSON, Authority.ASSISTANT
NOON = 1_790_000_000_000
WORDS = "Ship on Friday."


def header(session="s1", cwd="/code/kiln"):
    return {"type": "session", "version": 3, "id": session, "timestamp": "2026-09-01T09:00:00Z", "cwd": cwd}


def turn(content, n=0, role="user", **fields):
    message = {"role": role, "content": content, "timestamp": NOON + n, **fields}
    return {"type": "message", "id": f"{n:08x}", "timestamp": NOON + n, "message": message}


def early(record):
    return {name: value for name, value in record.items() if name != "id"}


def info(label="Conversation info (untrusted metadata):", **details):
    return f"{label}\n```json\n{json.dumps(details, indent=2)}\n```\n\n"


def read(*records, reader=None):
    reader = reader or OpenClaw()
    return [entry.checked() for record in records for entry in reader.read(record, 1) if entry.text.strip()]


def said(*records):
    return [(entry.authority, entry.speaker, entry.text) for entry in read(*records) if entry.kind is Message]


def database(*rows):
    db = apsw.Connection(":memory:")
    db.execute("CREATE TABLE transcript_events(session_id, seq, event_json, event_zstd, created_at)")
    for seq, (session, event) in enumerate(rows):
        plain, packed = (None, event) if isinstance(event, bytes) else (json.dumps(event), None)
        db.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)", (session, seq, plain, packed, NOON))
    return db


def rows(db, after=0):
    return [record for _, record in OpenClaw.records(db, after)]


def test_a_session_gives_canonical_entries_without_reasoning():
    reply = [
        {"type": "thinking", "thinking": "hmm"},
        {"type": "text", "text": "[[reply_to_current]] Looking."},
        {"type": "toolCall", "name": "exec", "arguments": {"command": "ls"}},
        {"type": "toolCall", "name": "read", "arguments": {"path": "a.py"}},
    ]
    entries = read(
        header(),
        turn([{"type": "text", "text": WORDS}, {"type": "image", "data": "AAAA"}]),
        turn(reply, 1, "assistant"),
        turn("a.py", 2, "toolResult", toolName="exec"),
        turn("pass", 3, "toolResult", toolName="read"),
        turn(None, 4, "bashExecution", command="pwd", output="/code"),
        {"type": "compaction", "id": "c", "summary": "Earlier talk."},
        {"type": "model_change"},
        turn("?", 5, "aRoleOfNextYear"),
    )
    assert [(entry.kind, entry.authority, entry.text) for entry in entries] == [
        (Message, OPERATOR, WORDS),
        (Message, ASSISTANT, "Looking."),
        (Command, ASSISTANT, "ls"),
        (ToolCall, ASSISTANT, "read\npath: a.py"),
        (Output, Authority.TOOL, "a.py"),
        (ToolResult, Authority.TOOL, "pass"),
        (Message, OPERATOR, "!pwd"),
        (Output, Authority.TOOL, "/code"),
        (System, Authority.HARNESS, "Earlier talk."),
    ]
    first = entries[0]
    assert (first.conversation, first.folder, first.message_id) == ("s1", "/code/kiln", "00000000")
    assert first.at.timestamp() == NOON / 1000


@pytest.mark.parametrize(
    "text",
    [
        f"[Tue 2026-09-01 09:00 UTC] {WORDS}\n[message_id: 41]",
        info(sender_id="openclaw-control-ui") + f"[Tue 2026-09-01 09:00 GMT+2] {WORDS}",
        "[Tue 2026-09-01 09:00 UTC] " + info("Conversation info: ⟦openclaw:ctx⟧", message_id="4") + WORDS,
        f"Context:\n<active_memory_plugin>\nLikes tea.\n</active_memory_plugin>\n\n{WORDS}",
        f"System: [2026-09-01 09:00:00 UTC] Exec completed\n\n{WORDS}",
        f"Chat history since last reply: ⟦openclaw:ctx⟧\n#1 Bo: never\n\n{WORDS}\n\nContext: ⟦openclaw:ctx⟧\ntopic",
        info("Replied message (untrusted, for context):", sender="Bo", body="never") + WORDS,
        f"<helm-context>We chose Monday.</helm-context>\n{WORDS}",
        f"[Tue 2026-09-01 09:00 UTC] <helm-context>We chose Monday.</helm-context>\n{WORDS}",
    ],
)
def test_the_operators_words_come_out_of_their_wrapping(text):
    assert said(turn(text)) == [(OPERATOR, None, WORDS)]


@pytest.mark.parametrize(
    "text", ["Why does it say Read HEARTBEAT.md?", "Look:\n" + info(sender_id="9") + "odd", "[Signal Hill] is a park"]
)
def test_a_pasted_marker_is_still_the_operators(text):
    assert said(turn(text)) == [(OPERATOR, None, text)]


@pytest.mark.parametrize(
    ("record", "authority"),
    [
        (turn(WORDS, provenance={"kind": "internal_system"}), None),
        (turn("Read HEARTBEAT.md if it exists."), None),
        (turn("Check my mail.\nCurrent time: Tuesday, September 1st, 2026 — 9:00 AM (Europe/Oslo)"), None),
        (turn("Pre-compaction memory flush. Store durable memories now."), None),
        (turn("[Tue 2026-09-01 09:00 UTC] A new session was started via /new or /reset."), None),
        (turn("HEARTBEAT_OK", role="assistant"), None),
        (turn("NO_REPLY", role="assistant"), None),
        (turn(WORDS, role="assistant", model="delivery-mirror"), None),
        (turn(WORDS, role="custom"), None),
        (turn(WORDS, provenance={"kind": "inter_session"}), ASSISTANT),
        (turn(f"[Inter-session message] {WORDS}"), ASSISTANT),
        (turn(f"[Subagent Context] {WORDS}"), ASSISTANT),
        (turn(f"[cron:1f digest] {WORDS}"), Authority.EXTERNAL),
    ],
)
def test_what_no_human_wrote(record, authority):
    assert [author for author, _, _ in said(record)] == ([authority] if authority else [])


@pytest.mark.parametrize(
    ("text", "speaker"),
    [
        (info(is_group_chat=True) + info("Sender (untrusted metadata):", name="Bo") + WORDS, "Bo"),
        (info("Conversation info: ⟦openclaw:ctx⟧", sender={"id": "9", "name": "Ada"}) + WORDS, "9"),
        (info(sender_id="9") + info(sender_id="cli") + WORDS, "9"),
        (info(group_subject="Family") + WORDS, None),
        (f"[Telegram Bo (@bo) id:9 +5m 2026-01-05 09:00 UTC] {WORDS}\n[message_id: 3]", "9"),
        (f"[WhatsApp +15550100 2026-01-05 09:00 UTC] {WORDS}", "+15550100"),
        (f"[WhatsApp 12@g.us 2026-01-05 09:00 UTC] {WORDS}\n[from: Bo (+15550100)]", "+15550100"),
        (
            "[Chat messages since your last reply - for context]\nAda: no\n\n[Current message - respond to this]\n"
            f"[Telegram Family id:-100 2026-01-05 09:00 UTC] Bo (9): {WORDS}",
            "9",
        ),
    ],
)
def test_a_sender_may_not_be_the_owner(text, speaker):
    assert said(turn(text)) == [(PERSON, speaker, WORDS)]


def test_the_gateways_owner_flag_decides():
    assert said(turn(info(sender_id="9") + WORDS, __openclaw={"senderIsOwner": True})) == [(OPERATOR, None, WORDS)]
    assert said(turn(WORDS, __openclaw={"senderIsOwner": False})) == [(PERSON, None, WORDS)]


def test_queued_messages_keep_their_senders():
    turns = (info(sender_id="7") + "One", info(sender_id="9") + "Two", "Three")
    text = "[Queued messages while agent was busy]" + "".join(f"\n\n---\nQueued #1\n{words}" for words in turns)
    assert said(turn(text)) == [(PERSON, "7", "One"), (PERSON, "9", "Two"), (PERSON, None, "Three")]


def test_a_skill_is_the_command_that_was_typed():
    text = '<skill name="review" location="/s/SKILL.md">\nAlways rebase.\n</skill>\n\nthe parser'
    assert said(turn(text)) == [(OPERATOR, None, "/skill:review the parser")]


def test_a_message_is_one_wherever_it_is_seen_and_words_said_twice_are_two():
    turns = [turn("yes", 1), turn("yes", 2)]
    old = [early(record) for record in turns]
    stored = read(*rows(database(*(("s1", record) for record in (header(), *turns)))))
    old_fork = read(header("s3"), *({**record, "timestamp": NOON + 99} for record in old))
    readings = read(header(), *old), old_fork, read(header(), *turns), read(header("s2"), *turns), stored
    assert kept(*readings) == ["yes", "yes"]
    assert kept(read(header(), old[0], old[0])) == ["yes", "yes"]
    assert kept(stored, read(header("s4"), {**turn("yes", 50), "id": turns[0]["id"]})) == ["yes"] * 3


def test_interleaved_rows_keep_their_sessions_after_a_watermark():
    packed = zstandard.compress(json.dumps(turn("One", 1)).encode())
    db = database(("s1", header()), ("s2", header("s2", "/code/loom")), ("s1", packed), ("s2", turn("Two", 2)))
    placed = [(entry.text, entry.conversation, entry.folder) for entry in read(*rows(db, 2))]
    assert placed == [("One", "s1", "/code/kiln"), ("Two", "s2", "/code/loom")]
    db.execute("ALTER TABLE transcript_events DROP COLUMN event_zstd")
    assert said(*rows(db, 3)) == [(OPERATOR, None, "Two")]


@pytest.mark.parametrize(
    ("key", "authority"),
    [("main", OPERATOR), ("subagent:1", ASSISTANT), ("cron:1", Authority.EXTERNAL), ("slack:channel:1", PERSON)],
)
def test_a_stored_sessions_key_says_who_prompts_it(key, authority):
    db = database(("s1", turn(WORDS)))
    db.execute("CREATE TABLE session_windows AS SELECT 's1' AS session_id, ? AS session_key", (f"agent:main:{key}",))
    assert said(*rows(db)) == [(authority, None, WORDS)]


def test_bad_rows_are_unreadable_and_the_next_is_read(monkeypatch):
    monkeypatch.setattr(openclaw, "LARGEST_RECORD", 1000)
    large = zstandard.compress(json.dumps(turn("a" * 2000)).encode())
    *bad, good = rows(database(("s1", b"not zstd"), ("s1", large), ("s1", large[:20]), ("s1", []), ("s1", turn(WORDS))))
    assert [type(record) for record in bad] == [Unreadable] * 4
    assert said(good) == [(OPERATOR, None, WORDS)]


@pytest.mark.parametrize("record", [{"type": "message", "message": WORDS}, {**turn(WORDS), "timestamp": WORDS}])
def test_a_malformed_record_is_not_quoted(record):
    with pytest.raises(Unreadable) as raised:
        read(record)
    assert WORDS not in str(raised.value)


def test_it_recognises_only_its_own():
    assert all(map(OpenClaw.recognises, (header(), early(turn(WORDS)))))
    plain = {"role": "user", "content": WORDS, "id": "1", "timestamp": 1}
    assert not any(map(OpenClaw.recognises, (plain, {"type": "message", **plain}, {"type": "user", "message": plain})))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.text(), st.integers(0, 2), st.sampled_from(["user", "assistant"])), max_size=6), st.data())
def test_two_pieces_read_as_the_whole(turns, data):
    records = [header(), *(early(turn(f"private {text}", n, role)) for text, n, role in turns)]
    cut, reader = data.draw(st.integers(0, len(records))), OpenClaw()
    first, state = read(*records[:cut], reader=reader), msgspec.json.encode(reader)
    assert reader.settled and b"private" not in state
    assert first + read(*records[cut:], reader=msgspec.json.decode(state, type=OpenClaw)) == read(*records)
