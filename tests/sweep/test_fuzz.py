import io
import zipfile
from contextlib import closing

import apsw
import pytest

from helm.sweep.formats.known import RECORD_READERS, TEXT_READERS
from tests.conftest import CHECKOUT


def test_damaged_transcripts_of_every_format_do_no_harm(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "scripts")
    from fuzzing.samples import SAMPLES
    from fuzzing.transcripts import fuzz_transcripts

    findings = fuzz_transcripts(SAMPLES, rounds=25, seed=0, folder=tmp_path)
    assert findings.by_kind == {}
    read_as = {name for outcomes in findings.outcomes.values() for name in outcomes}
    assert read_as >= {reader.NAME for reader in (*RECORD_READERS, *TEXT_READERS)}


@pytest.mark.parametrize(
    ("method", "damage"),
    [
        (zipfile.ZIP_LZMA, lambda data: data[:41] + b"\xff" * 10 + data[51:]),
        (zipfile.ZIP_BZIP2, lambda data: data[:41] + b"\xff" * 10 + data[51:]),
        (zipfile.ZIP_STORED, lambda data: data.replace("é".encode(), b"\xff\xff")),
        (zipfile.ZIP_STORED, lambda data: data[:40] + data[50:]),
    ],
    ids=["lzma", "bzip2", "name", "offset"],
)
def test_a_damaged_zip_is_called_damaged(inbox, method, damage):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        archive.writestr("é.json", '[{"role": "user", "content": "Use oak."}]')
    assert "the zip is damaged" in inbox.take(inbox.write("chat.zip", damage(buffer.getvalue())))[1]


def test_badly_encoded_text_in_a_database_costs_no_row_before_it_and_no_other_session(inbox):
    with closing(apsw.Connection(str(inbox.folder / "state.db"))) as db:
        db.execute("""
            CREATE TABLE sessions (id, source);
            CREATE TABLE messages (session_id, role, content, timestamp);
            INSERT INTO sessions VALUES ('bad', CAST(x'ff' AS TEXT)), ('good', 'cli');
            INSERT INTO messages VALUES ('bad', 'user', 'a', 1), ('good', 'user', 'b', 2),
                                        ('good', 'user', 'c', CAST(x'ff' AS TEXT));
        """)
    inbox.sweep()
    assert inbox.texts() == ["b"]
    assert {place for place, _ in inbox.problems()} == {"row 1", None}
