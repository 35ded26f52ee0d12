import pytest

from helm.sweep.formats.claude_ai import ClaudeAi
from helm.sweep.formats.reader import Unreadable

ROOT = "00000000-0000-4000-8000-000000000000"


def read(*messages, **more):
    record = {"uuid": "c", "created_at": "2026-01-02T03:04:05Z", "chat_messages": list(messages), **more}
    assert ClaudeAi.recognises(record)
    return [entry for entry in ClaudeAi().read(record, 1) if entry.text.strip()]


def said(*messages):
    return [(entry.kind.TYPE, entry.authority, entry.text) for entry in read(*messages)]


def human(uuid, text, **more):
    return {"uuid": uuid, "sender": "human", "text": text, **more}


def test_blocks_are_preferred_to_the_flat_text():
    thinking = {"type": "thinking", "thinking": "hm"}
    content = [
        thinking,
        {"type": "tool_use", "name": "search", "input": {"query": "tea"}},
        {"type": "tool_result", "content": [{"type": "text", "text": "found"}]},
        {"type": "token_budget"},
        {"type": "text", "text": "<antThinking>hm</antThinking>Green."},
    ]
    assert said(*({"sender": "assistant", "text": "hm", "content": blocks} for blocks in (content, [thinking]))) == [
        ("message", "assistant", "Green."),
        ("tool_call", "assistant", "search\nquery: tea"),
        ("tool_result", "tool", "found"),
    ]


def test_attachments_and_helms_context_are_not_the_operators():
    attachments = [{"file_name": "a.txt", "extracted_content": "We decided."}, {"file_name": "b.png"}]
    assert said(human("a", "<helm-context>x</helm-context>Read it", attachments=attachments)) == [
        ("system", "harness", "<helm-context>x</helm-context>"),
        ("message", "operator", "Read it"),
        ("artifact", "external", "a.txt\nWe decided."),
    ]


def test_a_voice_note_is_speech():
    note = human("a", "", content=[{"type": "voice_note", "text": "aloud"}])
    assert said(note) == [("message", "operator", "aloud")]


def test_without_parents_the_list_is_the_main_line():
    entries = read(human("a", "yes"), human("b", "yes"), human("b", "again"))
    assert [(entry.conversation, entry.text) for entry in entries] == [("c", "yes"), ("c", "yes"), ("c", "again")]
    assert len({entry.identity for entry in entries}) == 3
    assert read(human("b", "yes"), name="renamed")[0].identity == entries[1].identity


def test_an_edited_first_message_is_a_branch():
    messages = [human(uuid, uuid, parent_message_uuid=ROOT) for uuid in "ab"]
    assert [(e.conversation, e.text) for e in read(*messages)] == [("c", "b"), ("c/a", "a")]
    assert [e.conversation for e in read(*messages, current_leaf_message_uuid="a")] == ["c", "c/b"]


def test_a_blank_conversation_yields_nothing():
    assert read() == read(human("a", "", content=[])) == []


@pytest.mark.parametrize("messages", [None, ["text"], [{"sender": "other"}], [human("a", 5)]])
def test_malformed_conversations_are_unreadable(messages):
    with pytest.raises(Unreadable):
        read(chat_messages=messages)
