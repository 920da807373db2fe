import pytest

from medallion_lab.defs import build_definitions, forms
from medallion_lab.errors import UsageError
from medallion_lab.ledger import open_ledger
from medallion_lab.warehouse import cursors
from medallion_lab_tests.shop import SIGNED
from medallion_lab_tests.silver.helpers import (
    CUSTOMERS,
    DATED,
    INTEGER,
    PURCHASES,
    TEXT,
    customers,
    define,
    entries,
    orders,
    picture,
    purchases,
    reprocess,
    silver,
    withdraw,
)
from medallion_lab_tests.upkeep.helpers import SERVED, bronze, prune, rebuild, trade, verify

# One short line for each stays as the product's record.
ON_RECORD = {"deliveries", "candidates"}


def servable(shop):
    return [
        version
        for (version,) in shop.sql(
            "select version from medallion.candidates where not pruned and version > 0 order by 1"
        )
    ]


def rows_by_table(shop):
    tables = shop.sql("select schemaname, tablename from pg_tables where schemaname in ('medallion', 'shop_store')")
    return {name: shop.value(f"select count(*) from {schema}.{name}") for schema, name in tables}


def test_the_harshest_prune_leaves_silver_the_quarantine_and_the_release(shop):
    trade(shop)
    before, status, version = picture(shop), shop.sql("select * from medallion.status"), shop.version
    prune(shop)
    assert (picture(shop), shop.sql("select * from medallion.status")) == (before, status)
    assert (servable(shop), len(bronze(shop))) == ([version - 1, version], 4)
    assert (shop.run(), reprocess(shop), picture(shop), shop.total, shop.version) == (0, 0, before, SERVED, version)
    assert verify(shop).differences == []
    shop.fix("order_id = '5'", amount="1")
    assert (shop.replay(), shop.total) == (0, SERVED + 1)


def test_by_default_it_keeps_ten_versions_and_all_that_is_recent(shop):
    for amount in range(1, 13):
        orders(shop, 1, f"1,@,{amount}")
    events = shop.value("select count(*) from medallion.dq_events")
    assert shop.command("prune") == 0
    assert "Pruned 2 versions, 0 replaced files" in shop.said
    assert (servable(shop), len(bronze(shop))) == (list(range(3, 13)), 12)
    assert shop.value("select count(*) from medallion.dq_events") == events
    assert shop.command("report --version 1") == 0
    with pytest.raises(UsageError, match="Version 2 has been pruned"):
        shop.do(forms.Rollback(to=2, **SIGNED))
    shop.do(forms.Rollback(to=3, **SIGNED))
    assert shop.total == 3


def test_a_pinned_version_keeps_its_predecessor_and_the_newest(shop):
    for amount in range(1, 7):
        orders(shop, 1, f"1,@,{amount}")
    shop.do(forms.Rollback(to=3, **SIGNED))
    prune(shop)
    assert (servable(shop), shop.total) == ([2, 3, 6], 3)
    assert shop.command("report --version 1") == 2
    assert "has been pruned" in shop.said
    shop.do(forms.Rollback(**SIGNED))
    assert (shop.total, shop.do(forms.Resume(**SIGNED)), shop.total, shop.version) == (2, 0, 6, 6)


def test_a_rejected_candidate_can_still_be_approved(shop):
    shop.define(revenue={"rules": [{"name": "stable", "change": "sum(revenue)", "max_drop": "10%"}]})
    assert [orders(shop, 1, f"1,@,{amount}") for amount in (100, 20, 30)] == [0, 3, 3]
    prune(shop)
    assert (shop.do(forms.Approve(**SIGNED)), shop.total) == (0, 30)


def test_age_counts_from_when_a_delivery_was_replaced(shop):
    for amount in (1, 2, 3):
        orders(shop, 1, f"1,@,{amount}")
    shop.sql("update medallion.deliveries set ingested_at = ingested_at - interval '100 days'")
    for amount in (4, 5):
        orders(shop, 1, f"1,@,{amount}")
    prune(shop, days=90)
    assert shop.sql("select pruned from medallion.deliveries order by id") == [(True,)] * 2 + [(False,)] * 3


def test_a_live_delivery_can_still_be_withdrawn_for_its_predecessor(shop):
    orders(shop, 2, "2,@,100")
    for amount in (1, 2, 3):
        orders(shop, 1, f"1,@,{amount}")
    prune(shop)
    assert (withdraw(shop, "2026-03-01.csv"), shop.total) == (0, 102)
    assert (withdraw(shop, "2026-03-01.csv"), shop.total) == (0, 100)
    assert shop.value("select count(*) from medallion.journal where message like '%before it has been pruned%'") == 1


def test_bytes_that_a_live_delivery_shares_stay(shop):
    for amount in (1, 2, 3, 1):
        orders(shop, 1, f"1,@,{amount}")
    prune(shop)
    assert (len(bronze(shop)), reprocess(shop), shop.total) == (2, 0, 1)


def test_what_a_subscriber_or_a_log_has_yet_to_get_stays(shop):
    shop.define(subscribers={"lake": {"parquet": "lake"}})
    with open_ledger(shop.settings) as db:
        cursors.consume(db, "loki", "journal", print)
    for amount in (1, 2, 3, 4):
        orders(shop, 1, f"1,@,{amount}")
    lines = shop.sql("select id from medallion.journal")
    prune(shop)
    assert servable(shop) == [1, 2, 3, 4]
    assert set(lines) <= set(shop.sql("select id from medallion.journal"))
    shop.do(forms.Notify())
    with open_ledger(shop.settings) as db:
        cursors.consume(db, "loki", "journal", len)
    prune(shop)
    assert (servable(shop), (shop.folder / "lake/v1/revenue.parquet").exists()) == ([3, 4], True)
    assert not set(lines) <= set(shop.sql("select id from medallion.journal"))


@pytest.mark.parametrize("dated", [False, True])
def test_storage_stops_growing_under_a_steady_load_of_snapshots(shop, dated):
    tiers = {"revenue": {"sql": "select id, tier as revenue from customers"}}
    shop.define(datasets={"customers": CUSTOMERS | (DATED if dated else {})}, gold=tiers)
    sizes = []
    for day in range(1, 13):
        # Each day one key comes, one goes, all change, and one is bad.
        customers(shop, *(f"k{key},{day}" for key in range(day, day + 20)), f"bad{day},x", day=dated and day)
        if day % 4 == 0:
            prune(shop, versions=2)
            sizes.append({"bronze": len(bronze(shop))} | rows_by_table(shop))
    assert {name for name in sizes[1] if sizes[2][name] != sizes[1][name]} == ON_RECORD
    assert (sizes[2]["bronze"], shop.run(), shop.version, verify(shop).differences) == (2, 0, 12, [])


def test_a_deleted_parent_still_has_its_children_once_its_snapshot_is_pruned(shop):
    numbered = {"id": TEXT, "tier": INTEGER, "name": TEXT}
    define(shop, customers=CUSTOMERS | {"columns": numbered}, orders=PURCHASES)
    customers(shop, "1,1,Ann", "2,1,Bob", "two,1,Cy", header="id,tier,name")
    purchases(shop, 1, "A,2")
    for tier in (2, 3, 4):
        customers(shop, f"1,{tier},Ann", header="id,tier,name")
    prune(shop)
    assert len(bronze(shop)) == 3
    assert shop.sql("select cells from medallion.tombstones order by line") == [({"id": "2"},), ({"id": "two"},)]
    purchases(shop, 2, "B,2", "C,3")
    assert (rebuild(shop), verify(shop).differences) == (0, [])
    assert silver(shop, cells="order_id") == ["A", "B"]
    as_integers = PURCHASES | {"columns": {"order_id": TEXT, "customer": INTEGER | {"references": "customers.id"}}}
    define(shop, customers=CUSTOMERS | {"columns": numbered | {"id": INTEGER}}, orders=as_integers)
    assert (shop.run(), silver(shop, cells="order_id"), verify(shop).differences) == (0, ["A", "B"], [])


def test_a_snapshot_stays_while_its_row_stands_for_a_quarantined_record(shop):
    define(shop, customers=CUSTOMERS)
    for tier in range(1, 6):
        customers(shop, f"a,{tier}", "b,1" if tier == 1 else "b,x")
    prune(shop)
    assert shop.sql("select id from medallion.deliveries where pruned order by 1") == [(2,), (3,)]
    assert (reprocess(shop), silver(shop, "customers", "id, tier")) == (0, ["a,5", "b,1"])
    assert entries(shop, dataset="customers") == ["superseded", "quarantined"]


def test_a_snapshot_stays_while_it_tells_who_had_a_unique_value_first(shop):
    define(shop, customers=CUSTOMERS | {"columns": {"id": TEXT, "tier": INTEGER | {"unique": True}}})
    customers(shop, "a,1", "z,10")
    for other in (11, 12, 13):
        customers(shop, "b,1", "a,1", f"z,{other}")
    prune(shop)
    assert (reprocess(shop), silver(shop, "customers", "id, tier")) == (0, ["a,1", "z,13"])


def test_a_fix_outlives_the_delivery_that_it_was_made_on(shop):
    define(shop, customers=CUSTOMERS)
    customers(shop, "a,one", "b,1")
    shop.fix("id = 'a'", "customers", tier="1")
    for tier in (2, 3, 4):
        customers(shop, "a,one", f"b,{tier}")
    prune(shop)
    customers(shop, "a,one", "b,5")
    assert (len(bronze(shop)), silver(shop, "customers", "id, tier")) == (3, ["a,1", "b,5"])


def test_a_stated_retention_prunes_each_night_and_dagsters_runs_too(shop):
    assert not build_definitions(shop.folder).schedules
    shop.define(retention={"days": 0, "versions": 1})
    (schedule,) = build_definitions(shop.folder).schedules
    assert (schedule.job_name, schedule.default_status.value) == ("shop_prune", "RUNNING")
    for amount in (1, 2, 3):
        orders(shop, 1, f"1,@,{amount}")
    assert [shop.command(verb) for verb in ("replay", "replay", "prune")] == [0, 0, 0]
    assert servable(shop) == [2, 3]
    assert shop.sql("select pipeline_name from medallion_dagster.runs order by id") == [
        ("shop_replay",),
        ("shop_prune",),
    ]
    assert shop.command("prune --versions 0") == 2
