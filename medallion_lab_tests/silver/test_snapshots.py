import pytest

from medallion_lab_tests.silver.helpers import (
    CUSTOMERS,
    DATED,
    DAY_1,
    DAY_2,
    DAY_3,
    INTEGER,
    PURCHASES,
    TEXT,
    blocks,
    customers,
    define,
    discard,
    last_event,
    picture,
    purchases,
    reprocess,
    silver,
    waive,
    withdraw,
)

FOUR = ("a,1", "b,1", "c,1", "d,1")
VOLUME = {"name": "volume", "change": "count(*)", "max_drop": "30%"}


def rows(shop):
    return silver(shop, "customers", "id, tier")


class Feed:
    """Sends one snapshot after another, under one name or under rising dates."""

    def __init__(self, shop, dated):
        self.shop, self.dated, self.day = shop, dated, 0
        self.define()

    def define(self, **options):
        define(self.shop, customers=CUSTOMERS | (DATED if self.dated else {}) | options, orders=PURCHASES)

    def __call__(self, *lines, **header):
        self.day += 1
        return customers(self.shop, *lines, day=self.dated and self.day, **header)

    @property
    def partition(self):
        return f"2026-03-{self.day:02}" if self.dated else "snapshot"

    def withdraw(self):
        return withdraw(self.shop, f"{self.partition}.csv" if self.dated else "customers.csv", "customers")


@pytest.fixture(params=[False, True], ids=["undated", "dated"])
def feed(shop, request):
    return Feed(shop, request.param)


def test_a_missing_key_is_deleted_but_still_satisfies_references(shop, feed):
    feed("a,1", "b,1")
    feed("a,2")
    feed("a,3")
    purchases(shop, 1, "x,b", "y,z")
    assert (rows(shop), shop.accounts("customers")) == (["a,3"], {"accepted": 1})
    reprocess(shop)
    assert shop.accounts() == {"accepted": 1, "held": 1}


def test_a_key_whose_record_is_set_aside_keeps_its_stale_row(shop, feed):
    feed("a,1", "b,1")
    feed("a,2", "b,1")
    feed("a,x", "b,2")
    assert (rows(shop), shop.accounts("customers")) == (["a,2", "b,2"], {"accepted": 1, "quarantined": 1})


def test_a_malformed_record_does_not_delete_its_key(shop, feed):
    feed("a,1", "b,1")
    feed("a,1,extra", "b,1")
    assert rows(shop) == ["a,1", "b,1"]


def test_deleting_too_large_a_share_blocks_until_waived(shop, feed):
    feed.define(block_above="25%")
    feed(*FOUR)
    assert (feed(*FOUR[:2]), rows(shop)) == (3, list(FOUR))
    assert "deletes 2 of 4 rows" in shop.said
    assert (waive(shop, feed.partition, "block_above", "customers"), rows(shop)) == (0, list(FOUR[:2]))


def test_a_good_snapshot_ends_the_block_of_a_bad_one(shop, feed):
    feed.define(block_above="25%")
    feed(*FOUR)
    feed("z,1")
    assert (feed(*FOUR[:3]), rows(shop)) == (0, list(FOUR[:3]))
    purchases(shop, 1, "x,z")
    assert shop.accounts() == {"held": 1}


def test_withdrawal_brings_back_the_last_snapshot_and_holds_orphans(shop, feed):
    feed("a,1", "b,1")
    feed("a,1", "c,1")
    purchases(shop, 1, "x,c")
    feed.withdraw()
    assert (rows(shop), shop.accounts()) == (["a,1", "b,1"], {"held": 1})


def test_keys_deleted_before_a_column_was_added_still_satisfy_references(shop, feed):
    feed("a,1", "b,1")
    feed("a,1")
    purchases(shop, 1, "x,b")
    feed.define(columns={"id": TEXT, "tier": INTEGER, "city": TEXT | {"required": True}})
    assert feed("a,1,Oslo", header="id,tier,city") == 0
    assert (silver(shop, "customers", "id, city"), shop.accounts()) == (["a,Oslo"], {"accepted": 1})


def test_without_a_key_a_snapshot_replaces_all_rows(shop, feed):
    feed.define(key=[], block_above="50%")
    feed(*FOUR)
    assert (feed("e,1", "e,1"), rows(shop)) == (0, ["e,1", "e,1"])
    assert feed("f,x", "f,x") == 3


def test_change_compares_with_the_last_unblocked_snapshot(shop, feed):
    feed.define(rules=[VOLUME])
    assert [feed(*FOUR), feed("a,1", "b,1"), feed("a,1", "b,2"), feed(*FOUR[:3])] == [0, 3, 3, 0]


def test_a_warning_on_change_outlasts_the_run_that_raised_it(shop, feed):
    feed.define(rules=[VOLUME | {"severity": "warning"}])
    feed(*FOUR)
    feed("a,1")
    reprocess(shop)
    assert last_event(shop, "volume") == ("failed", "count(*) fell 75% (from 4 to 1)")
    assert shop.sql("select rule from medallion.incidents where closed_at is null") == [("volume",)]


def test_a_baseline_may_look_over_several_snapshots(shop, feed):
    feed.define(rules=[VOLUME | {"baseline": {"lowest_of": 2}}])
    assert [feed("a,1"), feed(*FOUR), feed("a,2")] == [0, 0, 0]


def test_an_edit_elsewhere_in_the_contract_lifts_no_block_on_change(shop, feed):
    feed.define(rules=[VOLUME])
    feed(*FOUR)
    feed("a,1")
    feed.define(rules=[VOLUME], allow_empty=True)
    assert shop.run() == 3


def test_a_discard_reaches_the_same_record_in_past_snapshots(shop, feed):
    feed("a,1")
    feed("b,1")
    feed("a,1", "a,2")
    discard(shop, "id = 'a'", "customers")
    before = picture(shop)
    reprocess(shop)
    assert (rows(shop), picture(shop)) == ([], before)


def test_a_fix_that_makes_a_tie_leaves_the_last_sound_row(shop, feed):
    feed("a,1")
    feed("a,1", "b,x")
    shop.fix("id = 'b'", "customers", id="a", tier="2")
    shop.replay()
    assert (rows(shop), shop.accounts("customers")) == (["a,1"], {"quarantined": 2})


def test_a_newcomer_cannot_take_a_unique_value_from_an_unchanged_row(shop, feed):
    feed.define(columns={"id": TEXT, "tier": INTEGER | {"unique": True}})
    feed("a,1")
    feed("a,1", "b,1")
    feed("b,1", "a,1")
    reprocess(shop)
    assert (rows(shop), shop.accounts("customers")) == (["a,1"], {"accepted": 1, "quarantined": 1})
    assert shop.value("select count(*) from shop_store.silver_1") == 4


def test_a_blocked_redelivery_of_a_dated_snapshot_keeps_its_last_rows(shop):
    define(shop, customers=CUSTOMERS | DATED)
    customers(shop, "a,1", day=1)
    customers(shop, "a,2", day=2)
    assert (customers(shop, "a", day=2, header="id"), rows(shop)) == (3, ["a,2"])


@pytest.mark.parametrize("day", [1, 2])
def test_a_truncated_redelivery_of_a_dated_snapshot_blocks(shop, day):
    define(shop, customers=CUSTOMERS | DATED | {"block_above": "25%"})
    customers(shop, "a,0", day=1)
    customers(shop, *FOUR, day=day)
    assert (customers(shop, "a,1", day=day), rows(shop)) == (3, list(FOUR))


def test_a_redelivery_corrects_away_its_own_keys_but_not_earlier_ones(shop):
    define(shop, customers=CUSTOMERS | DATED, orders=PURCHASES)
    customers(shop, "a,1", "b,1", day=1)
    customers(shop, "a,1", day=2)
    customers(shop, "a,1", "b,1", "c,1", day=3)
    purchases(shop, 1, "x,b", "y,c")
    customers(shop, "a,1", day=3)
    assert (rows(shop), silver(shop, cells="order_id")) == (["a,1"], ["x"])


def test_a_late_older_snapshot_changes_nothing_and_says_so(shop):
    define(shop, customers=CUSTOMERS | DATED)
    customers(shop, "a,2", day=2)
    assert (customers(shop, "a,1", "b,1", day=1), rows(shop)) == (0, ["a,2"])
    assert DAY_2 in shop.value(f"select message from medallion.journal where partition = '{DAY_1}'")


def test_the_entries_of_a_blocked_snapshot_survive_a_reload_of_the_one_in_force(shop):
    define(shop, customers=CUSTOMERS | DATED | {"block_above": "25%"})
    customers(shop, "a,1", day=1)
    customers(shop, "a,x", day=3)
    customers(shop, "a,2", day=2)
    assert (rows(shop), blocks(shop)) == (["a,2"], {DAY_3: ["block_above"]})


def test_a_fix_to_a_snapshot_that_never_passes_reaches_the_same_record_in_past_ones(shop, feed):
    feed.define(rules=[{"name": "small", "check": "tier < 9", "severity": "critical"}])
    feed("a,x", "b,1")
    feed("c,x", "b,1")
    purchases(shop, 1, "x,a", "y,c")
    feed("a,x", "c,x", "b,9")
    shop.fix("tier = 'x'", "customers", tier="1")
    assert (shop.replay(), feed("b,2"), shop.accounts()) == (3, 0, {"accepted": 2})


def test_a_discard_in_a_blocked_snapshot_reaches_the_same_record_in_the_one_in_force(shop):
    define(shop, customers=CUSTOMERS | DATED | {"block_above": "25%"})
    customers(shop, "a,1", "b,1", day=1)
    customers(shop, "a,1", "b,1", "b,2", "c,x", "d,x", day=2)
    discard(shop, "id = 'b' and tier = '1'", "customers")
    assert (rows(shop), blocks(shop)) == (["a,1"], {DAY_2: ["block_above"]})
