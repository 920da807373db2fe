"""For more seeds: MODEL_SEEDS=100 pytest medallion_lab_tests/promises/test_any_history.py"""

import ast
import os
from pathlib import Path

import pytest

from medallion_lab_tests.promises.script import script
from medallion_lab_tests.promises.walk import STEPS, TANGLED, USUAL_SEEDS, Walk
from medallion_lab_tests.shop import STATES
from medallion_lab_tests.silver.helpers import discrepancies, picture, reprocess
from medallion_lab_tests.upkeep.helpers import verify

MORE_SEEDS = range(int(os.environ.get("MODEL_SEEDS", "0")))
EVERYTHING = {
    *("run", "take", "edit", "replay", "reprocess", "fix", "discard", "undo", "withdraw"),
    *("waive", "approve", "rollback", "resume", "prune"),
    *("a new file", "a redelivery", "a copy", "the same file"),
    *(*STATES, "a tie", "a repeated value", "over the limit"),
    *(f"blocked by {rule}" for rule in ("allowed", "steady", "block_above", "columns_present")),
    *(f"blocked by {rule}" for rule in ("delivery_not_empty", "file_not_resent")),
    *(f"{name} keep their last rows" for name in ("customers", "orders", "lines")),
    *("published", "unchanged", "waiting", "served again", "rejected by a rule", "rejected by Silver"),
    *("approved over a rule", "approved over a block", "rolled back by one", "rolled back to a number"),
    *(f"refused an approval {why}" for why in ("of nothing", "of outdated data", "under a pin")),
    *(
        "refused a waiver of a missing column",
        "refused a rollback to nothing",
        "refused a rollback to a pruned version",
    ),
    *("exit 0", "exit 2", "exit 3"),
}


@pytest.mark.parametrize("seed", sorted({*USUAL_SEEDS, *MORE_SEEDS}))
def test_after_every_step_silver_and_the_published_data_are_what_the_history_says(shop, seed):
    walk = Walk(shop, seed, USUAL_SEEDS.get(seed, STEPS))
    walk.follow_the_model()
    assert verify(shop).differences == [], str(walk)
    built_in_part = shop.sql("""
        select distinct t.key from medallion.candidates, jsonb_each(tables) t
        where (t.value ->> 'rebuilt_slices')::int > 0 order by 1""")
    assert built_in_part == [("baskets",), ("daily",)] or USUAL_SEEDS.get(seed) != STEPS


def test_the_usual_seeds_take_every_kind_of_step_to_every_kind_of_outcome():
    models = [script(seed, steps)[-1].model for seed, steps in USUAL_SEEDS.items()]
    assert {event for model in models for event in model.events} == EVERYTHING
    assert {model.datasets["customers"].dated for model in models} == {False, True}


def test_the_model_imports_nothing_of_the_product():
    nodes = [n for file in Path(__file__).parent.glob("model/*.py") for n in ast.walk(ast.parse(file.read_text()))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    assert {m for m in modules if not m.startswith("medallion_lab_tests.promises.model.")} == {
        "collections",
        "dataclasses",
    }


@pytest.mark.parametrize("seed", sorted({9, *MORE_SEEDS}))
def test_rules_between_rows_end_where_a_rebuild_would(shop, seed):
    walk = Walk(shop, seed, 18, TANGLED)
    for number, _ in enumerate(walk, 1):
        if number % 6 == 0:
            shop.replay()
            before = picture(shop)
            reprocess(shop)
            assert (picture(shop), discrepancies(shop)) == (before, []), str(walk)
