"""A number or a date that its file holds as such is never read in the spelling of text."""

from datetime import date
from decimal import Decimal

import pytest

from medallion_lab_tests.readers.books import columnar, xlsx
from medallion_lab_tests.shop import COLUMNS

DAY = date(2026, 3, 4)
HEADER = list(COLUMNS)
AMOUNT = {"type": "decimal(18,3)"}
MIXED = {
    "xlsx": xlsx(HEADER, ["A", DAY, 1.234], ["B", DAY, 12.5], ["C", DAY, "1.234,50"], ["D", DAY, "1.234"]),
    "jsonl": "\n".join(
        f'{{"order_id": "{key}", "day": "{DAY}", "amount": {amount}}}'
        for key, amount in zip("ABCD", ["1.234", "12.5", '"1.234,50"', '"1.234"'], strict=True)
    ),
}


def deliver(shop, suffix, content, **columns):
    shop.define(orders={"source": {"files": "inbox/{date}.*"}, "columns": COLUMNS | columns})
    shop.write(f"inbox/2026-03-04.{suffix}", content)
    return shop.run()


@pytest.mark.parametrize(("suffix", "declared"), [("xlsx", {}), ("jsonl", {}), ("xlsx", {"decimal": ","})])
def test_typed_numbers_share_a_column_with_decimal_commas(shop, suffix, declared):
    assert deliver(shop, suffix, MIXED[suffix], amount=AMOUNT | declared) == 0
    amounts = shop.sql("select amount from shop_silver.orders order by order_id")
    assert amounts == [(Decimal(each),) for each in ("1.234", "12.5", "1234.5", "1234")]


@pytest.mark.parametrize("text", ["1,250", "1.250"])
def test_typed_numbers_are_no_evidence_of_how_text_is_spelt(shop, text):
    assert deliver(shop, "xlsx", xlsx(HEADER, ["A", DAY, 5.5], ["B", DAY, text]), amount=AMOUNT) == 3
    assert "`decimal:" in shop.said


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("parquet", columnar(order_id=["A"], day=[DAY], amount=[1.234])),
        ("sql.csv", "order_id,day,amount\nA,2026-03-04,1.234\n"),
    ],
    ids=["parquet", "extract"],
)
def test_a_declared_spelling_leaves_typed_values_alone(shop, suffix, content):
    day = {"type": "date", "format": "%Y-%d-%m"}
    assert deliver(shop, suffix, content, amount=AMOUNT | {"decimal": ","}, day=day) == 0
    assert shop.sql("select day, amount from shop_silver.orders") == [(DAY, Decimal("1.234"))]


def test_a_replay_reads_a_typed_number_as_the_first_run_did(shop):
    deliver(shop, "xlsx", xlsx(HEADER, ["A", "soon", 1.234], ["B", DAY, "1.000,5"]), amount=AMOUNT)
    shop.fix("order_id = 'A'", day=str(DAY))
    shop.replay()
    assert shop.total == Decimal("1001.734")
