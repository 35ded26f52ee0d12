import pytest

from helm.sweep.formats.chatgpt import ChatGpt
from helm.sweep.formats.reader import Unreadable


def message(role, *parts, shape="text", content=None, **more):
    return {
        "author": {"role": role},
        "content": {"content_type": shape, "parts": list(parts), **(content or {})},
        **more,
    }


def chat(*messages, id="c"):
    mapping = {f"n{n}": {"parent": f"n{n - 1}", "message": m and {"id": f"m{n}", **m}} for n, m in enumerate(messages)}
    return {"id": id, "title": None, "create_time": 1_700_000_000.5, "current_node": None, "mapping": mapping}


def read(record):
    return [entry for entry in ChatGpt().read(record, 1) if entry.text.strip()]


def said(*messages):
    return [(entry.kind.TYPE, entry.authority, entry.text) for entry in read(chat(*messages))]


def test_it_is_known_by_shape():
    assert ChatGpt.recognises(chat(None))
    assert ChatGpt.recognises({"conversation_id": "c", "create_time": 1})
    assert not any(map(ChatGpt.recognises, [{"chat_messages": []}, {"mapping": {"a": "b"}}, {"role": "user"}]))


def test_only_typed_and_spoken_words_are_the_operators():
    spoken = {"content_type": "audio_transcription", "text": "aloud"}
    assert said(
        None,
        message("user", "hidden", metadata={"is_visually_hidden_from_conversation": True}),
        message("user", "<helm-context>recalled</helm-context>\nlook"),
        message("user", {"asset_pointer": "file"}, None, spoken, shape="multimodal_text", metadata=None),
        message("user", shape="tether_quote", content={"text": "a page"}),
    ) == [
        ("system", "harness", "hidden"),
        ("system", "harness", "<helm-context>recalled</helm-context>"),
        ("message", "operator", "look"),
        ("message", "operator", "aloud"),
        ("artifact", "external", "a page"),
    ]


def test_custom_instructions_are_one_entry_across_conversations():
    custom = message("user", shape="user_editable_context", content={"user_instructions": "Be terse."})
    (first,), (second,) = read(chat(custom)), read(chat(None, custom, id="other"))
    assert (first.authority, first.identity) == ("harness", second.identity)


def test_tools_are_kept_and_reasoning_is_dropped():
    assert said(
        message("assistant", "hm", shape="thoughts"),
        message("assistant", "hm", shape="reasoning_recap"),
        message("assistant", "hm", channel="analysis"),
        message("tool", "hm", author={"role": "tool", "name": "a8km123"}),
        message("assistant", "Likes tea.", recipient="bio"),
        message("tool", shape="execution_output", content={"text": "4"}),
        message("tool", shape="tether_browsing_display", content={"result": "found"}),
    ) == [("tool_call", "assistant", "bio\nLikes tea."), ("tool_result", "tool", "4"), ("tool_result", "tool", "found")]


def test_placeholders_go_and_the_names_in_them_stay():
    reply = '\ue203Ask \ue200entity\ue202["people","Ada",0]\ue201.\ue204 \ue200cite\ue202turn0\ue201 Now【3†source】.'
    assert said(message("assistant", reply)) == [("message", "assistant", "Ask Ada. Now.")]


def test_an_edit_moves_a_message_to_a_branch_without_making_it_new():
    record = chat(message("user", "yes"), message("user", "yes", create_time=1_800_000_000))
    before = read(record)
    record["mapping"]["edit"] = {"parent": "n0", "message": message("user", "no", id="m9")}
    after = read({**record, "current_node": "edit"})
    assert [(e.conversation, e.message_id) for e in after] == [("c", "m0"), ("c", "m9"), ("c/n1", "m1")]
    assert before[0].identity != before[1].identity == after[2].identity
    assert [entry.at.timestamp() for entry in before] == [1_700_000_000.5, 1_800_000_000]


def test_blank_and_unremembered_conversations_yield_nothing():
    assert read(chat()) == read({**chat(message("user", "private")), "is_do_not_remember": True}) == []


@pytest.mark.parametrize("record", [{"id": "c"}, {"mapping": None}, chat(message("critic", "x")), chat({"author": 1})])
def test_malformed_conversations_are_unreadable(record):
    with pytest.raises(Unreadable):
        read(record)
