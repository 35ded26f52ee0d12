import hashlib
import json
import shutil

import pytest

from helm.memory.forgetting import Selection, forget, select
from helm.memory.words import Message, Source, remember
from helm.store.anchor import Tombstone
from helm.store.backup import back_up, backups_folder
from helm.store.erase import finish_erasures
from helm.store.events import Authority
from helm.store.log import read_log
from helm.store.rebuild import rebuild
from helm.store.restore import restore
from helm.store.verify import verify
from helm.sweep.importing import import_paths
from helm.sweep.intake import Intake

WORD = "quokkazyx"
SECRET = f"The safe word is {WORD} now."
OTHERS = ["One for sorrow.", "Two for joy.", "Three for a girl."]


def on_disk(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def texts(store):
    return [line.text for line in read_log(store) if line.text]


def write(path, said, **fields):
    path.write_text("".join(json.dumps({"role": "user", "content": text, **fields}) + "\n" for text in said))
    return path


def forget_the_word(store):
    return forget(store, select(store, Selection(query=WORD)))


def go_back_to(store, backup):
    store.close()
    return restore(store, backup)


def test_erased_words_leave_the_tables_the_index_the_wal_and_every_backup(store, tmp_path):
    for text in (*OTHERS, SECRET):
        remember(store, text, Authority.OPERATOR)
    backups = [
        back_up(store),
        back_up(store, tmp_path / "away.db"),
        back_up(store, backups_folder(store.home) / "mine.db"),
    ]
    shutil.copy(backups[0], store.home.root / ".helm.db.draft")
    assert all(WORD.encode() in path.read_bytes() for path in backups)
    assert forget_the_word(store).backups_beyond_reach == []
    assert WORD.encode() not in on_disk(tmp_path)
    assert (texts(store), verify(store).ok) == (OTHERS, True)


def test_no_beginning_of_an_erased_word_stays_as_a_page_label_of_the_index(store):
    def words(prefix, n):
        return " ".join(prefix + hashlib.sha256(f"{n} {m}".encode()).hexdigest()[:10] for m in range(100))

    doomed = [remember(store, words("zqxj", n), Authority.OPERATOR).id for n in range(40)]
    remember(store, words("kept", 0), Authority.OPERATOR)
    store.rows("INSERT INTO keywords (keywords) VALUES ('optimize')")
    assert any(b"zqxj" in label for label in store.column("SELECT term FROM keywords_idx"))
    back_up(store)
    forget(store, doomed)
    assert b"zqxj" not in on_disk(store.home.root)
    assert (store.value("SELECT count(*) > 0 FROM keywords('kept*')"), verify(store).ok) == (1, True)


def test_descendants_go_too_but_never_the_operators_other_words(store):
    parent = remember(store, SECRET, Authority.OPERATOR)
    with store.write() as tx:
        for text, by in (
            ("Quoted.", "assistant"),
            ("Inferred.", "inferred"),
            ("Mine.", "operator"),
            ("After.", "assistant"),
        ):
            parent = tx.append(Message(text, Source("chat")), Authority(by), parents=[parent.id])
    assert (len(forget_the_word(store).erased), texts(store)) == (3, ["Mine.", "After."])


def test_neither_a_new_sweep_nor_a_copy_nor_a_rebuild_revives_anything(store, tmp_path):
    path = write(tmp_path / "a.jsonl", [SECRET, *OTHERS])
    import_paths(store, [path])
    forget_the_word(store)
    import_paths(store, [path, write(tmp_path / "b.jsonl", [SECRET, *OTHERS])])
    rebuild(store)
    assert (texts(store), WORD.encode() in on_disk(store.home.root)) == (OTHERS, False)


def test_forgetting_a_source_leaves_its_name_in_no_backup(store, tmp_path):
    import_paths(store, [path := write(tmp_path / f"{WORD}.jsonl", OTHERS)])
    back_up(store)
    forget(store, select(store, Selection(source=path)))
    assert WORD.encode() not in on_disk(store.home.root)


def test_restoring_a_copy_that_forget_could_not_reach_revives_nothing(store, tmp_path):
    import_paths(store, [write(tmp_path / "a.jsonl", [SECRET, *OTHERS])])
    (disk := tmp_path / "disk").mkdir()
    backup = back_up(store, disk)
    disk.rename(tmp_path / "unplugged")
    assert forget_the_word(store).backups_beyond_reach == [str(backup)]
    go_back_to(store, tmp_path / "unplugged" / backup.name)
    assert (texts(store), verify(store).ok, WORD.encode() in on_disk(store.home.root)) == (OTHERS, True, False)


@pytest.mark.parametrize("fields", [{}, {"timestamp": 1_790_000_000}])
def test_a_sweep_after_restoring_a_backup_older_than_the_words_revives_nothing(store, tmp_path, fields):
    Intake(store).sweep(path := write(tmp_path / "a.jsonl", OTHERS, **fields))
    backup = back_up(store)
    Intake(store).sweep(write(path, [*OTHERS, SECRET, "Later."], **fields))
    forget_the_word(store)
    go_back_to(store, backup)
    Intake(store).sweep(path)
    assert texts(store) == [*OTHERS, "Later."]


def test_words_swept_again_after_a_restore_also_leave_the_store_that_was_replaced(store, tmp_path):
    backup = back_up(store)
    import_paths(store, [path := write(tmp_path / "a.jsonl", [SECRET, *OTHERS])])
    replaced = go_back_to(store, backup)
    import_paths(store, [path])
    forget_the_word(store)
    assert WORD.encode() not in on_disk(store.home.root)
    go_back_to(store, replaced)
    assert texts(store) == OTHERS


def test_an_erasure_cut_short_after_its_tombstone_is_finished(store):
    store.anchor.bury([Tombstone(remember(store, SECRET, Authority.OPERATOR).id, ())])
    finish_erasures(store)
    assert (WORD.encode() in on_disk(store.home.root), verify(store).ok) == (False, True)
