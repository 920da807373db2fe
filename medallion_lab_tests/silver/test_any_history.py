"""For more seeds: SILVER_SEEDS=100 pytest medallion_lab_tests/silver/test_any_history.py"""

import os

import pytest

from medallion_lab_tests.silver.helpers import discrepancies, picture, reprocess
from medallion_lab_tests.silver.walk import Walk

SEEDS = range(int(os.environ.get("SILVER_SEEDS", "2")))
STEPS = 30
UNIQUE = {"name": "once", "column": "n", "unique": True}
TANGLED = {
    "customers": [UNIQUE],
    "orders": [UNIQUE, {"name": "chained", "column": "version", "references": "orders.n"}],
    "lines": [UNIQUE],
}


@pytest.mark.parametrize("seed", SEEDS)
def test_after_every_step_silver_is_what_its_history_says(shop, seed):
    walk = Walk(shop, seed)
    for _ in range(STEPS):
        walk.step()
        assert (walk.outcome(), discrepancies(shop)) == (walk.model.outcome(), []), "\n".join(walk.log)
    before = picture(shop)
    reprocess(shop)
    assert picture(shop) == before


@pytest.mark.parametrize("seed", sorted({9, *SEEDS[2:]}))
def test_rules_between_rows_end_where_a_rebuild_would(shop, seed):
    walk = Walk(shop, seed, TANGLED)
    for _ in range(3):
        for _ in range(7):
            walk.step()
        before = picture(shop)
        reprocess(shop)
        assert (picture(shop), discrepancies(shop)) == (before, []), "\n".join(walk.log)
