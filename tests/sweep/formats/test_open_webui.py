import pytest

from helm.sweep.formats.open_webui import OpenWebUi
from helm.sweep.formats.reader import Unreadable

ASKED = {"id": "a", "parentId": None, "role": "user", "content": "Tea?"}


def chat(*messages, current=None):
    history = {"messages": {message["id"]: message for message in messages}, "currentId": current}
    return {"id": "", "history": history, "messages": list(messages), "timestamp": 1_700_000_000_000}


def reply(id, content, **more):
    return {"id": id, "parentId": "a", "role": "assistant", "content": content, **more}


def read(record):
    assert OpenWebUi.recognises(record)
    return [entry for entry in OpenWebUi().read(record, 1) if entry.text.strip()]


def test_both_forms_are_read_once_and_a_new_chat_id_changes_no_identity():
    inner = chat(ASKED, reply("b", "Yes.", timestamp=1_700_000_009), reply("c", "No."), current="b")
    entries = read(inner)
    assert [(e.conversation, e.authority, e.text, e.at.timestamp()) for e in entries] == [
        ("a", "operator", "Tea?", 1_700_000_000),
        ("a", "assistant", "Yes.", 1_700_000_009),
        ("a/c", "assistant", "No.", 1_700_000_000),
    ]
    assert [e.identity for e in read({"id": "new", "chat": inner})] == [e.identity for e in entries]


def test_the_flat_copy_serves_where_there_is_no_tree():
    assert [entry.text for entry in read({"chat": {"messages": [ASKED, reply("b", "Yes.")]}})] == ["Tea?", "Yes."]


def test_an_empty_reply_is_found_in_its_output():
    output = [{"type": kind, "content": [{"type": "output_text", "text": kind}]} for kind in ("reasoning", "message")]
    assert [entry.text for entry in read(chat(reply("b", "", output=output)))] == ["message"]


def test_reasoning_is_dropped_and_tool_results_are_set_apart():
    text = '<details type="reasoning">hm</details>\n<details type="tool_calls" result="4"></details>\nUse <think> tags.'
    words, tool = read(chat(reply("b", text)))
    assert (words.text, tool.authority) == ("Use <think> tags.", "tool")


def test_prompts_files_and_helms_context_are_not_the_operators():
    files = [{"name": "a.txt", "file": {"data": {"content": "We decided."}}}, {"type": "image"}]
    asked = {**ASKED, "content": "<helm-context>x</helm-context>Tea?", "files": files}
    entries = read({**chat(asked), "params": {"system": "Be terse."}})
    assert [entry.authority for entry in entries] == ["harness", "harness", "operator", "external"]


def test_a_blank_chat_yields_nothing_and_one_without_messages_is_unreadable():
    assert read(chat()) == []
    with pytest.raises(Unreadable):
        read({"chat": {}, "meta": {}, "created_at": 1})


def test_a_plain_message_list_is_not_claimed():
    assert not OpenWebUi.recognises({"messages": [ASKED], "history": []})
