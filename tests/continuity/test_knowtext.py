import random
import sys

import pytest

from helm.continuity.knowtext import FIELDS, Change, edits, knowtext, revise, trimmed, versions
from helm.continuity.plain_text import read, written
from helm.errors import BadInput
from helm.memory.words import remember
from helm.store.erase import erase
from helm.store.events import Authority
from helm.store.rebuild import rebuild

SAMPLE = (
    "# Knowtext\n\n## Identity\nRenée, a potter.\n\n## Open Questions\n- Why does it craze?\n\n  Try a slower cool.\n"
)
MEANT = {"Identity": ["Renée, a potter."], "Open Questions": ["- Why does it craze?", "", "  Try a slower cool."]}
AWKWARD = [
    *(
        "",
        "plain",
        "- item",
        "  indented",
        "## Identity",
        "identity:",
        "\\## Delta Log",
        "\\\\Climate Notes",
        "\\other",
    ),
    *("---", "===", "```", "# Knowtext", "Identity: a potter", "- Identity", "### Mine", "日本語", "a\u2028b"),
]


def save(store, fields, before=None):
    with store.write() as tx:
        return revise(tx, None, edits(before or knowtext(tx, None), fields))


def texts(store, version=None):
    fields = knowtext(store, None, version)
    return {field: trimmed(entry.text for entry in entries) for field, entries in fields.items() if entries}


@pytest.mark.parametrize(
    "data",
    [
        SAMPLE.encode(),
        SAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        SAMPLE.replace("\n", " \r").encode("utf-16"),
        SAMPLE.replace("## Identity", "IDENTITY:").replace("## Open Questions", "**open questions**").encode(),
        SAMPLE.replace("## Identity", "Identity\n====").replace("## Open Q", "### 3. Open\xa0Q").encode(),
        SAMPLE.replace("## Identity\n", "Identity: ").replace("## Open Questions\n", "**Open Questions:** ").encode(),
        f"```markdown\n{SAMPLE}```\n".encode(),
        "## Open Questions\n- Why does it craze?\n\n  Try a slower cool.\n# Identity\nRenée, a potter.".encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(data):
    assert read(data) == MEANT


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no Knowtext heading"),
        (SAMPLE.encode("cp1252"), "UTF-8"),
        (f"Dear Helm\n{SAMPLE}".encode(), "Line 1 is under no heading"),
        (f"{SAMPLE}# identity\n".encode(), "Line 10 is a second heading for Identity"),
        (b"x" * 2_000_001, "too large"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_names_the_cause(data, cause):
    with pytest.raises(BadInput, match=cause):
        read(data)


def test_any_edits_round_trip_and_every_version_is_kept(store):
    chance, now, kept = random.Random(8), {field: [] for field in FIELDS}, {}
    for _ in range(60):
        edit = {field: trimmed(chance.choices(AWKWARD, k=chance.randrange(6))) for field in chance.sample(FIELDS, 2)}
        now = now | edit
        kept[save(store, edit)] = {field: lines for field, lines in now.items() if lines}
        again = read(written(knowtext(store, None)).encode())
        assert (again, save(store, again)) == (now, None)
    rebuild(store)
    assert all(texts(store, version) == fields for version, fields in kept.items() if version)


def test_forgetting_a_run_takes_its_lines_and_only_those(store):
    run = remember(store, "Stands for a run.", Authority.OPERATOR).id
    save(store, {"Identity": ["Mine, replaced.", "Mine, kept."]})
    with store.write() as tx:
        revise(tx, None, {"Identity": Change(["The run's."], [knowtext(tx, None)["Identity"][0].id])}, run, [run])
    save(store, {"Identity": ["The run's.", "Mine, later.", "Mine, kept."]})
    erase(store, [run])
    assert texts(store) == {"Identity": ["Mine, later.", "Mine, kept.", "Mine, replaced."]}
    assert [version.number for version in versions(store, None)] == [1, 3]
    assert not store.rows("SELECT 1 FROM payloads WHERE body LIKE '%The run''s%'")


def test_an_edit_keeps_what_a_run_added_while_the_editor_was_open(store):
    before = knowtext(store, None)
    with store.write() as tx:
        revise(tx, None, {"Delta Log": Change(["The run's."])}, "order")
    save(store, {"Delta Log": ["Mine."]}, before)
    assert texts(store) == {"Delta Log": ["Mine.", "The run's."]}


def test_the_commands(helm, tmp_path, monkeypatch):
    def editor(old, new):
        code = (
            f"import sys, pathlib; p = pathlib.Path(sys.argv[1]); p.write_text(p.read_text().replace({old!r}, {new!r}))"
        )
        (tmp_path / "editor.py").write_text(code)
        monkeypatch.setenv("VISUAL", f"{sys.executable} {tmp_path / 'editor.py'}")

    assert "as they were: Active Frameworks" in helm("knowtext", "import", "-", "-p", "kiln", input=SAMPLE).stdout
    editor("a potter", "a sculptor")
    assert helm("knowtext", "edit", "-p", "kiln").stdout == "Saved version 2: Identity.\n"
    helm("knowtext", "export", tmp_path / "out.md", "-p", "kiln", "--version", 1)
    assert "Renée, a potter." in (tmp_path / "out.md").read_text()
    assert "exists" in helm.fails("knowtext", "export", tmp_path / "out.md")
    editor("# Knowtext", "Above every heading.")
    assert "Your text is in" in helm.fails("knowtext", "edit", "-p", "kiln")
    assert ["Above" in draft.read_text() for draft in helm.home.root.glob("knowtext-*")] == [True]
    assert [version["number"] for version in helm.json("knowtext", "history", "-p", "kiln")] == [1, 2]
    assert helm.json("knowtext", "-p", "kiln")["Identity"] == "Renée, a sculptor."
