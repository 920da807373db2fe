import pytest

from medallion_lab.errors import MedallionError, QualityError
from medallion_lab.warehouse import db
from medallion_lab_tests.gold.helpers import approve, open_incidents, resume, rollback, sell, snapshot
from medallion_lab_tests.shop import REVENUE

READER = "pg_monitor"  # Any role will do, and this one is on every server.


def publish(shop, columns):
    shop.define(revenue={"sql": f"select {columns} from orders"})
    return sell(shop, {1: 10})


def test_views_and_grants_survive_an_added_and_an_unused_dropped_column(shop):
    publish(shop, "day, amount as revenue")
    shop.sql("create view public.total with (security_barrier) as select sum(revenue) from shop_published.revenue")
    shop.sql(f"create view public.doubled as select 2 * sum as twice from total; grant select on total to {READER}")
    shop.sql(f"grant select on shop_published.revenue to {READER}")
    shop.sql("grant select (revenue) on shop_published.revenue to public")
    assert (publish(shop, "order_id, day, amount as revenue"), publish(shop, "order_id, amount + 1 as revenue")) == (
        0,
        0,
    )
    assert (shop.value("table doubled"), shop.sql("table shop_published.revenue")) == (22, [("o1", 11)])
    assert shop.value(
        f"""select has_table_privilege('{READER}', 'shop_published.revenue', 'select')
               and has_table_privilege('{READER}', 'total', 'select')
               and has_column_privilege('public', 'shop_published.revenue', 'revenue', 'select')
               and not has_table_privilege('public', 'shop_published.revenue', 'select')"""
    )
    with snapshot(shop) as read:
        read("table doubled")
        assert (rollback(shop, to=1), shop.sql("table shop_published.revenue")) == (0, [(None, 10)])


def test_a_change_that_breaks_a_view_is_rejected_by_name_until_the_view_changes(shop):
    publish(shop, "day, amount as revenue")
    shop.sql("create view public.days as select day from shop_published.revenue")
    assert (publish(shop, "day::text, amount as revenue"), publish(shop, "amount as revenue"), shop.version) == (
        3,
        3,
        1,
    )
    assert "public.days" in shop.said
    with pytest.raises(QualityError, match="cannot be approved"):
        approve(shop)
    shop.sql("drop view days")
    assert (shop.run(), shop.version, open_incidents(shop)) == (0, 2, [])


def test_a_dropped_column_is_not_silently_replaced_by_a_function_of_its_name(shop):
    publish(shop, "day, amount as revenue, 'x'::text as concat")
    shop.sql("create view public.notes as select r.concat from shop_published.revenue r, (select 1) other")
    assert (publish(shop, "day, amount as revenue"), shop.value("table notes")) == (3, "x")


def test_each_version_of_a_retyped_column_reads_exactly(shop):
    publish(shop, "'abc'::text as code, 1.5 as revenue")
    assert publish(shop, "7 as code, 2 as revenue") == 0
    assert (rollback(shop), shop.sql("table shop_published.revenue")) == (0, [("abc", 1.5)])
    assert (resume(shop), shop.sql("table shop_published.revenue")) == (0, [(7, 2)])


def test_a_consumers_condition_never_meets_a_rejected_row(shop):
    shop.define(revenue={"rules": [{"name": "some", "column": "revenue", "min": 1}]})
    assert (sell(shop, {1: 10}), sell(shop, {2: 0})) == (0, 3)
    planned_as_if_large = "set enable_nestloop = off; set enable_indexscan = off; set enable_bitmapscan = off"
    assert shop.value(f"{planned_as_if_large}; select count(*) from shop_published.revenue where 1 / revenue > 0") == 1


def test_a_column_change_gives_way_to_an_open_reader(shop, monkeypatch):
    monkeypatch.setattr(db, "LOCK_PAUSES", (0,))
    publish(shop, "amount as revenue")
    with snapshot(shop) as read:
        read("table shop_published.revenue")
        with pytest.raises(MedallionError, match="open transaction"):
            publish(shop, "amount as revenue, day")
        assert shop.version == 1
    assert (shop.run(), shop.version, open_incidents(shop)) == (0, 2, [])


def test_a_table_leaves_with_its_last_consumer_and_returns_with_a_rollback(shop):
    shop.define(gold={"revenue": REVENUE, "sold": {"sql": "select count(*) from orders"}})
    sell(shop, {1: 10})
    shop.sql("create view public.mine as table shop_published.sold")
    shop.define()
    assert (shop.run(), "public.mine" in shop.said) == (3, True)
    shop.sql("drop view mine")
    assert (shop.run(), shop.value("select to_regclass('shop_published.sold')")) == (0, None)
    assert (rollback(shop), shop.value("table shop_published.sold")) == (0, 1)
