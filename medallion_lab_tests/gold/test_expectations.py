import json

from medallion_lab_tests.gold.helpers import expect, last_events, sell

SQL = """select day, amount as revenue, amount::int as whole, day::timestamp as local, day::timestamptz as instant
         from orders"""
SUITE = {
    "expectations": [
        {"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "day"}, "meta": {}},
        {"type": "expect_column_values_to_be_between", "kwargs": {"column": "amount", "max_value": 10}},
    ]
}


def test_expectations_judge_gold(shop):
    between = "column_values_to_be_between"
    expected = [
        (expect("bound", between, column="revenue", min_value=0.07), "passed"),
        (expect("rows", between, column="revenue", max_value=10), "failed"),
        (expect("mostly", between, column="revenue", max_value=10, mostly=0.5), "passed"),
        (expect("date", between, column="day", min_value="2026-03-01", max_value="2026-03-03"), "passed"),
        (expect("late", "column_max_to_be_between", column="day", max_value="2026-03-02"), "failed"),
        (expect("local", between, column="local", min_value="2026-03-01T00:00"), "passed"),
        (expect("instant", between, column="instant", max_value="2026-03-03T00:00"), "passed"),
        (expect("set", "column_values_to_be_in_set", column="whole", value_set=[0, 5, 50]), "passed"),
        (expect("mean", "column_mean_to_be_between", column="revenue", max_value=10), "failed"),
        (expect("count", "table_row_count_to_equal", value=3), "passed"),
        (expect("shape", "table_columns_to_match_ordered_list", column_list=["day", "revenue"]), "failed"),
        (expect("place", "column_to_exist", column="whole", column_index=2), "passed"),
        (expect("absent", "column_to_exist", column="profit"), "failed"),
        (
            expect("some", between, column="revenue", max_value=10, row_condition="whole<9", condition_parser="pandas"),
            "passed",
        ),
        (expect("raises", "column_mean_to_be_between", column="day", max_value=1), "error"),
    ]
    shop.define(timezone="Asia/Tokyo", revenue={"sql": SQL, "rules": [rule for rule, _ in expected]})
    assert sell(shop, {1: 0.07, 2: 5, 3: 50}) == 3
    assert last_events(shop, "status") == {"table_not_empty": "passed"} | {r["name"]: status for r, status in expected}
    assert last_events(shop, "failed_rows")["rows"] == 1


def test_a_suite_isolates_every_failing_record_of_a_dataset_and_rejects_gold(shop):
    shop.write("suite.json", json.dumps(SUITE))
    rules = [{"name": "saved", "suite": "suite.json"}]
    shop.define(
        orders={"rules": rules}, revenue={"sql": "select day, amount * 3 as amount from orders", "rules": rules}
    )
    shop.deliver(1, "typo,@,x", *(f"o{n},@,{5 + n % 2 * 50}" for n in range(1000)))
    assert shop.run() == 3
    assert shop.accounts() == {"accepted": 500, "quarantined": 501}
    assert shop.value("select max(amount) from shop_silver.orders") == 5
    assert last_events(shop, "failed_rows")["saved"] == 500


def test_mostly_isolates_no_record_until_it_is_exceeded(shop):
    shop.define(
        orders={"rules": [expect("r", "column_values_to_be_between", column="amount", max_value=9, mostly=0.5)]}
    )
    shop.deliver(1, "a,@,1", "b,@,50")
    shop.deliver(2, "c,@,1", "d,@,50", "e,@,50")
    assert (shop.run(), shop.accounts()) == (0, {"accepted": 3, "quarantined": 2})


def test_an_empty_integer_fails_an_expectation_on_several_columns_for_its_record_alone(shop):
    rules = [
        expect("pair", "column_pair_values_a_to_be_greater_than_b", column_A="high", column_B="low"),
        expect("sum", "multicolumn_sum_to_equal", column_list=["high", "low"], sum_total=3),
    ]
    columns = {"order_id": {"type": "text"}, "high": {"type": "integer"}, "low": {"type": "integer"}}
    shop.define(orders={"columns": columns, "rules": rules}, gold={})
    shop.deliver(1, "a,2,1", "b,,1", header="order_id,high,low")
    assert (shop.run(), shop.accounts()) == (0, {"accepted": 1, "quarantined": 1})


def test_an_aggregate_expectation_or_one_that_raises_blocks_its_partition(shop):
    shop.define(orders={"rules": [expect("mean", "column_mean_to_be_between", column="amount", max_value=9)]})
    assert (sell(shop, {1: 5, 2: 50}), shop.accounts()) == (3, {"accepted": 1, "blocked": 1})
    shop.define(orders={"rules": [expect("mean", "column_mean_to_be_between", column="day", max_value=9)]})
    assert (shop.run(), shop.accounts()) == (3, {"blocked": 2})
    assert last_events(shop, "status", "silver")["mean"] == "error"
