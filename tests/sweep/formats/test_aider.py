import time
from datetime import datetime

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from helm.sweep.formats.aider import Aider

NAME = "/code/shop/.aider.chat.history.md"
TOKENS = "> Tokens: 5 sent, 2 received.  \n"


def run(body, command="aider", began="2026-03-04 05:06:07"):
    return f"\n# aider chat started at {began}\n\n> {command}  \n> Aider v0.80  \n\n{body}"


def read(text, name=NAME):
    return list(Aider().read(enumerate(text.split("\n"), 1), name))


def words(text, authority="operator"):
    return [entry.text for entry in read(text) if entry.authority == authority]


def stripped(text):
    return "\n".join(line.rstrip() for line in text.split("\n"))


@pytest.fixture(params=[str, stripped])
def saved(request):
    return request.param


def test_it_is_known_by_its_header_and_not_by_its_headings():
    assert Aider.recognises(run("").split("\n"), "copy.md")
    assert not Aider.recognises(["# Notes", "#### Small", "> a quotation", *run("").split("\n")], "notes.md")


def test_adjacent_lines_are_one_message_placed_by_its_run(saved):
    text = saved(run("#### one  \n####   \n#### two  \n\n#### /undo  \n"))
    _, first, second = read(text)
    assert (first.text, first.line, first.folder, second.text) == ("one\n\ntwo", 7, "/code/shop", "/undo")
    assert first.at == datetime.fromisoformat("2026-03-04 05:06:07").astimezone()
    assert {entry.folder for entry in read(text, "/downloads/copy.md")} == {None}


def test_headings_quotations_and_code_in_a_reply_are_the_models(saved):
    reply = "Plan.\n\n#### Overview\n\n> a quotation\n\n```\n#### inside\n```"
    text = saved(run(f"#### go  \n\n{reply}\n\n{TOKENS}\n#### thanks  \n"))
    assert (words(text), words(text, "assistant")) == (["go", "thanks"], [reply])


def test_a_reply_cut_off_inside_code_hides_no_input(saved):
    text = run("#### go  \n\n```py\nx = \n\n> ^C again to exit  \n\n#### stop  \n\n```\ny\n```\n")
    assert words(saved(text)) == ["go", "stop"]


def test_what_aider_typed_for_the_human_is_not_theirs(saved):
    inputs = ["<blank>", "Add file? (Y)es/(N)o [Yes]: y", "# Fix any errors below, if possible.", "/ask why", " why"]
    inputs += ["<helm-context>x</helm-context> mine"]
    assert words(saved(run("".join(f"#### {line}  \n\n" for line in inputs)))) == ["/ask why", "mine"]


def test_a_scripts_prompt_is_external_in_that_run_only(saved):
    text = saved(run("#### bump  \n", "aider --message bump") + run("#### mine  \n", began="2026-03-05 00:00:00"))
    assert (words(text, "external"), words(text)) == (["bump"], ["mine"])


def test_output_of_many_lines_is_the_tools_and_instructions_about_it_are_the_humans(saved):
    body = (
        "#### /run make  \n> first\nsecond\n    \nlast  \n> Add the output to the chat?\n(y/n/instructions) fix it  \n"
    )
    text = saved(run(f"{body}\nFixed.\n\n{TOKENS}"))
    assert (words(text), words(text, "assistant")) == (["/run make", "fix it"], ["Fixed."])


def test_a_megabyte_line_is_read_quickly():
    began = time.process_time()
    read(
        run(
            "".join(
                f"{start}{fill * 100_000}\n\n" for start in ("#### ", "> ", "") for fill in ("(Y)es/(N)o", " ", "`")
            )
        )
    )
    assert time.process_time() - began < 5


@seed(3)
@settings(max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(["yes", "/add a", "> x"]), st.sampled_from(["Ok.", "So\n#### H", "A\n\n> q"])))
)
def test_identities_are_distinct_and_survive_growing_moving_and_stripping(turns):
    parts = [f"#### {asked}  \n\n{reply}\n\n{TOKENS}> Applied edit to a  \n\n" for asked, reply in turns]
    text = run("".join(parts))
    identities = [entry.identity for entry in read(text)]
    assert words(text) == [asked for asked, _ in turns]
    assert len(set(identities)) == len(identities)
    assert [entry.identity for entry in read(stripped(text), "moved.md")] == identities
    assert {entry.identity for entry in read(text.rpartition("> Applied")[0])} <= set(identities)
