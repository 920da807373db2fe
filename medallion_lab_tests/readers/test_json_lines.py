import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medallion_lab.sources.readers import Layout
from medallion_lab.sources.readers.cells import trim
from medallion_lab.sources.readers.json_lines import LineParser
from medallion_lab.sources.readers.text import Lines


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ('{"amount": 90071992547409.93, "id": 0.10}', ["0.10", None, "90071992547409.93"]),
        ('{ "AMOUNT" : 1 , "Id" : " a " , "day" : null }', ["a", None, "1"]),
        ('{"_id": 1, "id": 2, "x": 1, "x": 2}', ["2", None, None]),
        ('{"x": {"id": 1}, "day": [1.50, {"a": [[["]"]]]}], "id": true}', ["true", '[1.50, {"a": [[["]"]]]}]', None]),
        (r'{"\u0069d": "\ud83d\ude00\\", "day": "\":5,", "amount": "null"}', ["😀\\", '":5,', "null"]),
    ],
)
def test_a_value_is_the_text_that_was_written(read_file, line, cells):
    assert read_file("a.jsonl", f'{{"id": 1}}\r\n\n{{}}\n{line}') == [["1", None, None], cells]


@pytest.mark.parametrize(
    "line",
    ['{"id": 1, "id": 2}', '{"id": "a', '{"id": 1,}', r'{"id": "\u0000"}', r'{"id": "\ud83d"}', "[1]", '{"id": 01}'],
)
def test_a_broken_line_is_set_aside_alone_until_it_is_corrected(open_file, rows, line):
    records = open_file("a.jsonl", f'{{"id": 1}}\n{line}\n{{"id": 3}}\n', wanted=["id"])
    assert [row[:2] for row in rows(records)] == [(1, None), (2, line), (3, None)]
    assert records.split(line) is None
    assert records.split('{"ID": 2}') == {"id": "2"}


def test_columns_are_missing_only_from_a_file_that_has_none_of_them(open_file):
    assert open_file("a.jsonl", '{"id": 1}').missing == []
    assert open_file("a.jsonl", '{"x": 1}').missing == ["id", "day", "amount"]


TEXT = st.text('ab é😀"\\:,{}[]\n', max_size=8)
NESTED = st.recursive(TEXT, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2))
OBJECTS = st.fixed_dictionaries({"id": TEXT}, optional={"x": NESTED, "y": st.integers()})


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(OBJECTS, min_size=1, max_size=6), st.booleans())
def test_any_object_is_cut_where_python_would_cut_it(objects, ascii_only):
    text = "".join(json.dumps(each, ensure_ascii=ascii_only, sort_keys=ascii_only) + "\n" for each in objects)
    found = LineParser(Layout({"id": "id", "y": "y"})).parse(Lines(text.encode(), 1))
    assert found["id"].to_pylist() == [trim(each["id"]) or None for each in objects]
    assert found["y"].to_pylist() == [str(each.get("y", "")) or None for each in objects]
