import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helm.sweep.json_stream import CHUNK, Unfinished, items, lines

quick = settings(derandomize=True, max_examples=120, deadline=None, database=None)
scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text('a"\\\n[]{},é😀\u2028', max_size=8)
)
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3), max_leaves=4)
records = st.lists(st.dictionaries(st.text('a"}é', max_size=3), values, max_size=3), min_size=1, max_size=4)


@quick
@given(records, st.booleans(), st.sampled_from([None, 1]), st.sampled_from(["%s", '{"conversations": %s}']), st.data())
def test_items_agree_with_json_loads_wherever_a_chunk_ends(given_records, escaped, indent, wrapper, data):
    array = json.dumps(given_records, ensure_ascii=escaped, indent=indent)
    before_the_edge = wrapper.index("%") + data.draw(st.integers(1, len(array)))
    document = wrapper % ("[" + " " * (CHUNK - before_the_edge) + array[1:])
    assert [item for _, item in items(io.BytesIO(document.encode()))] == json.loads(array)


@quick
@given(records, st.data())
def test_an_array_that_is_cut_anywhere_is_never_taken_for_whole(given_records, data):
    document = json.dumps(given_records, ensure_ascii=False).encode()
    with pytest.raises(Unfinished):
        list(items(io.BytesIO(document[: data.draw(st.integers(1, len(document) - 1))])))


def test_items_know_their_lines_past_a_record_of_several_chunks():
    document = json.dumps([{"a": "x" * 3 * CHUNK}, {"b": 1}], indent=1)
    assert [line for line, _ in items(io.BytesIO(document.encode()))] == [2, 5]


def test_lines_are_split_on_the_newline_byte_alone():
    content = '{"a": "x\u2028y\x85z"}\r\n\n{"b": 1}'.encode()
    assert [line[:2] for line in lines(io.BytesIO(content))] == [(1, {"a": "x\u2028y\x85z"}), (3, {"b": 1})]
