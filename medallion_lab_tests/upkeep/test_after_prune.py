"""What is done later to a product that has been pruned."""

from medallion_lab_tests.silver.helpers import CUSTOMERS, define, send, silver, withdraw
from medallion_lab_tests.upkeep.helpers import prune

IN_PARTS = CUSTOMERS | {"source": {"files": "customers/{date}*.csv", "snapshot": True}}
STEADY = {"name": "steady", "change": "count(*)", "max_rise": "20%"}
TWO_SOURCES = {key: value for key, value in CUSTOMERS.items() if key != "source"} | {
    "sources": {"x": {"files": "x.csv"}, "y": {"files": "y.csv"}},
    "rules": [STEADY],
}


def warnings(shop):
    return [words for (words,) in shop.sql("select message from medallion.journal where message like '%en pruned%'")]


def test_withdrawals_bring_back_all_of_a_snapshots_files_or_say_that_they_are_gone(shop):
    define(shop, customers=IN_PARTS)
    for day in (1, 2):
        for key in "ab":
            send(shop, f"customers/2026-03-0{day}_{key}.csv", "id,tier", f"{key},{day}")
        shop.run()
    for day in (3, 4):  # They leave the second day's `a` in Silver, and so its file in Bronze.
        send(shop, f"customers/2026-03-0{day}_a.csv", "id,tier", "a,x", f"b,{day}")
        shop.run()
    prune(shop)
    for day in (4, 3):
        withdraw(shop, f"2026-03-0{day}_a.csv", "customers")
    assert (silver(shop, "customers", "id, tier"), warnings(shop)) == (["a,2", "b,2"], [])
    for key in "ab":
        withdraw(shop, f"2026-03-02_{key}.csv", "customers")
    (warning,) = warnings(shop)
    assert "2026-03-01_a.csv, customers/2026-03-01_b.csv" in warning


def test_a_backtest_takes_no_part_of_a_snapshot_for_the_whole(shop):
    define(shop, customers=TWO_SOURCES)
    for night in range(1, 7):  # The first x.csv stays, for its `b`; the first y.csv goes.
        send(shop, "x.csv", "id,tier", f"a,{night}", "b,1" if night == 1 else "b,x", "e,1")
        send(shop, "y.csv", "id,tier", f"c,{night}", "d,1", "f,1", "g,1", "h,1")
        assert shop.run() == 0
    prune(shop)
    assert shop.command("check --backtest") == 0
    assert "would have rejected 0 of 1 snapshot" in shop.said
