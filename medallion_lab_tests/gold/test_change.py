from medallion_lab_tests.gold.helpers import BY_DAY, STABLE, approve, last_events, sell, withdraw


def test_a_rejected_day_cannot_ride_in_with_a_later_one_and_uses_no_version(shop):
    shop.define(revenue=BY_DAY)
    assert (sell(shop, {1: 100}), sell(shop, {2: 25}), sell(shop, {3: 100}), shop.total) == (0, 3, 3, 100)
    assert "day 2026-03-02: sum(revenue) fell 75% (from 100 to 25)" in shop.said
    assert (sell(shop, {2: 70}), shop.version, shop.total) == (0, 2, 270)


def test_restated_and_vanished_slices_are_judged_and_recorded(shop):
    shop.define(revenue=BY_DAY)
    sell(shop, {1: 100, 2: 100, 3: 100})
    assert (sell(shop, {1: 50}), sell(shop, {1: 90}), withdraw(shop, 2)) == (3, 0, 3)
    assert "day 2026-03-02: sum(revenue) fell 100%" in shop.said
    assert approve(shop) == 0
    query = """select t -> 'restated', t -> 'removed'
               from medallion.releases, jsonb_extract_path(evidence, 'tables', 'revenue') t"""
    assert shop.sql(f"{query} where version > 1 order by version") == [(["2026-03-01"], []), ([], ["2026-03-02"])]


def test_an_approved_day_lets_both_levels_follow_but_covers_no_further_drop(shop):
    shop.define(revenue={"slice": "day", "rules": [STABLE | {"max_rise": "30%"}]})
    assert (sell(shop, {1: 100, 2: 25}), approve(shop), sell(shop, {1: 101})) == (3, 0, 0)
    assert (sell(shop, {3: 5}), sell(shop, {3: 100, 4: 100}), sell(shop, {2: 5})) == (3, 0, 3)


def test_an_unsliced_table_is_compared_whole_even_when_its_columns_change(shop):
    shop.define(revenue={"rules": [STABLE]})
    sell(shop, {1: 100})
    shop.define(revenue={"sql": "select amount::int as revenue from orders", "rules": [STABLE]})
    assert sell(shop, {1: 60}) == 3
    assert last_events(shop, "observed")["stable"] == "sum(revenue) fell 40% (from 100 to 60)"


def test_a_partition_is_compared_with_the_nearest_earlier_unblocked_one(shop):
    shop.define(orders={"rules": [STABLE | {"change": "sum(amount)"}]})
    assert sell(shop, {1: 100, 2: 25, 3: 25, 4: 70}) == 3
    assert shop.accounts() == {"accepted": 2, "blocked": 2}
