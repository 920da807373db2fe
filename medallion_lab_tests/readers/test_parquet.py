import uuid
from datetime import date, time
from decimal import Decimal

import pyarrow as pa
import pytest

from medallion_lab_tests.readers.books import columnar


@pytest.mark.parametrize(
    ("values", "type_", "texts"),
    [
        ([Decimal("90071992547409.93"), 0], pa.decimal128(30, 8), ["90071992547409.93000000", "0.00000000"]),
        ([0.1 + 0.2, 12.0, 33612345678.0, None], pa.float64(), ["0.30000000000000004", "12", "33612345678", None]),
        ([0.1], pa.float32(), ["0.1"]),
        ([2**64 - 1], pa.uint64(), ["18446744073709551615"]),
        ([0, 1], pa.timestamp("ns", "Europe/Paris"), ["1970-01-01 00:00:00Z", "1970-01-01 00:00:00.000000001Z"]),
        ([1500], pa.timestamp("ms"), ["1970-01-01 00:00:01.500"]),
        ([date(2026, 3, 1)], pa.date32(), ["2026-03-01"]),
        ([time(10, 30)], pa.time64("us"), ["10:30:00"]),
        ([" a ", "", None], pa.dictionary(pa.int32(), pa.string()), ["a", None, None]),
        (["a\r\nb"], pa.large_string(), ["a\nb"]),
        ([True], pa.bool_(), ["true"]),
        ([None], pa.null(), [None]),
        ([uuid.UUID(int=1).bytes], pa.uuid(), ["00000000-0000-0000-0000-000000000001"]),
        ([{"a": ["é"]}, None], pa.struct({"a": pa.list_(pa.string())}), ['{"a":["é"]}', None]),
        ([[("k", Decimal("0.10"))]], pa.map_(pa.string(), pa.decimal128(20, 2)), ['{"k":0.10}']),
        ([[Decimal("90071992547409.93")]], pa.list_(pa.decimal128(16, 2)), ["[90071992547409.93]"]),
    ],
    ids=str,
)
def test_a_typed_value_becomes_its_exact_text(read_file, values, type_, texts):
    assert read_file("a.parquet", columnar(id=pa.array(values, type_)), wanted=["id"]) == [[text] for text in texts]


@pytest.mark.parametrize("values", [["a\0", "b"], [b"a\xff", b"b"]])
def test_a_value_that_is_no_storable_text_is_set_aside_until_it_is_corrected(open_file, rows, values):
    records = open_file("a.parquet", columnar(id=values), wanted=["id"])
    assert rows(records) == [(1, '{"id": "a␀"}', "a␀"), (2, None, "b")]
    assert [records.split(raw) for raw in ('{"id": "a␀"}', '{"id": "a"}')] == [None, {"id": "a"}]


def test_a_name_with_a_point_is_not_a_path(read_file):
    content = columnar(**{"a.b": [1], "a": [{"b": 2}]})
    assert read_file("a.parquet", content, wanted=["a.b"]) == [["1"]]


def test_rows_are_counted_even_if_every_column_is_missing(open_file, rows):
    records = open_file("a.parquet", columnar(x=[1, 2]), wanted=["id"])
    assert (records.missing, rows(records)) == (["id"], [(1, None, None), (2, None, None)])
