"""What `approve` may publish of the rows that a blocked partition keeps."""

import pytest

from medallion_lab.errors import QualityError
from medallion_lab_tests.gold.helpers import approve
from medallion_lab_tests.shop import COLUMNS
from medallion_lab_tests.silver.helpers import DAY_1, DAY_2, INTEGER, TEXT, orders, waive, withdraw

SMALL = [{"name": "small", "check": "amount < 50", "severity": "critical"}]
NOTED = {"header": "order_id,day,amount,note"}
NOTES = {"sql": "select order_id, note::text, amount as revenue from orders"}


def test_the_rows_of_a_withdrawn_delivery_cannot_be_approved(shop):
    shop.define(orders={"rules": SMALL})
    assert [orders(shop, 1, "a,@,1", f"b,@,{amount}") for amount in (99, 7)] == [3, 0]
    assert withdraw(shop, "2026-03-01.csv") == orders(shop, 2, "c,@,20") == 3
    with pytest.raises(QualityError, match=r"2026-03-01 .* rows of inbox/2026-03-01\.csv, which was withdrawn"):
        approve(shop)
    assert (shop.version, waive(shop, DAY_1, "small"), shop.total) == (1, 0, 21)


@pytest.mark.parametrize("before", [{"note": TEXT}, {}], ids=["retyped", "new"])
def test_rows_that_have_yet_to_get_a_column_cannot_be_approved(shop, before):
    shop.define(orders={"columns": COLUMNS | before})
    orders(shop, 1, "a,@,1,5", "b,@,99,6", **NOTED)
    shop.define(orders={"columns": COLUMNS | {"note": INTEGER}, "rules": SMALL}, revenue=NOTES)
    assert shop.run() == 3
    with pytest.raises(QualityError, match=r"2026-03-01 .* no value in note"):
        approve(shop)
    assert waive(shop, DAY_1, "small") == 0
    assert orders(shop, 1, "a,@,98,5", **NOTED) == orders(shop, 2, "c,@,2,7", **NOTED) == approve(shop) == 3
    assert shop.sql("select note from shop_published.revenue order by 1") == [("5",), ("7",)]


def test_a_column_that_is_empty_by_its_since_hinders_no_approval(shop):
    orders(shop, 1, "a,@,99")
    shop.define(orders={"columns": COLUMNS | {"note": TEXT | {"since": DAY_2}}, "rules": SMALL})
    assert (orders(shop, 2, "b,@,1,x", **NOTED), approve(shop), shop.total) == (3, 3, 100)
