"""A rebuild of a product that is in the middle of something."""

import pytest

from medallion_lab.defs import forms
from medallion_lab.pipeline import verbs
from medallion_lab_tests.promises.walk import Walk
from medallion_lab_tests.shop import REVENUE, SIGNED
from medallion_lab_tests.silver.helpers import (
    CUSTOMERS,
    PURCHASES,
    blocks,
    customers,
    define,
    orders,
    picture,
    purchases,
    send,
    silver,
)
from medallion_lab_tests.upkeep.helpers import ALL_BUT_THE_LEDGER, rebuild, store, verify

DOUBLING = "def double(revenue):\n    return revenue.assign(revenue=revenue.revenue * 2, remark=None)\n"


class BronzeOnly(forms.RunForm):
    publishes = False

    def apply(self, run):
        verbs.advance(run, run.product.datasets, silver=False, gold=False)


@pytest.mark.parametrize("form", [forms.Rebuild(), forms.RunForm()], ids=["rebuild", "a run after an edit"])
def test_a_truncated_snapshot_stays_blocked_when_the_rows_before_it_were_lost(shop, form):
    define(shop, customers=CUSTOMERS | {"block_above": "25%"})
    assert [customers(shop, "a,1", "b,1", "c,1"), customers(shop, "a,2")] == [0, 3]
    before = picture(shop)
    shop.sql(ALL_BUT_THE_LEDGER)
    define(shop, customers=CUSTOMERS | {"block_above": "30%"})
    assert (shop.do(form), blocks(shop), picture(shop)) == (3, {"snapshot": ["block_above"]}, before)


def test_a_blocked_partition_gets_its_last_rows_back_and_the_served_version_with_them(shop):
    orders(shop, 1, "a,@,10", "b,@,x")
    shop.fix("order_id = 'b'", amount="1")
    orders(shop, 2, "c,@,20")
    assert orders(shop, 1, "a,@", header="order_id,day") == 3
    before = picture(shop), shop.version
    shop.sql(ALL_BUT_THE_LEDGER)
    assert (rebuild(shop), (picture(shop), shop.version), shop.total) == (3, before, 31)


def test_a_snapshot_is_read_again_though_its_successor_is_already_in_bronze(shop):
    define(shop, customers=CUSTOMERS, orders=PURCHASES)
    customers(shop, "a,1", "b,1")
    purchases(shop, 1, "A,b")
    send(shop, "customers.csv", "id,tier", "a,2")
    shop.do(BronzeOnly())
    shop.sql(f"delete from {store(shop, 'customers')} where id = 'b'")
    assert (rebuild(shop), silver(shop, cells="order_id"), verify(shop).differences) == (0, ["A"], [])


def test_a_pinned_version_stays_pinned_and_gold_on_gold_is_restored(shop):
    shop.write("gold.py", DOUBLING)
    doubled = {"python": "gold.py:double"}
    shop.define(gold={"top": {"sql": "select max(revenue) as most from twice"}, "twice": doubled, "revenue": REVENUE})
    for amount in (1, 2):
        orders(shop, 1, f"a,@,{amount}")
    shop.do(forms.Rollback(**SIGNED))
    shop.sql("update shop_store.gold_3 set most = 0 where most = 4")
    assert (rebuild(shop), shop.version, verify(shop).differences) == (3, 1, [])
    assert (shop.do(forms.Resume(**SIGNED)), shop.version) == (0, 2)
    shop.sql(ALL_BUT_THE_LEDGER)
    assert (rebuild(shop), shop.version, shop.value("table shop_published.top")) == (0, 2, 4)


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_ledger_without_its_tables_asks_for_a_rebuild(shop, command):
    orders(shop, 1, "a,@,1")
    shop.sql(ALL_BUT_THE_LEDGER)
    assert shop.command(command) == 1
    assert "its Silver and Gold are gone.\nNext:  medallion rebuild" in shop.said
    assert (rebuild(shop), shop.total) == (0, 1)


def test_a_random_history_with_blocks_in_every_dataset_is_rebuilt_from_the_ledger_alone(shop):
    Walk(shop, 238, 24).follow_the_model()
    shop.run()
    before = picture(shop)
    assert shop.value("select count(distinct dataset) from medallion.accounts where status = 'blocked'") == 3
    shop.sql(ALL_BUT_THE_LEDGER)
    assert (rebuild(shop), picture(shop)) == (3, before)
