import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helm.sweep import intake
from helm.sweep.sources import changes

OPENING = ["Where is the kiln?", "In the shed.", "Who has the key?", "Ada has it."]
SHAPES = {
    "undated": lambda n, text: {"role": "user", "content": text},
    "dated": lambda n, text: {"role": "user", "content": text, "timestamp": 1_790_000_000 + n // 4},
    "identified": lambda n, text: {"type": "user", "uuid": f"u{n}", "message": {"content": text}},
}
every_shape = pytest.mark.parametrize("shape", SHAPES)


def log(shape, texts):
    return [json.dumps(SHAPES[shape](*said), ensure_ascii=False).encode() + b"\n" for said in enumerate(texts)]


def interrupted(inbox, path, transactions):
    left = iter(range(transactions, -1, -1))

    def count(offset):
        if not next(left):
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        intake.Intake(inbox.store, on_progress=count).sweep(path)


@every_shape
@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.lists(st.sampled_from(["yes", "Café ☕", "We ship on Friday at noon."]), min_size=1, max_size=12), st.data())
def test_a_log_written_in_any_pieces_and_swept_with_interruptions_is_stored_once(new_inbox, shape, texts, data):
    content = b"".join(log(shape, texts))
    cuts = sorted(data.draw(st.sets(st.integers(0, len(content)), max_size=8)))
    with new_inbox() as inbox, pytest.MonkeyPatch.context() as patch:
        patch.setattr(intake, "READ_AHEAD", data.draw(st.sampled_from([1, 3, 200])))  # so a short log has many commits
        for start, end in zip([0, *cuts], [*cuts, len(content)], strict=True):
            path = inbox.append("chat.jsonl", content[start:end])
            if (transactions := data.draw(st.none() | st.integers(0, 12))) is not None:
                interrupted(inbox, path, transactions)
        inbox.sweep()
        assert [(line.source["line"], line.text) for line in inbox.log()] == list(enumerate(texts, 1))
        assert (inbox.store.rows("SELECT * FROM parked"), changes(inbox.store)) == ([], [])
        assert inbox.take(path)[0].added == 0


@every_shape
def test_an_interruption_between_an_entry_and_its_watermark_repeats_nothing(inbox, shape, monkeypatch):
    monkeypatch.setattr(intake, "READ_AHEAD", 1)
    texts = [*OPENING, "yes", "yes", "yes"]
    path = inbox.write("chat.jsonl", *log(shape, texts)[:5])
    interrupted(inbox, path, 8)
    inbox.append("chat.jsonl", log(shape, texts)[5])
    inbox.sweep()
    inbox.take(inbox.append("chat.jsonl", log(shape, texts)[6]))
    assert inbox.texts() == texts


def test_a_torn_line_waits_and_is_shown_until_it_is_whole(inbox):
    *whole, last = log("undated", OPENING)
    inbox.read(*whole, last[:20])
    assert (inbox.texts(), inbox.problems()) == (OPENING[:3], [("end", "its last line is cut short")])
    inbox.append("chat.jsonl", last[20:])
    inbox.sweep()
    assert (inbox.texts(), inbox.problems()) == (OPENING, [])


@every_shape
def test_a_rewritten_file_adds_only_what_changed(inbox, shape):
    inbox.read(*log(shape, OPENING))
    inbox.read(*log(shape, ["Where is the oven?", *OPENING[1:]]))
    inbox.read(*log(shape, ["Where is the oven?", *OPENING[1:], "Ask her for it today."]))
    assert [text for text in inbox.texts() if len(text.split()) > 3] == [
        *OPENING[::2],
        "Where is the oven?",
        "Ask her for it today.",
    ]
    assert inbox.texts().count("Ada has it.") == 1


@every_shape
def test_a_truncated_file_loses_nothing_and_is_followed_afterwards(inbox, shape):
    lines = log(shape, [*OPENING, "Later.", "Later still."])
    inbox.read(*lines[:4])
    inbox.read()
    inbox.read(*lines[2:5])
    inbox.append("chat.jsonl", lines[5])
    inbox.sweep()
    assert inbox.texts() == [*OPENING, "Later.", "Later still."]


@every_shape
def test_a_file_that_is_moved_forked_and_deleted_is_stored_once(inbox, shape):
    inbox.read(*log(shape, OPENING))
    moved = (inbox.folder / "chat.jsonl").rename(inbox.folder / "moved.jsonl")
    assert inbox.sweep().duplicates == 4
    inbox.read(*log(shape, [*OPENING[:3], "Bo has it."]), name="fork.jsonl")
    moved.unlink()
    inbox.sweep()
    assert (inbox.texts(), inbox.problems(), changes(inbox.store)) == ([*OPENING, "Bo has it."], [], [])


def test_two_conversations_that_open_alike_stay_two(inbox):
    inbox.read(*log("undated", ["Hello", "About the kiln.", "yes"]))
    inbox.read(*log("undated", ["Hello", "About the roof.", "yes"]), name="other.jsonl")
    assert len(inbox.texts()) == 6


def test_a_newer_export_adds_only_its_new_messages(inbox):
    def export(texts):
        return [
            {
                "uuid": "c",
                "chat_messages": [{"uuid": f"m{n}", "sender": "human", "text": t} for n, t in enumerate(texts)],
            }
        ]

    inbox.read(export(OPENING), name="march/conversations.json")
    tally, _ = inbox.take(inbox.write("april/conversations.json", export([*OPENING, OPENING[0]])))
    assert (tally.added, tally.duplicates, inbox.texts()) == (1, 4, [*OPENING, OPENING[0]])
