from medallion_lab_tests.starting.helpers import check

RULE = {"name": "stable", "max_drop": "30%"}
AMOUNTS = (100, 60, 55, 20, 90, 70)


def deliver(shop):
    for day, amount in enumerate(AMOUNTS, 1):
        shop.deliver(day, f"{day},@,{amount}")


def define(shop, **terms):
    on_dataset, on_gold = ({**RULE, "change": f"sum({column})", **terms} for column in ("amount", "revenue"))
    shop.define(orders={"rules": [on_dataset]}, revenue={"slice": "day", "rules": [on_gold]})


def backtest(shop):
    return [
        (
            test["layer"],
            [day["name"][-1] for day in test["rejected"]],
            test["compared"],
            test["rejected_unattended"],
            test["passing_bounds"],
        )
        for test in check(shop, "--backtest", history=True)["backtest"]["rules"]
    ]


def test_before_going_live_it_names_the_rejected_days_and_a_bound_under_which_a_run_passes(shop):
    deliver(shop)
    define(shop)
    assert backtest(shop) == [(layer, ["2", "4"], 5, 3, {"max_drop": "64%"}) for layer in ("silver", "gold")]
    assert shop.sql("select nspname from pg_namespace where nspname ~ '^(trial|shop|medallion)'") == []
    define(shop, max_drop="64%")
    assert shop.run() == 0


def test_it_tries_the_edited_rule_on_what_is_in_bronze(shop):
    deliver(shop)
    shop.run()
    for file in shop.folder.glob("inbox/*"):
        file.unlink()
    define(shop, max_drop="50%")
    assert [days for _, days, *_ in backtest(shop)] == [["4"], ["4"]]


def test_past_snapshots_are_measured_again(shop):
    source = {"files": "orders.csv"}
    shop.define(orders={"source": source})
    for amount in AMOUNTS[:3]:
        shop.write("orders.csv", f"order_id,day,amount\n1,2026-03-01,{amount}\n")
        shop.run()
    shop.define(orders={"source": source, "rules": [{**RULE, "change": "sum(amount)"}]})
    assert backtest(shop) == [("silver", ["2"], 2, 2, {"max_drop": "40%"})]
