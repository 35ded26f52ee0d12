from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helm.memory.sentences import is_question, passages, sentences

quick = settings(derandomize=True, database=None, deadline=None, max_examples=200)

PIECES = [" ", "  ", "\n", "\r\n", "\t", ". ", ".", "?", "!", "…", "。", '"', "```", "\n```\n", "Dr.", "1.", "word"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=12), max_size=40).map("".join)


def assert_covers(text, spans):
    assert all(0 <= span.start <= span.stop <= len(text) for span in spans)
    assert all(one.stop <= other.start for one, other in pairwise(spans))
    assert "".join("".join(span.of(text) for span in spans).split()) == "".join(text.split())


@quick
@given(TEXTS)
def test_sentences_are_trimmed_spans_in_order_that_lose_only_white_space(text):
    spans = sentences(text)
    assert_covers(text, spans)
    assert all(span.of(text) == span.of(text).strip() != "" for span in spans)


@quick
@given(TEXTS, st.integers(2, 80))
def test_passages_are_bounded_spans_in_order_that_lose_only_white_space(text, size):
    spans = passages(text, size)
    assert_covers(text, spans)
    assert all(span.stop - span.start <= size for span in spans)


@pytest.mark.parametrize(
    "parts",
    [
        ["It broke. ", "Why? ", "No idea!"],
        ["Dr. Okafor met J. Smith at 3 p.m. on Friday. ", "It went well."],
        ["Version 3.5 of main.py is at example.org/a.b now."],
        ['She said "stop." ', "We stopped."],
        ["1. Fetch it\n", "2. Build it"],
        ["Run this:\n", "```sh\nrm index. Then\ngit reset\n```\n", "Done."],
        ["```\nnever closed. At all\nstill code"],
        ["今天下雨。", "明天呢？"],
    ],
)
def test_text_is_cut_where_a_reader_would_cut_it(parts):
    text = "".join(parts)
    assert [span.of(text) for span in sentences(text)] == [part.strip() for part in parts]


def test_a_passage_holds_whole_sentences_where_it_can():
    text = "One is here. Two is here. Three is here."
    assert [span.of(text) for span in passages(text, 30)] == ["One is here. Two is here.", "Three is here."]


@pytest.mark.parametrize(
    ("sentence", "asks"),
    [
        ("Is it?", True),
        ("Really?!", True),
        ("**Is it?**", True),
        ("好吗？", True),
        ("Open /a?b=1.", False),
        ("", False),
    ],
)
def test_a_question_is_told_from_a_statement(sentence, asks):
    assert is_question(sentence) is asks
