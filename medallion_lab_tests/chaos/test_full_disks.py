import pytest

from medallion_lab_tests.chaos import checks
from medallion_lab_tests.chaos.disks import cramped
from medallion_lab_tests.chaos.processes import Process

FAILURE = "select failure_class from medallion.runs where verb = 'run' order by started_at desc limit 1"

pytestmark = pytest.mark.xdist_group("chaos")


def finishes(world):
    world.expected.publish()
    assert Process(world, ["run"]).wait() == 0
    checks.check_all(world)


@pytest.mark.parametrize("mounting", [True, False])
def test_a_full_bronze_disk_stops_the_source_at_once_and_the_next_run_finishes(world, mounting):
    bronze = world.settings.home / "bronze" / "shop"
    bronze.mkdir(parents=True)
    world.new_day(orders=8000)
    with cramped(bronze, mounting=mounting) as options:
        process = Process(world, ["run"], **options)
        assert process.wait() == 1
    assert f"stopped after 1 attempt: cannot write to Bronze in {bronze}" in process.said
    assert (world.value(FAILURE), world.version) == ("capacity", None)
    assert len(list(bronze.iterdir())) == 1
    finishes(world)


def test_a_full_scratch_folder_is_named_blocks_nothing_and_the_next_run_finishes(world):
    world.new_day(orders=1000)
    with cramped(world.scratch, mounting=True) as options:
        process = Process(world, ["run"], **options)
        assert process.wait() == 1
    assert str(world.scratch) in process.said
    assert (world.value(FAILURE), world.accounts()) == ("capacity", {})
    finishes(world)
