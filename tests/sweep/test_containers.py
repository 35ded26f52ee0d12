import io
import json
import zipfile
from contextlib import closing

import apsw
import pytest
import zstandard

from helm.sweep.containers import ALWAYS_ALLOWED


def export(text):
    return json.dumps([{"uuid": text, "chat_messages": [{"uuid": text, "sender": "human", "text": text}]}])


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_split_and_nested_exports_are_read_without_uploads_or_account_details(inbox):
    inner = zipped({"conversations.json": export("Three.")})
    members = {
        "conversations-001.json": export("Two."),
        "conversations-000.json": export("One."),
        "conversations-002.zip": inner,
    }
    path = inbox.write("export.zip", zipped({**members, "user.json": '{"phone": 1}', "upload.md": "A file."}))
    tally, failure = inbox.take(path)
    assert (inbox.texts(), tally.skipped, failure) == (["One.", "Two.", "Three."], 0, None)
    assert inbox.log()[2].source["path"] == f"{path}/conversations-002.zip/conversations.json"
    assert inbox.take(path)[0].duplicates == 3


def test_a_bad_member_is_parked_and_the_others_are_read(inbox):
    inbox.read(zipped({"conversations-000.json": '[{"uuid', "conversations-001.json": export("Two.")}), name="a.zip")
    assert (inbox.texts(), [place for place, _ in inbox.problems()]) == (["Two."], ["conversations-000.json"])


REFUSED = {
    "times its size": lambda: zipped({"a.json": export("One."), "b.json": b" " * (ALWAYS_ALLOWED + 1)}),
    "nested more than": lambda: zipped({"a.zip": zipped({"b.zip": zipped({"conversations.json": export("One.")})})}),
    "download it again": lambda: zipped({"conversations.json": export("One.")})[:-30],
    "holds no transcript": lambda: zipped({"photo.png": b"\x89PNG"}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_zip_past_the_limits_or_of_no_use_is_refused_before_anything_is_stored(inbox, cause):
    _, failure = inbox.take(inbox.write("export.zip", REFUSED[cause]()))
    assert (cause in failure, inbox.texts()) == (True, [])


def test_a_log_that_is_compressed_and_expanded_again_is_stored_once(inbox):
    lines = [json.dumps({"role": "user", "content": text}).encode() + b"\n" for text in "abcde"]
    inbox.read(*lines[:3])
    inbox.read(*map(zstandard.compress, lines[:4]), name="chat.jsonl.zst")
    assert inbox.texts() == list("abcd")
    inbox.read(*lines)
    assert inbox.texts() == list("abcde")


def test_a_zst_that_is_a_bomb_or_damaged_is_refused(inbox):
    bomb = zstandard.compress(b'{"role": "user", "content": "a"}\n' + b" " * (ALWAYS_ALLOWED + 1))
    assert "times its size" in inbox.take(inbox.write("bomb.jsonl.zst", bomb))[1]
    assert "compression is damaged" in inbox.take(inbox.write("bad.jsonl.zst", bomb[:4] + b"\xff" * 40))[1]


def test_another_programs_live_database_is_followed_and_only_ever_read(inbox):
    path = inbox.folder / "state.db"
    with closing(apsw.Connection(str(path))) as owner:
        owner.pragma("journal_mode", "WAL")
        owner.execute("CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp)")
        for n, text in enumerate("abcde"):
            owner.execute("INSERT INTO messages VALUES (NULL, 's', 'user', ?, ?)", (text, 1_790_000_000 + n))
            before = path.read_bytes(), path.with_name("state.db-wal").read_bytes()
            assert inbox.sweep().added == 1
            assert (path.read_bytes(), path.with_name("state.db-wal").read_bytes()) == before
        owner.execute("BEGIN; INSERT INTO messages VALUES (NULL, 's', 'user', 'uncommitted', 1)")
        inbox.take(path)
    assert inbox.texts() == list("abcde")
