import os
import random
import time

import pytest

from medallion_lab.settings import Settings
from medallion_lab.stack import postgres
from medallion_lab_tests.chaos import checks
from medallion_lab_tests.chaos.conftest import SEED
from medallion_lab_tests.chaos.processes import Process
from medallion_lab_tests.chaos.world import World

STARTS = int(os.environ.get("CHAOS_STARTS", "1"))
# Stages, each with a number of moments that come before it has committed anything.
STAGES = (("migrations", 20), ("Dagster's tables", 60), ("new contract", 50))

pytestmark = pytest.mark.xdist_group("chaos")


@pytest.mark.parametrize("seed", range(SEED, SEED + STARTS))
def test_a_first_start_that_is_killed_at_every_stage_needs_no_repair(tmp_path, seed):
    world = World(tmp_path, "", random.Random(seed))
    home = world.settings.home
    world.new_day()
    world.expected.publish()
    try:
        in_initdb = Process(world, ["run"], at="bin/initdb")
        assert in_initdb.arrives()
        in_initdb.go_on()
        time.sleep(world.random.uniform(0, 0.2))
        assert in_initdb.kill()
        for stage, moments in STAGES:
            process = Process(world, ["run"], at=(stage, world.random.randint(1, moments)))
            assert process.arrives()
            assert process.kill()
        assert Process(world, ["run"]).wait() == 0
        world.url = postgres.database_url(Settings(home))
        checks.check_all(world)
        assert not (home / "postgres" / "draft").exists()
    finally:
        postgres.stop(home)
