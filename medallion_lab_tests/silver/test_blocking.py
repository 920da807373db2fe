import pytest

from medallion_lab.errors import QualityError
from medallion_lab_tests.silver.helpers import (
    DAY_1,
    DAY_2,
    DAY_3,
    blocks,
    discard,
    entries,
    last_event,
    orders,
    silver,
    waive,
    withdraw,
)

SMALL = {"name": "small", "check": "amount < 100", "severity": "critical"}
TOTAL = {"name": "total", "metric": "sum(amount)", "max": 10}
VOLUME = {"name": "volume", "change": "sum(amount)", "max_drop": "50%"}


def ruled(shop, *rules, **options):
    shop.define(orders={"rules": list(rules), **options})


@pytest.mark.parametrize(
    ("severity", "tags", "accounts"),
    [
        ("info", [[], []], {"accepted": 2}),
        ("warning", [[], ["small"]], {"accepted": 2}),
        ("error", [[]], {"accepted": 1, "quarantined": 1}),
        ("critical", [], {"blocked": 1, "quarantined": 1}),
    ],
)
def test_each_severity_has_its_action(shop, severity, tags, accounts):
    ruled(shop, SMALL | {"severity": severity})
    orders(shop, 1, "a,@,1", "b,@,100")
    assert [row for (row,) in shop.sql("select _tags from shop_silver.orders order by order_id")] == tags
    assert shop.accounts() == accounts


def test_a_blocked_partition_keeps_its_last_rows_and_its_offenders_can_be_fixed(shop):
    ruled(shop, SMALL)
    orders(shop, 1, "a,@,1")
    assert (orders(shop, 1, "a,@,2", "b,@,100"), orders(shop, 2, "c,@,3"), silver(shop)) == (3, 3, ["a,1", "c,3"])
    shop.fix("order_id = 'b'", amount="10")
    assert (shop.replay(), shop.total, entries(shop)) == (0, 15, ["accepted"])


def test_one_typo_does_not_trip_a_blocking_check(shop):
    ruled(shop, SMALL)
    assert (orders(shop, 1, "a,@,1", "b,@,1o0", "c,@,"), shop.accounts()) == (0, {"accepted": 1, "quarantined": 2})
    shop.fix("order_id = 'b'", amount="100")
    assert (shop.replay(), blocks(shop), silver(shop)) == (3, {DAY_1: ["small"]}, ["a,1"])


def test_a_waiver_lets_in_the_sound_records_of_only_the_data_that_it_saw(shop):
    ruled(shop, SMALL)
    orders(shop, 1, "a,@,1", "b,@,100")
    assert (waive(shop, DAY_1, "small"), shop.accounts()) == (0, {"accepted": 1, "quarantined": 1})
    assert orders(shop, 1, "a,@,2", "b,@,100") == 3


def test_a_waiver_lifts_only_its_own_rule(shop):
    ruled(shop, SMALL, TOTAL)
    orders(shop, 1, "a,@,1", "b,@,100")
    assert (waive(shop, DAY_1, "small"), blocks(shop)) == (3, {DAY_1: ["total"]})


@pytest.mark.parametrize(
    "rule",
    [
        {"check": "order_id::int > 0"},
        {"metric": "sum(order_id::int)", "min": 0},
        {"change": "sum(order_id::int)", "max_drop": "1%"},
        {"query": "select sum(order_id::int) from orders", "min": 0},
    ],
    ids=lambda rule: next(iter(rule)),
)
def test_even_a_warning_that_raises_blocks_and_cannot_be_waived(shop, rule):
    ruled(shop, {"name": "fragile", "severity": "warning", **rule})
    assert (orders(shop, 1, "a,@,1"), blocks(shop)) == (3, {DAY_1: ["fragile"]})
    with pytest.raises(QualityError, match="cannot be waived"):
        waive(shop, DAY_1, "fragile")


def test_a_missing_column_blocks_until_the_file_is_withdrawn(shop):
    orders(shop, 1, "a,@,1")
    assert (orders(shop, 2, "b,@", header="order_id,day"), shop.accounts()) == (3, {"accepted": 1, "blocked": 1})
    with pytest.raises(QualityError, match="cannot be waived"):
        waive(shop, DAY_2, "columns_present")
    assert (withdraw(shop, f"{DAY_2}.csv"), shop.accounts()) == (0, {"accepted": 1})


def test_a_share_blocks_only_above_the_limit_and_discards_do_not_count(shop):
    ruled(shop, block_above="50%")
    assert [orders(shop, 1, "a,@,1", "b,@,-1"), orders(shop, 2, "c,@,1", "d,@,-1", "e,@,-1")] == [0, 3]
    discard(shop, "order_id = 'e'")
    assert (shop.run(), shop.accounts()) == (0, {"accepted": 2, "quarantined": 2, "discarded": 1})


def test_aggregates_see_every_typed_record_that_has_its_required_values(shop):
    ruled(shop, {"name": "seen", "metric": "count(*)", "min": 0})
    orders(shop, 1, "a,@,1", "a,@,1", "b,@,-1", "c,@,x", "d,,1")
    assert last_event(shop, "seen") == ("passed", "count(*) is 3")


def test_a_fix_counts_in_the_metric_of_its_whole_partition(shop):
    ruled(shop, TOTAL)
    orders(shop, 1, "a,@,6", "b,@,x")
    shop.fix("order_id = 'b'", amount="6")
    assert (shop.replay(), blocks(shop)) == (3, {DAY_1: ["total"]})


def test_change_compares_with_the_nearest_earlier_unblocked_partition(shop):
    ruled(shop, VOLUME)
    orders(shop, 1, "a,@,100")
    orders(shop, 2, "b,@,25")
    orders(shop, 3, "c,@,20")
    assert blocks(shop) == {DAY_2: ["volume"], DAY_3: ["volume"]}
    assert "75%" in shop.said
    assert (waive(shop, DAY_2, "volume"), shop.total) == (0, 145)


def test_a_late_partition_is_the_new_baseline_of_its_successor(shop):
    ruled(shop, VOLUME)
    orders(shop, 2, "b,@,25")
    assert (orders(shop, 1, "a,@,100"), blocks(shop)) == (3, {DAY_2: ["volume"]})
    assert withdraw(shop, f"{DAY_1}.csv") == 0


def test_a_query_sees_the_new_rows_and_keeps_them_out_if_it_fails(shop):
    ruled(shop, {"name": "cap", "query": "select sum(amount) from orders", "max": 10})
    assert [orders(shop, 1, "a,@,6"), orders(shop, 2, "b,@,6"), silver(shop)] == [0, 3, ["a,6"]]
    assert (orders(shop, 1, "a,@,4"), shop.total) == (0, 10)


def test_ignored_lines_are_discarded_on_record(shop):
    ruled(shop, ignore=[{"where": "order_id = 'Total'", "reason": "a subtotal"}], block_above="0%")
    assert orders(shop, 1, "a,@,1", "Total,,1") == 0
    assert entries(shop, "state, reason") == [("discarded", "a subtotal")]


def test_an_aggregate_can_tell_the_sources_apart(shop):
    sources = {"erp": {"files": "inbox/{date}.csv"}, "web": {"files": "web/{date}.csv"}}
    rules = [{"name": "web_share", "metric": "count(*) filter (_source = 'web')", "min": 2}]
    shop.define(orders={"source": None, "sources": sources, "rules": rules})
    shop.deliver(1, "A1,@,1", "A2,@,1")
    shop.write("web/2026-03-01.csv", "order_id,day,amount\nW1,2026-03-01,1\n")
    assert shop.run() == 3
    assert "'web') is 1" in shop.said
