import re
from pathlib import Path

import pytest

from medallion_lab.contract.load import load_product
from medallion_lab.defs import forms
from medallion_lab.observe.metrics import HELP
from medallion_lab.pipeline.run import Listener
from medallion_lab.pipeline.session import open_run
from medallion_lab_tests.metrics.reading import Metrics
from medallion_lab_tests.shop import COLUMNS, SIGNED

HOUR, DAY = 3600, 86400
STABLE = {"slice": "day", "rules": [{"name": "stable", "change": "sum(revenue)", "max_drop": "30%"}]}


def age(shop, days):
    """Move all that has happened into the past."""
    back = f"- interval '{days} days'"
    shop.sql(f"update medallion.deliveries set source_time = source_time {back}, ingested_at = ingested_at {back}")
    shop.sql(f"update medallion.candidates set built_at = built_at {back}")


def crash(shop):
    """A run whose connection is gone."""
    shop.sql("""insert into medallion.runs (id, product, verb, parameters, contract, code_version, backend)
                values ('killed', 'shop', 'run', '{}', '', '', 0)""")


def test_the_figures_are_those_of_the_ledger(shop):
    shop.deliver(1, *(f"A{n},@,5" for n in range(8)))
    shop.deliver(2, "B1,@,5", "B2,@,5", "B3,@,5", "B4,@,-5")
    shop.run()
    metrics = Metrics(shop)
    assert metrics.value("dq_pass_ratio", product="shop", rule="amount_min") == 0.75
    assert metrics.value("failed_records", rule="amount_min") == 1
    assert metrics.value("quarantine_ratio") == 0.25
    assert metrics.value("volume_deviation_ratio") == -0.5
    assert metrics.value("records", state="accepted") == 11
    assert [sample.value for sample in metrics.all("backlog")] == [0, 0, 1, 0]
    assert metrics.value("served_version") == 1
    assert [*map(metrics.current, ("technical", "quality", "publication"))] == ["success", "error", "published"]

    shop.sql("update medallion.incidents set opened_at = opened_at - interval '1 day'")
    shop.sql("update medallion.sources set retries = 2")
    shop.fix("amount = '-5'", amount="5")
    shop.replay()
    metrics = Metrics(shop)
    assert metrics.value("time_to_recovery_seconds", rule="amount_min") // DAY == 1
    assert metrics.value("retries_total") == 2
    assert metrics.all("incident_open") == []


def test_more_history_makes_no_more_series(shop):
    def series_after(*days):
        for day in days:
            shop.deliver(day, f"A{day},@,5")
            shop.run()
        return Metrics(shop).series

    assert series_after(1, 2) == series_after(3, 4)


def test_freshness_is_of_what_is_published_and_not_of_what_was_built(shop):
    def delay():
        return Metrics(shop).value("freshness_delay_seconds") // DAY

    shop.define(revenue=STABLE)
    shop.deliver(1, "A,@,100")
    shop.run()
    age(shop, 3)
    shop.deliver(2, "B,@,1")
    assert (shop.run(), delay()) == (3, 3)
    shop.do(forms.Approve(**SIGNED))
    assert delay() == 0
    shop.do(forms.Rollback(**SIGNED))
    assert delay() == 3


def test_a_delivery_that_leaves_gold_as_it_is_keeps_the_product_fresh(shop):
    shop.deliver(1, "A,@,100")
    shop.run()
    age(shop, 3)
    shop.deliver(1, "A,@,60", "B,@,40")
    shop.run()
    assert (shop.version, Metrics(shop).value("freshness_delay_seconds") // DAY) == (1, 0)


def test_a_weekly_source_is_not_stale_after_a_day(shop):
    shop.deliver(1, "A,@,5")
    shop.run()
    assert Metrics(shop).value("freshness_limit_seconds") == 26 * HOUR
    age(shop, 7)
    shop.deliver(8, "B,@,5")
    shop.run()
    assert Metrics(shop).value("freshness_limit_seconds") // DAY == 7
    assert Metrics(shop, stale_after=HOUR).value("freshness_limit_seconds") == HOUR


def test_a_crashed_run_is_the_incident_that_a_failed_one_is(shop):
    shop.deliver(1, "A,@,5")
    shop.run()
    crash(shop)
    metrics = Metrics(shop)
    assert (metrics.current("technical"), metrics.value("runs_total", status="crashed")) == ("crashed", 1)
    assert metrics.value("incident_info", kind="run", gold="revenue", run_url="http://ui/runs/killed") == 1
    with open_run(load_product(shop.folder), shop.settings, "next", "notify", {}, Listener()):
        """A run that moves no data puts the crash on record, and does not mend it."""
    assert shop.value("select count(*) from medallion.incidents") == 1
    assert Metrics(shop).all("incident_open") == metrics.all("incident_open")
    shop.run()
    assert Metrics(shop).all("incident_open") == []


def test_a_sensitive_value_is_in_no_label_and_odd_text_stays_text(shop):
    owner = 'a "b"\\\n{{ c }}'
    rules = [{"name": "highest", "metric": "max(amount)", "max": 5, "severity": "warning", "owner": owner}]
    shop.define(orders={"columns": COLUMNS | {"amount": COLUMNS["amount"] | {"sensitive": True}}, "rules": rules})
    shop.deliver(1, "A,@,731.25", "B,@,secret")
    shop.run()
    metrics = Metrics(shop)
    assert len(metrics.all("incident_info")) == 2
    assert metrics.value("incident_info", rule="highest", owner=owner) == 1
    assert not [s for s in metrics.samples if re.search(r"731\.25|secret", str(s.labels))]


@pytest.mark.parametrize("name", HELP)
def test_every_metric_is_in_the_reference(name):
    assert f"`medallion_{name}`" in (Path(__file__).parents[2] / "docs" / "metrics.md").read_text()
