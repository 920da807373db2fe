"""The page, as Chromium shows it."""

import json
import shutil
from decimal import Decimal

import pytest
from playwright.sync_api import sync_playwright

from medallion_lab.defs import forms
from medallion_lab.errors import UsageError
from medallion_lab.ledger import open_ledger
from medallion_lab.observe.report import write_report
from medallion_lab.observe.report.charts import BOTTOM, TOP, Chart, Point
from medallion_lab_tests.shop import COLUMNS, SIGNED

MARKUP = "<img src=x id=planted>"
SECRET = "ada-lovelace-1815"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    with browser.new_context(java_script_enabled=False) as context:
        context.route("http*://**", lambda route: route.abort())
        yield context.new_page()


@pytest.fixture
def report(shop, page):
    def show(version=None, candidate=None):
        with open_ledger(shop.settings) as db:
            written = write_report(db, "shop", version, candidate, shop.folder / "out" / "the #1 report.html")
        page.goto(written["report"].as_uri())
        return written

    return show


def rows(page, section):
    return [" ".join(row.split()) for row in page.locator(f"#{section} tbody tr").all_inner_texts()]


def everything_written(shop):
    return "".join(file.read_text() for file in (shop.folder / "out").rglob("*.html"))


def test_a_rejected_candidate_is_the_default_and_says_why(rejected, report, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    written = report()
    assert asked == [written["report"].as_uri()]
    assert page.inner_text("h1") == "Candidate 2 was rejected and not published."
    assert all(words in page.inner_text(".verdict") for words in ("fell 75%", "kept version 1", "board"))
    assert rows(page, "changes") == ["revenue 1 2 Added day: 2026-03-02", "2026-03-02 – 25.00 new outside limits"]
    assert page.locator("#trends rect.bad title").all_text_contents() == ["2026-03-02: 25"]
    assert page.locator("#lineage .name").all_text_contents() == ["orders", "orders", "revenue", "board"]
    assert page.locator("#lineage g.bad .name").all_text_contents() == ["revenue"]
    assert [row.split()[-1] for row in rows(page, "accounts")] == ["2", "0", "0", "1", "0", "0", "0", "3"]


def test_every_rule_has_a_verdict(rejected, report, page):
    report(version=1)
    shown = [name.split()[0] for name in page.locator("#rules tbody th").all_inner_texts()]
    judged = "select distinct rule from medallion.dq_events where layer <> 'bronze'"
    assert sorted(shown) == sorted(rule for (rule,) in rejected.sql(judged))
    assert "The figures leave out 1 of 2 records (50%)" in page.inner_text(".verdict")


def test_the_page_fits_a_phone(rejected, report, page):
    page.set_viewport_size({"width": 375, "height": 800})
    report()
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_an_old_version_reads_as_it_did_whatever_happened_since(shop, report, page):
    def evidence():
        report(version=1)
        return page.inner_html("main").replace(page.inner_html("#today"), "")

    shop.deliver(1, "a,@,100", "b,@,-5")
    shop.run()
    before = evidence()
    shop.deliver(2, "c,@,-1", "d,@,-2", "e,@,1")
    shop.run()
    shop.fix("amount like '-%'", amount="5")
    shop.replay()
    shop.define(owner="others", gold={"days": {"sql": "select day from orders"}})
    shop.run()
    assert evidence() == before
    assert "Consumers see version 4" in page.inner_text("#today")


def test_an_approval_names_who_and_why(rejected, report, page):
    rejected.fix("order_id = 'b'", amount="5")
    rejected.replay()
    rejected.do(forms.Approve(by="Ada", reason="A public holiday"))
    report()
    assert page.inner_text("h1") == "Version 2 was published by approval."
    assert "Ada approved it: “A public holiday”" in page.inner_text(".verdict")
    assert "2026-03-01 100.00 105.00 +5% within limits" in rows(page, "changes")
    assert [row.split()[2:4] for row in rows(page, "decisions")] == [["Ada", "Approved"], ["tester", "Corrected"]]
    assert page.locator("#incidents .tag").all_inner_texts() == ["closed", "closed"]


def test_a_block_in_silver_and_its_waiver_are_shown(shop, report, page):
    shop.define(orders={"rules": [{"name": "small", "check": "amount < 50", "severity": "critical"}]})
    shop.deliver(1, "a,@,1")
    shop.deliver(2, "b,@,100", "c,@,2")
    shop.run()
    report()
    assert "orders 2026-03-02: 1 of 2 records (50%) fails" in page.inner_text(".verdict")
    assert rows(page, "rules")[1].startswith("blocked small")
    shop.do(forms.Waive(dataset="orders", partition="2026-03-02", rule="small", **SIGNED))
    report()
    assert "small (waived): Failed in 1 of 2 partitions, on 1 of 3 records" in page.inner_text(".verdict")
    assert "A decision waived orders.small." in page.inner_text(".verdict")


def test_markup_stays_text_in_the_report_and_in_its_data_docs(shop, report, page):
    known = {"name": MARKUP, "expect": "expect_column_values_to_be_in_set", "severity": "warning"}
    known["with"] = {"column": MARKUP, "value_set": [f"{MARKUP}!"]}
    table = {"sql": f'select order_id as "{MARKUP}" from orders', "slice": MARKUP, "rules": [known]}
    shop.define(owner=MARKUP, revenue=table, exposures={MARKUP: {"reads": ["revenue"]}})
    shop.deliver(1, f"{MARKUP},@,1", f"b,@,{MARKUP}", "c,@,-1")
    shop.run()
    shop.do(forms.Discard(dataset="orders", where=f"amount = '-1' or day = '{MARKUP}'", by=MARKUP, reason=MARKUP))
    shop.deliver(2, "d,@,1")
    shop.run()
    report()
    assert f"amount = {MARKUP}" in page.inner_text("#rules")
    assert page.inner_text("#decisions").count(MARKUP) == 3
    page.click("text=Data Docs")
    assert f"{MARKUP}!" in page.inner_text("body")
    assert "2 unexpected values found" in page.inner_text("body")
    assert MARKUP not in everything_written(shop)


def test_a_datasets_expectations_have_data_docs_for_their_partition(shop, report, page):
    expectations = {
        "expect_column_values_to_be_between": {"column": "amount", "max_value": 10},
        "expect_column_stdev_to_be_between": {"column": "amount", "min_value": 0},
        "expect_column_max_to_be_between": {"column": "day", "min_value": "2026-01-01"},
        "expect_column_distinct_values_to_be_in_set": {"column": "day", "value_set": ["2026-03-01"]},
        "expect_compound_columns_to_be_unique": {"column_list": ["day", "amount"]},
    }
    rules = [{"name": name, "expect": name, "with": own, "severity": "info"} for name, own in expectations.items()]
    shop.define(orders={"rules": rules})
    shop.deliver(1, "a,@,77", "b,@,77")
    shop.run()
    report()
    page.click("text=Data Docs 2026-03-01")
    assert "Data asset: orders 2026-03-01" in page.inner_text("body")
    assert [page.locator(f"td .{mark}").count() for mark in ("fa-check-circle", "fa-times")] == [3, 2]


def define_contacts(shop, *, sensitive):
    email = {"type": "text", "pattern": "[a-z]+", "sensitive": sensitive}
    shop.define(
        orders={"columns": COLUMNS | {"email": email, "backup": {"type": "text", "sensitive": sensitive}}},
        revenue={
            "sql": "select backup, sum(amount) as revenue from orders group by 1",
            "slice": "backup",
            "rules": [
                {"name": "stable", "change": "sum(revenue)", "max_drop": "30%"},
                {"name": "each", "expect": "expect_column_values_to_be_null", "with": {"column": "backup"}},
                {
                    "name": "all",
                    "expect": "expect_column_distinct_values_to_equal_set",
                    "with": {"column": "backup", "value_set": ["x"]},
                },
            ],
        },
    )


@pytest.mark.parametrize("from_the_start", [True, False])
def test_no_sensitive_value_is_written_even_if_it_became_so_later(shop, report, from_the_start):
    define_contacts(shop, sensitive=from_the_start)
    lines = f"a,@,1,ok,{SECRET}", f"b,@,1,{SECRET},", f"c,@,1,{SECRET}2,"
    shop.deliver(1, *lines, header="order_id,day,amount,email,backup")
    shop.do(forms.RunForm())
    shop.fix(f"email = '{SECRET}2'", email=f"{SECRET}3")
    shop.replay()
    candidate = report()["candidate"]
    assert (SECRET in everything_written(shop)) != from_the_start
    define_contacts(shop, sensitive=True)
    shop.run()
    report(candidate=candidate)
    assert SECRET not in everything_written(shop)
    report()
    assert SECRET not in everything_written(shop)


def test_the_command_writes_beside_the_product_and_refuses_what_is_not_there(rejected):
    assert rejected.command("report --version 1 --json") == 0
    assert json.loads(rejected.said)["report"] == str(rejected.folder / "shop-version-1.html")
    assert rejected.command("report --version 2") == 2
    assert "shop has no version 2" in rejected.said
    assert rejected.command("report --output product.yaml/report.html") == 2
    assert "Cannot write" in rejected.said


def test_there_is_no_report_before_the_first_candidate(report):
    with pytest.raises(UsageError, match="no release or candidate"):
        report()


@pytest.mark.parametrize("values", [(0, 0), (None, 1), (-5, 3), ("-0.002", "-0.001"), ("1e30", 7)], ids=str)
def test_bars_stay_inside_a_chart_whose_axis_has_zero(values):
    chart = Chart("", [Point("", value and Decimal(value)) for value in values], {})
    assert 0 in chart.ticks
    assert all(TOP <= bar.y <= bar.y + bar.height <= BOTTOM for bar in chart.bars)
