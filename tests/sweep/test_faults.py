import codecs
import json

import apsw
import pytest

from helm.errors import BadInput
from helm.store.erase import erase
from helm.sweep.intake import LONGEST_TRAFFIC, Intake
from helm.sweep.sources import changes, exclude
from helm.sweep.watermarks import find_watermark


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]


def test_an_error_holds_the_watermark_and_the_next_sweep_carries_on(inbox):
    inbox.read(*said(*"abc"))
    path = inbox.folder / "chat.jsonl"
    passed = find_watermark(inbox.store, path)
    inbox.append("chat.jsonl", *said("d", "e"))
    inbox.store.rows(
        "CREATE TEMP TRIGGER failing BEFORE INSERT ON payloads WHEN NEW.body ->> 'text' = 'd' BEGIN SELECT raise(ABORT, 'no'); END"
    )
    with pytest.raises(apsw.ConstraintError):
        inbox.sweep()
    assert (find_watermark(inbox.store, path).offset, inbox.texts()) == (passed.offset, list("abc"))
    inbox.store.rows("DROP TRIGGER failing")
    inbox.sweep()
    assert inbox.texts() == list("abcde")


def test_a_batch_with_nothing_to_store_does_not_block_the_watermark(inbox):
    inbox.read(*said(*"abc"))
    path = inbox.append("chat.jsonl", *said("", " "), b"\n")
    assert (inbox.sweep().added, changes(inbox.store), inbox.problems()) == (0, [], [])
    assert find_watermark(inbox.store, path).line == 5


def test_records_that_always_fail_are_parked_unquoted_until_the_file_is_mended(inbox):
    inbox.write("chat.jsonl", *said("a"), b"{private\n", b'{"role": "user", "content": "caf\xe9"}\n', [1], *said("b"))
    assert (inbox.sweep().skipped, inbox.sweep().skipped, inbox.texts()) == (3, 0, ["a", "b"])
    assert inbox.problems() == [
        ("line 2", "it is not valid JSON"),
        ("line 3", "it is not UTF-8; save it as UTF-8"),
        ("line 4", "it is not a JSON object"),
    ]
    inbox.read(*said("a", "café", "b"))
    assert (inbox.texts(), inbox.problems()) == (["a", "b", "café"], [])


UNREADABLE = {
    "is empty": b"",
    "holds no records": b"[]",
    "`role` and `content`": b'[{"speaker": "me", "words": "Hello"}]',
    "holds no message": b'{"type": "summary", "leafUuid": "u1"}\n',
    "cut short": b'[{"role": "user", "content": "Hel',
    "not valid JSON at line 2": b'[{"role": "user",\n content: "Hello there, all"}]',
    "not UTF-8": '[{"role": "user", "content": "café"}]'.encode("cp1252"),
    "UTF-16": json.dumps(said("Hello")).encode("utf-16"),
    "NUL bytes": json.dumps(said("Hello")).encode("utf-16-be"),
    "CR alone": "\r".join(map(json.dumps, said("a", "b"))).encode(),
    "comment or fence": b"```json\n[]\n```",
    "nested too deeply": b"[" * 200_000,
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_a_file_that_gives_no_message_is_a_failure_that_names_the_cause(inbox, cause):
    tally, failure = inbox.take(inbox.write("export.json", UNREADABLE[cause]))
    assert (tally.added, tally.skipped) == (0, 1)
    assert cause in failure


def test_other_files_in_a_folder_do_not_fail_its_import(inbox):
    inbox.write("package.json", {"name": "kiln"})
    inbox.write("node_modules/chat.jsonl", *said("Not ours."))
    inbox.write("chat.jsonl", *said("Ours."))
    tally, failure = inbox.take(inbox.folder)
    assert (tally.skipped, failure, inbox.texts(), inbox.problems()) == (1, None, ["Ours."], [])


ROLES = {
    "claude-code": lambda role: [{"type": role, "uuid": "u", "message": {"content": "Hi."}}],
    "codex": lambda role: [
        {"id": "t", "timestamp": 1},
        {"type": "message", "role": role, "content": [{"text": "Hi."}]},
    ],
    "gemini": lambda role: [{"sessionId": "s", "projectHash": "p"}, {"id": "m", "type": role, "content": "Hi."}],
    "openclaw": lambda role: [{"type": "Message", "id": "m", "message": {"role": role, "content": "Hi."}}],
    "hermes": lambda role: [{"role": "session_meta", "platform": "cli"}, {"role": role, "content": "Hi."}],
}


@pytest.mark.parametrize("tool", ROLES)
def test_a_log_reads_alike_with_a_bom_crlf_blank_lines_and_other_label_case(inbox, tool):
    lines = (json.dumps(record).encode() + b"\r\n\r\n" for record in ROLES[tool]("User "))
    assert inbox.read(codecs.BOM_UTF8, *lines) == [("message", "operator", "Hi.")]


def test_half_a_surrogate_pair_is_replaced_and_long_output_keeps_both_ends(inbox):
    inbox.read(*said("Odd \ud83d."), {"role": "tool", "content": f"first {'x ' * 1_000_000}last"})
    odd, output = inbox.texts()
    assert (odd, output[:5], output[-4:]) == ("Odd \ufffd.", "first", "last")
    assert "characters not kept" in output and len(output) < LONGEST_TRAFFIC + 100


def test_an_erasure_in_the_middle_of_a_sweep_does_not_stop_it(inbox):
    path = inbox.write("chat.jsonl", *said(*map(str, range(150))), b"{broken\n")

    def erase_the_first(offset):
        if offset and (first := inbox.log()[0]).text == "0":
            erase(inbox.store, [first.id])

    Intake(inbox.store, on_progress=erase_the_first).sweep(path)
    assert (inbox.texts(), inbox.problems()) == ([*map(str, range(1, 150))], [("line 151", "it is not valid JSON")])


def test_excluded_files_and_working_directories_and_links_are_not_read(inbox, tmp_path):
    exclude(inbox.store, "private")
    hidden = inbox.write("private/chat.jsonl", *said("Hidden."))
    inbox.write("session.jsonl", {"type": "user", "cwd": "/code/private/app", "message": {"content": "Hidden too."}})
    (tmp_path / "outside.jsonl").write_text(json.dumps(said("Outside.")))
    (inbox.folder / "link.jsonl").symlink_to(tmp_path / "outside.jsonl")
    assert inbox.read(*said("Open.")) == [("message", "operator", "Open.")]
    with pytest.raises(BadInput, match="excluded"):
        inbox.take(hidden)
