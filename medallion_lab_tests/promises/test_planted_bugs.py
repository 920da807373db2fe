"""The model test can fail. For every bug: PLANTED_BUGS=all pytest medallion_lab_tests/promises/test_planted_bugs.py"""

import os
import subprocess
import sys

import pytest

from medallion_lab_tests.promises.planted import BUGS
from medallion_lab_tests.promises.walk import USUAL_SEEDS

QUICK = ("a_tie_has_a_winner", "a_withdrawal_leaves_its_rows")
CHOSEN = BUGS if os.environ.get("PLANTED_BUGS") == "all" else QUICK
# Python looks for the product in the current folder first, where the copy is.
WALK = """
import pathlib, sys
from medallion_lab_tests.promises.walk import Walk
from medallion_lab_tests.shop import Shop
folder, url, seed, steps = sys.argv[1:]
Walk(Shop(pathlib.Path(folder), url), int(seed), int(steps)).follow_the_model()
"""


@pytest.mark.parametrize("name", BUGS)
def test_each_bug_still_has_its_place_in_the_source(name):
    assert BUGS[name].wrong in BUGS[name].planted()
    assert BUGS[name].seed in USUAL_SEEDS


@pytest.mark.parametrize("name", CHOSEN)
def test_the_usual_seeds_catch_a_planted_bug(name, tmp_path, database_url, pytestconfig):
    BUGS[name].plant(tmp_path)
    arguments = tmp_path / "shop", database_url, BUGS[name].seed, USUAL_SEEDS[BUGS[name].seed]
    walk = subprocess.run(
        [sys.executable, "-c", WALK, *map(str, arguments)],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(pytestconfig.rootpath)},
        capture_output=True,
        text=True,
        check=False,
        timeout=600,
    )
    assert f"DisagreementError: Seed {BUGS[name].seed}:" in walk.stderr, walk.stderr or "The bug went unnoticed."
