import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from medallion_lab_tests.chaos import checks
from medallion_lab_tests.chaos.processes import Process
from medallion_lab_tests.chaos.sensors import tick

RACES = int(os.environ.get("CHAOS_RACES", "1"))
SIGNED = ["--by", "tester", "--reason"]

pytestmark = pytest.mark.xdist_group("chaos")


def race(world, *lines, sensors=0):
    """All wait at the start. A sensor has asked for its run by then, or it would just give way to a command."""
    racers = [Process(world, work=tick, at="INSERT INTO runs") for _ in range(sensors)]
    racers += [Process(world, line, at=("migrations", 1)) for line in lines]
    for process in racers:
        assert process.arrives()
    for process in world.random.sample(racers, len(racers)):
        process.go_on()
    with ThreadPoolExecutor(len(racers)) as pool:  # One that nobody listens to soon stands still.
        return sorted(pool.map(Process.wait, racers))


def test_operators_and_sensors_who_race_for_one_file_publish_it_once(campaign):
    world = campaign.world
    with campaign.readers.reading():
        for _ in range(RACES):
            world.new_day()
            world.expected.publish()
            rival = world.random.choice([["replay"], ["reprocess", "customers"]])
            assert race(world, ["run"], rival, sensors=2) == [0] * 4
            checks.check_all(world)
    assert not campaign.readers.complaints


def test_of_operators_who_race_to_approve_one_does(campaign):
    world = campaign.world
    with campaign.readers.reading():
        for _ in range(RACES):
            world.new_day()
            world.new_day(scale=100)
            assert Process(world, ["run"]).wait() == 3
            world.expected.publish()
            world.expected.decisions.append("approve")
            assert race(world, ["approve", *SIGNED, "mine"], ["approve", *SIGNED, "no, mine"]) == [0, 2]
            checks.check_all(world)
    assert not campaign.readers.complaints
