"""Each drill reads the ledger and fails by itself; these tests choose the order and look at what is left."""

from dataclasses import replace

import pytest

from medallion_lab.contract.load import load_product
from medallion_lab.errors import MedallionError
from medallion_lab.pipeline.run import Listener
from medallion_scenarios.catalog import find
from medallion_scenarios.readings import Readings


def edited(operator, old, new):
    file = operator.product.file
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    return replace(operator, product=load_product(file))


@pytest.fixture
def hasty(operator):
    """It waits less between attempts, and does not wait for Great Expectations to load."""
    operator = edited(operator, "      - {name: one_row_a_day", "#")
    operator = edited(operator, "      - {name: revenue_plausible", "#")
    return edited(operator, "files: inbox/erp/{date}.csv", "files: inbox/erp/{date}.csv\n        retry: {wait: 0s}")


def play(operator, number):
    """Give the served version and the open incidents."""
    version = find(number).play(operator, Listener(), orders=20_000)["version"]
    return version, set(Readings(operator.db).open_incidents())


def test_a_drill_that_blocks_uses_no_version_and_the_next_mends_it(hasty):
    assert play(hasty, "7") == (1, {"source_available", "usual_volume"})
    assert play(hasty, "8") == (2, {"block_above", "customer_id_required"})
    assert play(hasty, "9") == (3, {"amount_reconciles"})
    assert play(hasty, "7") == (5, {"source_available", "usual_volume"})


def test_held_orders_are_released_each_time_and_no_customer_is_lost(hasty):
    play(hasty, "1")  # Gives usual_volume a baseline.
    assert play(hasty, "10") == (3, set())
    assert play(hasty, "10") == (5, set())
    assert hasty.db.value("select count(*) from sales_silver.customers where customer_id like 'N%'") == 2


def test_a_drill_fails_when_its_rule_no_longer_blocks(hasty):
    lenient = edited(hasty, "unit_price, severity: critical", "unit_price, severity: warning")
    with pytest.raises(MedallionError, match="Scenario 09 did not end as it should"):
        play(lenient, "9")
