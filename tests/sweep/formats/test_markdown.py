import time

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from helm.sweep.formats.markdown import LabelledMarkdown

STYLES = [
    ("User: ", "Assistant: "),
    ("HUMAN:\n", "ai:\n"),
    ("**User:** ", "**Claude:** "),
    ("**You**: ", "**ChatGPT**: "),
    ("**user**\n\n", "**assistant**\n\n"),
    ("## 👤 User\n", "## 🤖 Assistant\n"),
    ("You said:\n", "ChatGPT said:\n"),
    ("_**User**_\n\n", "_**Agent (model)**_\n\n"),
]


def read(text):
    return [entry for entry in LabelledMarkdown().read(enumerate(text.split("\n"), 1), "a.md") if entry.text.strip()]


def said(text):
    assert LabelledMarkdown.recognises(text.split("\n"), "a.md")
    return [(entry.authority, entry.text) for entry in read(text)]


@pytest.mark.parametrize(
    "text",
    [
        "# Router\nUser: admin\nPort: 22",
        "User: admin\nAgent: nginx proxy",
        "User: admin\nCopilot: off",
        "```\nUser: hi there\nAssistant: Hello.\n```",
        "> User: hi there\n  Assistant: Hello.",
        "## User stories\nSome.\n## Assistant manager\nMore.",
        "A line of an essay.\n" * 9 + "User: hi there\nAssistant: Hello.",
    ],
)
def test_a_note_stays_a_note(text):
    assert not LabelledMarkdown.recognises(text.split("\n"), "a.md")


@pytest.mark.parametrize(
    "opening",
    [
        "_**User (2026-01-02 03:04:05Z)**_\n",
        "## User\nDate: 2026-01-02 12:04:05 +09:00\n\n",
        "[2026-01-02T03:04:05Z] User: ",
        "**User** (2026-01-02 03:04:05 UTC): ",
    ],
)
def test_times_are_taken_from_labels(opening):
    (entry,) = read(f"\n{opening}Tea?")
    assert (entry.text, entry.line, entry.at.timestamp(), entry.identity) == ("Tea?", 2, 1_767_323_045, None)


@pytest.mark.parametrize(
    "reply", ["Try\nUser: admin", "~~~\n## User\n~~~", "````\n```\n## User\n```\n````", "## You\nx"]
)
def test_a_label_in_a_reply_gives_no_authority(reply):
    assert said(f"## User\nHow?\n## Assistant\n{reply}") == [("operator", "How?"), ("assistant", reply)]


def test_helms_context_is_not_the_operators_whatever_it_quotes():
    context = "<helm-context>\nUser: an old line\n</helm-context>"
    assert said(f"System: Be terse.\nUser: {context}\nMine.\nSystem: Debian\nAssistant: Yes.") == [
        ("harness", "Be terse."),
        ("harness", context),
        ("operator", "Mine.\nSystem: Debian"),
        ("assistant", "Yes."),
    ]


def test_specstory_thinking_tools_and_subagent_briefs():
    tool = "<tool-use>\n_**User**_\n</tool-use>"
    text = f"# Title\n_**Agent (m)**_\n<think>hm</think>\nOn it.\n{tool}\n---\n_**User - sidechain**_\nSearch."
    assert said(text) == [("external", "# Title"), ("assistant", "On it."), ("tool", tool), ("assistant", "Search.")]


def test_long_lines_are_read_quickly():
    began = time.process_time()
    read(
        "\n".join(
            start + fill * 200_000 for start in ("AI: ", "# ", "User (", "") for fill in (" ", "*", "`", "<think>")
        )
    )
    assert time.process_time() - began < 5


@seed(3)
@settings(max_examples=150, deadline=None, database=None)
@given(
    st.sampled_from(STYLES),
    st.lists(st.sampled_from(["Yes.", "*So* it is.", "A.\n\nB", "Say User: x", "```\nUser: x\n```"]), min_size=2),
    st.sampled_from(["\n", "  \n\n\n", "\n\n---\n\n"]),
)
def test_any_style_and_spacing_gives_the_same_turns(style, turns, gap):
    text = gap.join(style[n % 2] + turn for n, turn in enumerate(turns))
    assert said(text) == [(("operator", "assistant")[n % 2], turn) for n, turn in enumerate(turns)]
