"""`make chaos` raises the counts."""

import itertools
import os

import pytest

from medallion_lab_tests.chaos.processes import Process
from medallion_lab_tests.chaos.server import SHUTDOWNS

KILLS = int(os.environ.get("CHAOS_KILLS", "8"))
RESTARTS = int(os.environ.get("CHAOS_RESTARTS", "2"))

pytestmark = pytest.mark.xdist_group("chaos")


def test_whenever_a_command_is_killed_repeating_it_gives_what_one_calm_command_would(campaign):
    campaign.play(Process.kill, KILLS, per_story=min(KILLS, 50))
    print(f"Kills: {campaign.report()}")


def test_a_command_that_loses_postgresql_says_so_and_repeating_it_finishes(campaign, server):
    modes = itertools.cycle(SHUTDOWNS)

    def restart(process):
        server.stop(next(modes))
        process.go_on()
        server.start()
        code = process.wait()
        assert code != 1 or "PostgreSQL" in process.said, process.said
        assert "sqlalche" not in process.said
        assert "MEDALLION_DEBUG" not in process.said
        return code == 1

    campaign.play(restart, RESTARTS, per_story=20)
    print(f"Restarts: {campaign.report()}")
