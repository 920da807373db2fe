from datetime import UTC, date, datetime
from decimal import Context, Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medallion_lab.contract.types import ColumnType
from medallion_lab.gate import casts
from medallion_lab.gate.engine import open_engine, select

WIDE = Context(prec=300)
NUMBER_LIKE = st.from_regex(r"[+-]?[0-9]{0,21}(\.[0-9]{0,4}0{0,30})?([eE][+-]?[0-9]{1,2})?", fullmatch=True)


@pytest.fixture(scope="module")
def engine():
    with open_engine("UTC") as engine:
        yield engine


def cast(engine, sql, texts):
    return select(engine, f"select {sql} as v from batch", pa.table({"t": pa.array(texts, pa.string())}))[
        "v"
    ].to_pylist()


def exactly(text, scale, low, high):
    try:
        value = Decimal(text)
    except ArithmeticError:
        return None
    scaled = WIDE.scaleb(value, scale)
    return value if scaled == scaled.to_integral_value() and low <= scaled <= high else None


@pytest.mark.parametrize(
    ("name", "scale", "low", "high"),
    [
        ("integer", 0, -(2**63), 2**63 - 1),
        ("decimal(6,2)", 2, 1 - 10**6, 10**6 - 1),
        ("decimal(38,3)", 3, 1 - 10**38, 10**38 - 1),
    ],
)
@settings(max_examples=8, derandomize=True, deadline=None)
@given(texts=st.lists(NUMBER_LIKE, min_size=60, max_size=60))
def test_a_number_is_read_exactly_or_not_at_all(engine, name, scale, low, high, texts):
    type_ = ColumnType.parse(name)
    expected = [exactly(text, scale, low, high) for text in texts]
    assert cast(engine, casts.exact_number("t", type_, "."), texts) == expected
    usual = cast(engine, casts.usual_value("t", type_, "UTC"), texts)
    assert all(value in (None, right) for value, right in zip(usual, expected, strict=True))


@pytest.mark.parametrize("name", ["integer", "decimal(18,2)", "float"])
def test_what_duckdb_would_take_for_a_number_is_not_one(engine, name):
    texts = ["1_000", "0x10", "nan", "inf", "1e400", "-", ".", "1 2", "1,23", "true"]
    assert cast(engine, casts.exact_number("t", ColumnType.parse(name), "."), texts) == [None] * len(texts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-01 10:00", datetime(2026, 3, 1, 9, tzinfo=UTC)),
        ("2026-07-01T10:00:00", datetime(2026, 7, 1, 8, tzinfo=UTC)),
        ("2026-03-01T10:00Z", datetime(2026, 3, 1, 10, tzinfo=UTC)),
        ("2026-03-01 10:00:00 +0200", datetime(2026, 3, 1, 8, tzinfo=UTC)),
        ("2025-10-26T02:30:00+01:00", datetime(2025, 10, 26, 1, 30, tzinfo=UTC)),
        ("2026-03-01T10:00:00.1234560Z", datetime(2026, 3, 1, 10, 0, 0, 123456, tzinfo=UTC)),
        ("2026-03-01T10:00:00.1234567Z", None),
        ("2026-03-29 02:30:00", None),
        ("2025-10-26 02:30:00", None),
        ("2026-03-01 24:00:00", None),
        ("0000-01-01", None),
        ("epoch", None),
    ],
)
def test_a_timestamp_names_one_instant(engine, text, expected):
    assert cast(engine, casts.exact_time("t", ColumnType("timestamp"), [], "Europe/Paris"), [text]) == [expected]


def test_a_date_loses_no_time_of_day(engine):
    texts = ["2026-03-01 00:00:00", "2026-03-01T00:00:00Z", "2026-03-01 00:00:01", "2026-02-30"]
    expected = [date(2026, 3, 1), date(2026, 3, 1), None, None]
    assert cast(engine, casts.exact_time("t", ColumnType("date"), [], "UTC"), texts) == expected
