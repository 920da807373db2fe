"""An operator with Chromium and no shell."""

import re

from playwright.sync_api import expect

from medallion_lab_tests.running import eventually

PUBLISHED = "select day::text, orders from sales_published.daily_revenue"
AT_REST = """
    select not exists (select from medallion.deliveries where signature is null)
       and not exists (select from medallion_dagster.runs where status <> 'SUCCESS')"""
SENSORS_RUNS = """
    select r.version, t.value from medallion.releases r
    join medallion.journal j on j.kind = 'published' and (j.details ->> 'version')::int = r.version
    join medallion_dagster.run_tags t on (t.run_id, t.key) = (j.run_id, 'dagster/sensor_name') order by 1"""


def launch(page):
    page.get_by_role("button", name="Launch Run").click()
    page.wait_for_url("**/runs/*")
    ending = page.get_by_text(re.compile("^RUN_(SUCCESS|FAILURE)$"))
    expect(ending).to_be_visible()
    assert ending.inner_text() == "RUN_SUCCESS", page.locator("body").inner_text()


def fill_in(page, field, value):
    page.locator(".CodeMirror-line", has_text=f"{field}:").click()
    page.keyboard.press("End")
    page.keyboard.press("Backspace")
    page.keyboard.press("Backspace")
    page.keyboard.insert_text(value)


def test_quarantined_orders_are_found_fixed_replayed_and_published_from_the_ui(page, shop):
    page.goto("/guess/scenario_03a_postal_codes_left_to_fix/playground")
    launch(page)
    assert shop.sql(PUBLISHED) == [("2026-06-01", 99_153)]

    page.goto("/assets/sales/silver/orders?view=checks&checkDetail=postal_code_format")
    expect(page.get_by_text("2026-06-01: 847 records are quarantined")).to_be_visible()
    expect(page.get_by_text("logistics", exact=True)).to_be_visible()
    expect(page.get_by_text("20260601-0000001")).to_be_visible()

    partition = page.get_by_role("link", name="the partition 2026-06-01").get_attribute("href")
    # The intake sensor looks once more at files that were taken fresh, and its run would apply the fix.
    eventually(lambda: shop.value(AT_REST))
    page.get_by_role("link", name="sales_fix").click()
    fill_in(page, "set_sql", """{postal_code: "'0' || postal_code"}""")
    fill_in(page, "reason", "The export lost a zero")
    fill_in(page, "by", "ada")
    launch(page)

    page.goto(partition)
    expect(page.get_by_text("2026-06-01 (847 quarantined)")).to_be_visible()
    page.get_by_role("button", name="Materialize").first.click()
    page.get_by_role("button", name="Launch 1 run").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_hidden()

    eventually(lambda: shop.sql(PUBLISHED) == [("2026-06-01", 100_000)])
    assert shop.sql(SENSORS_RUNS) == [(1, "sales_certifier"), (2, "sales_certifier")]
    assert shop.sql("select verb, decided_by from medallion.decisions") == [("fix", "ada")]
    eventually(lambda: shop.value(AT_REST))
    page.goto("/assets/sales/published/daily_revenue?view=events")
    expect(page.get_by_text("Published version 2").first).to_be_visible()
