from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from medallion_lab.contract.load import load_product
from medallion_lab.defs import forms
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.demand import reasons_to_run
from medallion_lab_tests.shop import COLUMNS, SIGNED


def at(day, hour):
    return time_machine.travel(datetime(2026, 3, day, hour, tzinfo=UTC))


def reasons(shop):
    with open_ledger(shop.settings) as db:
        return reasons_to_run(db, load_product(shop.folder))


def incidents(shop):
    return shop.sql("select rule from medallion.incidents where closed_at is null")


@pytest.fixture
def two(shop):
    """The web shop delivers from Monday to Saturday; 1 March 2026 is a Sunday."""
    sources = {"erp": {"files": "inbox/{date}.csv"}, "web": {"files": "web/{date}.csv", "due": "0 3 * * 1-6"}}
    sources["web"]["start"] = "2026-03-01"
    shop.define(datasets={"orders": {"sources": sources, "key": ["order_id"], "columns": COLUMNS}})
    return shop


def test_a_partition_waits_only_for_sources_that_are_due_on_its_day(two):
    two.deliver(1, "A1,@,1")
    with at(1, 12):
        assert (two.run(), two.total, incidents(two)) == (0, 1, [])


def test_waiting_becomes_an_incident_when_the_source_is_late(two):
    two.deliver(2, "A1,@,1")
    with at(2, 2):
        assert (two.run(), incidents(two), reasons(two)) == (3, [], [])
        assert "orders 2026-03-02 is waiting: nothing has come from web" in two.said
    with at(2, 4):
        assert reasons(two) == ["the source web of orders is late: 2026-03-02 was due at 2026-03-02 03:00 UTC"]
        assert (two.run(), incidents(two), reasons(two)) == (3, [("source_on_time",)], [])


def test_a_waiver_goes_on_without_a_source_and_its_file_still_counts_when_it_comes(two):
    two.deliver(2, "A1,@,1")
    two.run()
    assert two.do(forms.Waive(dataset="orders", partition="2026-03-02", rule="sources_complete", **SIGNED)) == 0
    two.write("web/2026-03-02.csv", "order_id,day,amount\nW1,2026-03-02,10\n")
    assert (two.run(), two.total) == (0, 11)


def test_a_scheduled_source_is_pulled_once_for_each_tick(shop):
    shop.define(orders={"source": {"files": "inbox/{date}.csv", "schedule": "15 2 1 1 *"}})
    shop.deliver(1, "A1,@,1")
    assert reasons(shop) == ["it is time to pull the source of orders"]
    shop.run()
    shop.deliver(2, "A2,@,1")
    assert reasons(shop) == []
    with time_machine.travel(datetime.now(UTC) + timedelta(days=367)):
        assert reasons(shop) == ["it is time to pull the source of orders"]
