import pytest

from medallion_lab_tests.shop import COLUMNS
from medallion_lab_tests.silver.helpers import (
    CUSTOMERS,
    DAY_1,
    DAY_2,
    PURCHASES,
    TEXT,
    blocks,
    columns,
    customers,
    define,
    entries,
    orders,
    silver,
    waive,
    withdraw,
)

UNIQUE = columns(amount=COLUMNS["amount"] | {"unique": True})
RULE = {"name": "once", "column": "amount", "unique": True}


@pytest.mark.parametrize("key", [["order_id"], []])
@pytest.mark.parametrize("days", [(1, 2), (2, 1)])
def test_the_earliest_partition_keeps_a_value_until_it_is_withdrawn(shop, key, days):
    shop.define(orders=UNIQUE | {"key": key})
    for day in days:
        orders(shop, day, f"day{day},@,7")
    assert (silver(shop), entries(shop, "state, rules")) == (["day1,7"], [("quarantined", ["amount_unique"])])
    withdraw(shop, f"{DAY_1}.csv")
    assert silver(shop) == ["day2,7"]


def test_rivals_in_one_partition_are_all_quarantined_until_one_is_fixed(shop):
    shop.define(orders=UNIQUE)
    orders(shop, 1, "a,@,7", "b,@,7", "c,@,8", "c,@,8")
    assert silver(shop) == ["c,8"]
    shop.fix("order_id = 'b'", amount="9")
    shop.replay()
    assert silver(shop) == ["a,7", "b,9", "c,8"]


def test_a_holder_keeps_its_value_through_updates_and_frees_it_by_changing(shop):
    shop.define(orders=UNIQUE)
    orders(shop, 1, "a,@,7")
    orders(shop, 2, "b,@,7")
    orders(shop, 3, "a,@,7")
    assert silver(shop) == ["a,7"]
    orders(shop, 4, "a,@,8")
    assert silver(shop) == ["a,8", "b,7"]


def test_a_warning_tags_the_newcomer(shop):
    shop.define(orders={"rules": [RULE | {"severity": "warning"}]})
    orders(shop, 1, "a,@,7")
    orders(shop, 2, "b,@,7")
    assert shop.sql("select _tags from shop_silver.orders order by order_id") == [([],), (["once"],)]


@pytest.mark.parametrize("days", [(1, 2), (2, 1)])
def test_a_critical_rule_blocks_the_later_partition_whichever_came_first(shop, days):
    shop.define(orders={"rules": [RULE | {"severity": "critical"}]})
    codes = [orders(shop, day, f"day{day},@,7") for day in days]
    assert (codes, blocks(shop)) == ([0, 3], {DAY_2: ["once"]})
    assert (waive(shop, DAY_2, "once"), orders(shop, 3, "c,@,1"), silver(shop)) == (0, 0, ["c,1", "day1,7"])


@pytest.mark.parametrize("days", [(1, 2), (2, 1)])
def test_too_many_repeated_values_block_the_later_partition_whichever_came_first(shop, days):
    shop.define(orders=UNIQUE | {"block_above": "40%"})
    lines = {1: ["a,@,7"], 2: ["b,@,7", "c,@,8"]}
    assert ([orders(shop, day, *lines[day]) for day in days], blocks(shop)) == ([0, 3], {DAY_2: ["block_above"]})
    assert (withdraw(shop, f"{DAY_1}.csv"), silver(shop)) == (0, ["b,7", "c,8"])


def test_a_block_on_repeated_values_ends_when_one_rival_loses_its_parent(shop):
    rules = [{"name": "once", "column": "code", "unique": True, "severity": "critical"}]
    child = PURCHASES | {"columns": PURCHASES["columns"] | {"code": TEXT}, "rules": rules}
    define(shop, customers=CUSTOMERS, orders=child)
    customers(shop, "a,1")
    customers(shop, "a,1", "b,1")
    assert orders(shop, 1, "x,a,7", "y,b,7", header="order_id,customer,code") == 3
    assert (withdraw(shop, "customers.csv", "customers"), shop.accounts()) == (0, {"accepted": 1, "held": 1})
