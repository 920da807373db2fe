"""For longer histories: CHECK_SEEDS=20 CHECK_STEPS=30 pytest medallion_lab_tests/starting/test_check.py"""

import os
import subprocess
import sys

import pytest

from medallion_lab.errors import ProductError, UsageError
from medallion_lab_tests.promises.walk import CHAINED, UNIQUE, Walk
from medallion_lab_tests.shop import COLUMNS, Shop
from medallion_lab_tests.starting.helpers import check, foretold, happened, invoke

SEEDS = range(int(os.environ.get("CHECK_SEEDS", "1")))
STEPS = int(os.environ.get("CHECK_STEPS", "10"))
HALVED = {"name": "volume", "change": "count(*)", "max_drop": "50%"}
TANGLED = {"customers": [UNIQUE, HALVED], "orders": [UNIQUE, CHAINED], "lines": [UNIQUE, HALVED]}
TEXT = {"type": "text"}


@pytest.fixture
def offline(tmp_path):
    return Shop(tmp_path, None)


def test_without_a_database_it_gives_the_counts_and_the_exit_code_of_a_run(shop):
    columns = COLUMNS | {"customer": TEXT | {"references": "customers.id"}, "code": TEXT | {"unique": True}}
    rules = [HALVED, {"name": "modest", "metric": "max(amount)", "max": 1000}]
    orders = {"source": {"files": "inbox/{date}*.csv"}, "key": ["order_id"], "columns": columns, "rules": rules}
    customers = {"source": {"files": "c/{date}.csv", "snapshot": True}, "key": ["id"], "columns": {"id": TEXT}}
    shop.define(datasets={"orders": orders | {"block_above": "70%"}, "customers": customers | {"block_above": "40%"}})
    for day, ids in enumerate(["a\nb\nc", "a\nb", "z"], 1):
        shop.write(f"c/2026-03-0{day}.csv", f"id\n{ids}\n")
    days = [
        ["1,@,5,a,p", "1,@,5,a,p", "2,@,5,a,q", "2,@,6,a,q", "3,@,5,z,r", "4,@,x,a,s", "5,@,5,c,t", "6,@,5,b,u"],
        ["1,@,7,a,p", "7,@,5,a,t", "8,@,5,b,v", "9,@,5,b,w"],
        ["10,@,5,a,x"],
        ["11,@,5000,a,", "12,@,5,a,"],
        ["13,@,-1,a,", "14,@,-1,a,", "15,@,-1,a,", "16,@,1,a,"],
        ["17,@,1,y,", "18,@,1,y,", "19,@,1,y,"],
    ]
    for day, lines in enumerate(days, 1):
        shop.deliver(day, *lines, header="order_id,day,amount,customer,code")
    shop.deliver(7, "20,@")
    shop.write("inbox/2026-03-02 copy.csv", (shop.folder / "inbox/2026-03-02.csv").read_bytes())
    blocks = {(f["partition"][-2:], f["rule"]) for f in check(shop)["findings"] if f["action"] == "block"}
    assert blocks == {
        ("03", "block_above"),
        ("03", "volume"),
        ("04", "modest"),
        ("05", "block_above"),
        ("06", "block_above"),
        ("07", "columns_present"),
    }
    assert foretold(shop) == happened(shop)


@pytest.mark.parametrize("seed", SEEDS)
def test_with_any_history_it_foretells_the_next_run(shop, seed):
    walk = Walk(shop, seed, STEPS, TANGLED)
    forecasts, outcomes = [], []

    def run():
        forecasts.append(foretold(shop, history=True)[1])
        outcomes.append(happened(shop)[1])

    shop.run = run
    for _ in walk:
        assert forecasts == outcomes, str(walk)
    assert outcomes


def test_it_writes_nothing_and_imports_neither_dagster_nor_pandas(offline):
    offline.deliver(1, "1,@,5", "2,@,x")
    before = set(offline.folder.rglob("*"))
    command = [sys.executable, "-X", "importtime", "-m", "medallion_lab.cli", "check"]
    done = subprocess.run(command, cwd=offline.folder, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"duckdb", "dagster", "pandas", "great_expectations"} == {"duckdb"}
    assert "inbox/2026-03-01.csv:3" in done.stdout
    assert set(offline.folder.rglob("*")) == before


def test_an_empty_database_is_not_migrated(shop):
    shop.deliver(1, "1,@,5")
    assert check(shop, history=True)["history"] is False
    assert shop.value("select to_regnamespace('medallion')") is None


def test_a_named_file_is_judged_alone_wherever_it_lies(offline):
    offline.define(orders={"block_above": "10%"})
    offline.deliver(1, "1,@,x")
    offline.deliver(2, "2,@,5")
    offline.write("downloads/2026-03-01.csv", "order_id,day,amount\n1,2026-03-01,5\n")
    names = "inbox/2026-03-01.csv", "inbox/2026-03-02.csv", "downloads/2026-03-01.csv", "product.yaml"
    assert [check(offline, offline.folder / name)["exit_code"] for name in names] == [3, 0, 0, 3]


def test_a_file_that_no_source_takes_is_refused(offline):
    offline.write("inbox/orders.csv", "order_id\n")
    with pytest.raises(UsageError, match="No source takes"):
        check(offline, offline.folder / "inbox/orders.csv")


def test_a_rule_that_does_not_fit_the_columns_is_refused(offline):
    offline.define(orders={"rules": [{"name": "r", "check": "amuont > 0"}]})
    with pytest.raises(ProductError, match="did you mean 'amount'"):
        check(offline)


def test_it_says_what_it_could_not_judge(offline):
    source, rule = {"url": "${ERP_URL}", "sql": "select 1"}, {"name": "tallies", "query": "select 1", "min": 1}
    offline.define(orders={"source": source, "rules": [rule]})
    first, second, third = check(offline)["not_judged"]
    assert ("SQL database" in first, "tallies" in second, "revenue" in third) == (True, True, True)


def test_sensitive_values_are_not_shown(offline):
    offline.define(orders={"columns": COLUMNS | {"amount": COLUMNS["amount"] | {"sensitive": True}}})
    offline.deliver(1, "1,@,secret")
    shown = invoke(offline.folder, "check")[1] + str(check(offline))
    assert "amount_type" in shown
    assert "secret" not in shown


def test_a_changed_contract_shows_its_effect_on_fixed_history_and_leaves_it_as_it_was(shop):
    shop.deliver(1, "1,@,5", "2,@,-5", "3,@,oops", "4,@,500", "5,@,6")
    shop.deliver(2, "6,@,700", "7,@,800")
    shop.run()
    shop.fix("order_id = '3'", amount="900")
    shop.replay()
    for file in shop.folder.glob("inbox/*"):
        file.unlink()
    shop.define(orders={"block_above": "50%", "columns": COLUMNS | {"amount": {"type": "decimal(18,2)", "max": 100}}})
    before = set(shop.folder.rglob("*"))
    shop.sql(f"alter database {shop.url.rpartition('/')[2]} set default_transaction_read_only = on")
    report = check(shop, history=True)
    assert report["records_moved"] == [
        {"dataset": "orders", "fate": "newly quarantined", "records": 4, "rules": {"amount_max": 4}},
        {"dataset": "orders", "fate": "released", "records": 1, "rules": {"amount_min": 1}},
    ]
    assert [(move["partition"], move["status"]) for move in report["partitions_moved"]] == [("2026-03-02", "blocked")]
    assert (report["exit_code"], set(shop.folder.rglob("*"))) == (3, before)
