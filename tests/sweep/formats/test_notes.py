import io

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from helm.sweep.formats.notes import Notes
from helm.sweep.reading import read_stream


def read(text, name="a.md"):
    return list(Notes().read(enumerate(text.split("\n"), 1), name))


def test_notes_are_known_by_name():
    assert [Notes.recognises([], name) for name in ("a.MD", "a.markdown", "a.txt", "a.py")] == [True, True, True, False]


def test_each_paragraph_carries_its_heading():
    entries = read("# Home\n\n## Router\nUser: admin\n\n---\n\n```\n# code\n\nx\n```\n\nShed\n====\nLocked.\n# End")
    assert [(entry.line, entry.text) for entry in entries] == [
        (1, "# Home"),
        (3, "## Router\nUser: admin"),
        (8, "## Router\n```\n# code\n\nx\n```"),
        (14, "Shed\n====\nLocked."),
        (17, "# End"),
    ]
    assert {(e.kind.TYPE, e.authority, e.identity, e.at) for e in entries} == {("artifact", "external", None, None)}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('---\nDate: "2026-02-03"\n---\nx', "2020-01-01.md"),
        ("date: 2020-01-01", "/2021-01-01/log 2026-02-03.txt"),
        ("---\ndate: 2026-13-45\n---\nx", "2026-02-03.md"),
    ],
)
def test_the_date_is_from_front_matter_or_else_the_name(text, name):
    assert {f"{entry.at:%F %H}" for entry in read(text, name)} == {"2026-02-03 12"}


def test_a_long_paragraph_is_cut_and_each_piece_has_its_line():
    lines = [f"- item {n}" for n in range(2000)]
    entries = read("\n".join(lines))
    assert "\n".join(entry.text for entry in entries).split("\n") == lines
    assert all(entry.text.split("\n")[0] == lines[entry.line - 1] for entry in entries)
    assert max(len(entry.text) for entry in entries + read("x" * 1_000_000)) <= 2000


def test_helms_context_is_not_a_document():
    entries = read("Mine.\n<helm-context>\nOne.\n\nTwo.\n</helm-context>\nMine too.")
    assert [entry.authority for entry in entries] == ["external", "harness", "external"]


@seed(3)
@settings(max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from(["# A", "## B", "One.", "- a\n- b", "```\nx\n```"])), st.integers(0, 9))
def test_an_edit_changes_one_entry_and_spacing_changes_none(parts, place):
    def texts(paragraph, gap):
        return [entry.text for entry in read(gap.join([*parts[:place], paragraph, *parts[place:]]))]

    before = texts("Old.", "\n\n")
    assert texts("Old.", "  \n \n\n") == before
    assert sum(old != new for old, new in zip(before, texts("New.", "\n\n"), strict=True)) == 1


@pytest.mark.parametrize("opening", ["[ ] buy milk", '{"a": 1}', "[]"])
def test_a_note_that_opens_like_json_is_still_a_note(opening):
    content = f"{opening}\n\nThe boiler is serviced in May.\n".encode()
    texts = [entry.text for step in read_stream(lambda: io.BytesIO(content), "todo.md") for entry in step.entries]
    assert texts == [opening, "The boiler is serviced in May."]
