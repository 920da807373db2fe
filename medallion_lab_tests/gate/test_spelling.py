from datetime import date
from decimal import Decimal

import pytest

from medallion_lab_tests.shop import COLUMNS

FINE = {"columns": COLUMNS | {"amount": {"type": "decimal(18,3)"}}}


def amounts(shop, delimiter, *texts):
    shop.define(orders=FINE)
    lines = [delimiter.join([f"A{n:05}", "@", f'"{text}"']) for n, text in enumerate(texts)]
    shop.deliver(1, *lines, header=delimiter.join(COLUMNS))
    return shop.run()


@pytest.mark.parametrize(
    ("delimiter", "texts", "expected"),
    [
        (",", ["1.234"], ["1.234"]),
        (",", ["1,234", "5.5"], ["1234", "5.5"]),
        (";", ["1.234", "5,5"], ["1234", "5.5"]),
        (";", ["1.234", "5.5"], ["1.234", "5.5"]),
        (";", ["1\u00a0234,5", "(2,5)", "3,5-", "1.234.567"], ["1234.5", "-2.5", "-3.5", "1234567"]),
        (",", ["1'234.5", "12,34,567.5"], ["1234.5", "1234567.5"]),
        (",", ["1.5", "2.5", "9,50"], ["1.5", "2.5"]),
    ],
)
def test_the_other_cells_settle_how_a_number_is_spelt(shop, delimiter, texts, expected):
    assert amounts(shop, delimiter, *texts) == 0
    assert shop.sql("select amount from shop_silver.orders order by order_id") == [(Decimal(e),) for e in expected]


@pytest.mark.parametrize(("delimiter", "texts"), [(",", ["1,250"]), (";", ["1.250"]), (",", ["1.250"] * 20 + ["9,50"])])
def test_two_readings_of_a_number_block(shop, delimiter, texts):
    assert amounts(shop, delimiter, *texts) == 3
    assert "decimal" in shop.said
    assert shop.accounts() == {"blocked": len(texts)}


def test_one_late_cell_settles_a_large_file(shop):
    assert amounts(shop, ";", *["1.250"] * 3000, "0,5") == 0
    assert shop.total == Decimal("3750000.5")


@pytest.mark.parametrize(
    "texts",
    [
        ["03/04/2026", "13/04/2026"],
        ["4/3/2026", "4/13/2026"],
        ["3 Apr 2026", "April 13, 2026"],
        ["20260403", "2026/04/13"],
        ["03.04.2026 00:00", "13.04.2026 00:00"],
        ["4/3/26", "4/13/26"],
    ],
)
def test_the_other_cells_settle_how_a_date_is_spelt(shop, texts):
    shop.deliver(1, *(f'A{n},"{text}",1' for n, text in enumerate(texts)))
    assert shop.run() == 0
    assert shop.sql("select day from shop_silver.orders order by 1") == [(date(2026, 4, 3),), (date(2026, 4, 13),)]


@pytest.mark.parametrize("texts", [["03/04/2026"], ["03/04/2026", "13/04/2026", "04/14/2026"]])
def test_two_readings_of_a_date_block(shop, texts):
    shop.deliver(1, *(f"A{n},{text},1" for n, text in enumerate(texts)))
    assert shop.run() == 3
    assert 'format: "%d/%m/%Y"' in shop.said


def test_a_fix_may_be_typed_plainly_whatever_the_file_s_spelling(shop):
    shop.deliver(1, "A1;13/03/2026;1,50", "A2;x;x", header="order_id;day;amount")
    shop.run()
    shop.fix("order_id = 'A2'", day="2026-03-13", amount="1.250")
    shop.replay()
    assert shop.sql("select day, revenue from shop_published.revenue") == [(date(2026, 3, 13), Decimal("2.75"))]


def test_a_large_file_is_judged_like_a_small_one(shop):
    """Only a large batch takes the gate's short cut."""
    rules = [{"name": "round", "check": "amount % 1 = 0", "severity": "warning"}]
    shop.define(
        orders={"rules": rules, "deleted_when": "amount = 7", "ignore": [{"where": "day = 'sum'", "reason": "total"}]}
    )
    odd = ["B1,@,1e1", "B2,@,-1", "B3,@,1.5", "B4,@,7", "B5,sum,1", "B6,@", "B7,@ 00:00,1", ",@,1", "B8,@,1.001"]
    shop.deliver(1, *odd, *(f"A{n},@,1" for n in range(3000)))
    shop.run()
    assert shop.accounts() == {"accepted": 3003, "quarantined": 4, "deleted": 1, "discarded": 1}
    assert shop.total == Decimal("3012.5")
    assert shop.sql("select order_id from shop_silver.orders where _tags = '{round}'") == [("B3",)]
