import pytest

from medallion_lab.defs import forms
from medallion_lab.errors import QualityError, UsageError
from medallion_lab_tests.gold.helpers import BY_DAY, approve, resume, rollback, sell, snapshot, statuses
from medallion_lab_tests.shop import COLUMNS, REVENUE

PARENT, HEADER = {"type": "text", "references": "orders.order_id"}, "order_id,day,amount,parent"


def test_a_rollback_pins_the_version_until_resume(shop):
    for day in (1, 2, 3):
        sell(shop, {day: 10})
    assert (rollback(shop), shop.total, rollback(shop, to=1), shop.total) == (0, 20, 0, 10)
    assert (sell(shop, {4: 10}), shop.total, statuses(shop)) == (3, 10, ("success", "ok", "pinned"))
    assert (resume(shop), shop.version, shop.total) == (0, 4, 40)


def test_resuming_with_no_new_data_serves_the_same_approved_version(shop):
    shop.define(revenue=BY_DAY)
    assert (sell(shop, {1: 100}), sell(shop, {2: 25}), approve(shop), rollback(shop)) == (0, 3, 0, 0)
    assert (resume(shop), shop.version, shop.total, shop.run()) == (0, 2, 125, 0)


def test_a_decision_that_makes_no_sense_moves_nothing(shop):
    shop.define(revenue=BY_DAY)
    sell(shop, {1: 100})
    with pytest.raises(UsageError, match="no version before 1"):
        rollback(shop)
    with pytest.raises(UsageError, match="no version 7"):
        rollback(shop, to=7)
    with pytest.raises(UsageError, match="nothing to resume"):
        resume(shop)
    assert (rollback(shop, to=1), shop.run(), sell(shop, {2: 1})) == (0, 0, 3)
    with pytest.raises(QualityError, match="pinned"):
        approve(shop)
    assert (resume(shop), shop.total, approve(shop), shop.total) == (3, 100, 0, 101)


def test_an_open_reader_keeps_one_version_of_every_table_and_holds_nothing_up(shop):
    shop.define(gold={"revenue": REVENUE, "sold": {"sql": "select count(*) from orders"}})
    sell(shop, {1: 10})
    with snapshot(shop) as read:
        assert read("select sum(revenue) from shop_published.revenue") == 10
        assert (sell(shop, {2: 10}), shop.total) == (0, 20)
        assert read("table shop_published.sold") == 1
        assert (rollback(shop), shop.total, resume(shop), shop.total) == (0, 10, 0, 20)
        assert read("select sum(revenue) from shop_published.revenue") == 10


def test_no_newer_data_waits_behind_an_older_version_with_the_same_rows(shop):
    assert [sell(shop, {1: amount}) for amount in (10, 20, 10)] == [0, 0, 0]
    assert (rollback(shop, to=1), shop.run(), resume(shop), shop.version) == (0, 0, 0, 1)


def test_an_approval_after_a_resume_outlasts_a_rebuild(shop):
    shop.define(orders={"block_above": "10%", "columns": COLUMNS | {"parent": PARENT}})
    shop.deliver(1, "a,@,1,", header=HEADER)
    shop.run()
    shop.deliver(2, "b,@,1,a", header=HEADER)
    assert (shop.run(), rollback(shop)) == (0, 0)
    shop.deliver(3, "c,@,1,nobody", header=HEADER)
    assert (shop.run(), resume(shop), approve(shop), shop.version) == (3, 3, 0, 2)
    assert (shop.do(forms.Reprocess()), shop.version) == (0, 2)


@pytest.mark.parametrize("wrong", ["day", "day, amount::text as revenue", "day, amount as revenue, 1 as extra"])
def test_resuming_with_the_old_query_gives_back_its_tables_and_columns(shop, wrong):
    shown = """select table_name, column_name, data_type from information_schema.columns
               where table_schema = 'shop_published' order by 1, 2"""
    sell(shop, {1: 10})
    before = shop.sql(shown)
    shop.define(gold={"revenue": {"sql": f"select {wrong} from orders"}, "other": REVENUE})
    assert (shop.run(), rollback(shop)) == (0, 0)
    shop.define()
    assert (shop.run(), resume(shop), shop.version, shop.total, shop.sql(shown)) == (0, 0, 1, 10, before)
