from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from medallion_lab.errors import MedallionError, ProductError
from medallion_lab_tests.gold.helpers import approve, open_incidents, sell, statuses
from medallion_lab_tests.shop import COLUMNS, REVENUE

FUNCTIONS = """
def revenue(orders, parts=3):
    daily = orders.groupby("day").agg(revenue=("amount", "sum"), orders=("order_id", "count"))
    return daily.assign(third=daily.revenue / parts, loss=-daily.revenue / 1000)
def echo(orders): return orders[["at"]]
def raises(orders): return orders.nothing
def no_frame(orders): return 1
def nested(orders): return orders.assign(lists=[[1]])
def long_name(orders): return orders.rename(columns={"day": "d" * 64})
def big(orders): return orders[orders.amount > 9][["day", "amount"]]
def shares(orders): return (orders.amount / 3).to_frame()
"""


def test_gold_reads_datasets_files_and_other_gold_in_any_order(shop):
    shop.write("gold/revenue.sql", f"-- 100% of {{it}}\n{REVENUE['sql']};\n")
    top = {"sql": "select max(revenue) as top, '%s {x}' as note from revenue order by 1 using <"}
    shop.define(gold={"top": top, "revenue": {"sql": "gold/revenue.sql"}, "orders": {"sql": "select * from orders"}})
    assert sell(shop, {1: 5, 2: 7}) == 0
    assert shop.sql("table shop_published.top") == [(7, "%s {x}")]
    assert shop.sql("table shop_published.orders order by 1") == shop.sql("table shop_silver.orders order by 1")
    shop.write("gold/revenue.sql", "select day, 2 * amount as revenue from orders")
    assert (shop.run(), shop.total, shop.version) == (0, 24, 2)


def test_a_pandas_function_keeps_decimals_exact_and_sql_can_read_it(shop):
    shop.write("gold.py", FUNCTIONS)
    revenue = {"python": "gold.py:revenue", "slice": "day", "rules": [{"name": "r", "check": "third < revenue"}]}
    shop.define(gold={"revenue": revenue, "total": {"sql": "select sum(revenue) from revenue"}})
    shop.deliver(1, "a,@,1234567890123456.78", "b,@,0.01")
    assert shop.run() == 0
    total = Decimal("1234567890123456.79")
    assert shop.sql("table shop_published.revenue") == [(date(2026, 3, 1), total, 2, total / 3, -total / 1000)]
    assert shop.value("table shop_published.total") == total


def test_a_function_may_give_no_row_or_very_long_decimals(shop):
    shop.write("gold.py", FUNCTIONS)
    shop.define(gold={"big": {"python": "gold.py:big", "allow_empty": True}, "shares": {"python": "gold.py:shares"}})
    assert sell(shop, {1: "0.01", 2: 10**15}) == 0
    assert shop.sql("table shop_published.shares order by 1") == [(Decimal("0.01") / 3,), (Decimal(10**15) / 3,)]
    shop.sql("create view public.total as select sum(amount) from shop_published.big")
    assert (sell(shop, {2: 1}), shop.version, shop.value("table total")) == (0, 2, None)


def test_a_failing_function_is_named_and_nothing_is_published(shop, subtests):
    shop.write("gold.py", FUNCTIONS)
    shop.deliver(1, "a,@,1")
    for name, failure, words in [
        ("raises", MedallionError, "revenue cannot be built: gold.py, line 6, raised AttributeError"),
        ("no_frame", MedallionError, "must be a pandas frame"),
        ("nested", MedallionError, "revenue cannot be built.*column lists"),
        ("long_name", ProductError, "too long"),
    ]:
        shop.define(gold={"revenue": {"python": f"gold.py:{name}"}})
        with subtests.test(name), pytest.raises(failure, match=words):
            shop.run()
    assert shop.version is None


def test_gold_works_in_the_products_time_zone_even_for_ancient_times(shop):
    shop.write("gold.py", FUNCTIONS)
    gold = {"days": {"sql": "select max(at)::date from orders"}, "echo": {"python": "gold.py:echo"}}
    shop.define(timezone="Europe/Paris", orders={"columns": COLUMNS | {"at": {"type": "timestamp"}}}, gold=gold)
    shop.deliver(1, "a,@,1,@T23:30:00Z", "b,@,1,1800-01-01T00:00:00Z", "c,@,1,", header="order_id,day,amount,at")
    assert shop.run() == 0
    assert shop.value("table shop_published.days") == date(2026, 3, 2)
    instants = [datetime(1800, 1, 1, tzinfo=UTC), datetime(2026, 3, 1, 23, 30, tzinfo=UTC), None]
    assert shop.value("select array_agg(at order by at) from shop_published.echo") == instants


def test_a_failing_query_is_a_technical_failure_until_it_is_mended(shop):
    shop.define(revenue={"sql": "select day, 10 / amount as revenue from orders"})
    sell(shop, {1: 5})
    with pytest.raises(MedallionError, match=r"revenue cannot be built.*division by zero") as caught:
        sell(shop, {2: 0})
    assert (caught.value.exit_code, shop.version, shop.total) == (1, 1, 2)
    assert (statuses(shop), open_incidents(shop)) == (("failure", "ok", "blocked"), ["run_succeeds"])
    assert (sell(shop, {2: 2}), shop.version, open_incidents(shop)) == (0, 2, [])


def test_no_change_in_the_data_makes_no_version(shop):
    sell(shop, {1: 5})
    shop.deliver(1, "a,@,2", "b,@,3")
    shop.define(revenue={"sql": REVENUE["sql"] + " order by 1 desc"})
    assert (shop.run(), shop.run()) == (0, 0)
    assert shop.sql("select version, status from medallion.releases") == [(1, "published")]


def test_empty_gold_is_rejected_unless_allowed_or_approved(shop):
    big = {"sql": "select day, amount as revenue from orders where amount > 9"}
    shop.define(revenue=big)
    assert (sell(shop, {1: 5}), shop.version) == (3, None)
    shop.define(revenue=big | {"allow_empty": True, "rules": [{"name": "r", "metric": "sum(revenue)", "min": 1}]})
    assert (shop.run(), shop.version, shop.total) == (0, 1, None)
    shop.define(revenue=big)
    assert (sell(shop, {1: 50}), sell(shop, {1: 5}), shop.total) == (0, 3, 50)
    assert (approve(shop), shop.total) == (0, None)
