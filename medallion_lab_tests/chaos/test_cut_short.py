"""Kills at the moments that once did harm."""

import time

import pytest

from medallion_lab.pipeline.bronze import CLOCK_TICK
from medallion_lab_tests.chaos.processes import Process
from medallion_lab_tests.chaos.sensors import tick
from medallion_lab_tests.running import eventually

AT_THE_END = "update medallion.runs\nset status = 'success'"
CONNECTED = "select pid from pg_stat_activity where (datname, application_name) = (current_database(), 'medallion')"
OPEN = "select rule from medallion.incidents where closed_at is null"

pytestmark = pytest.mark.xdist_group("chaos")


def kill(shop, line, at):
    process = Process(shop, line.split(), at=at)
    assert process.arrives()
    assert process.kill()
    eventually(lambda: not shop.sql(CONNECTED))


@pytest.mark.parametrize("line", ["rollback", "withdraw orders 2026-03-01.csv"])
def test_a_killed_decision_that_is_repeated_counts_once_and_a_finished_one_twice(shop, line):
    for amount in (1, 2, 3):
        shop.deliver(1, f"A1,@,{amount}")
        shop.run()
    line += " --by tester --reason wrong"
    kill(shop, line, AT_THE_END)
    for total in (2, 1):
        assert Process(shop, line.split()).wait() == 0
        assert shop.total == total


def test_a_killed_undo_that_is_repeated_takes_back_one_fix(shop):
    shop.deliver(1, "A1,@,x", "A2,@,x", "A3,@,1")
    shop.run()
    shop.fix("order_id = 'A1'", amount="10")
    shop.fix("order_id = 'A2'", amount="100")
    line = "fix orders --undo --by tester --reason wrong"
    kill(shop, line, AT_THE_END)
    assert Process(shop, line.split()).wait() == 0
    assert shop.sql("select status from medallion_dagster.runs order by id") == [("FAILURE",), ("SUCCESS",)]
    assert (shop.replay(), shop.total) == (0, 11)


def test_a_kill_between_two_files_of_a_partition_lets_no_verb_publish_half_of_it(shop):
    shop.deliver(1, "A1,@,1")
    shop.run()
    for name in ("east", "west"):
        shop.write(f"inbox/2026-03-02-{name}.csv", f"order_id,day,amount\n{name},2026-03-02,10\n")
    kill(shop, "run", "received inbox/2026-03-02-west.csv")
    assert (shop.replay(), shop.total) == (0, 1)


def test_the_sensors_open_the_incident_that_a_killed_run_did_not(shop):
    shop.deliver(1, "A1,@", header="order_id,day")
    time.sleep(CLOCK_TICK + 0.1)  # Or the file itself would pass for new.
    kill(shop, "run", "insert into medallion.incidents")
    assert Process(shop, work=tick).wait() == 0
    assert len(shop.sql(OPEN)) == 1


def test_the_sensors_close_the_incident_that_a_killed_approval_did_not(shop):
    shop.define(revenue={"rules": [{"name": "small", "check": "revenue < 5"}]})
    shop.deliver(1, "A1,@,9")
    time.sleep(CLOCK_TICK + 0.1)
    assert shop.run() == 3
    kill(shop, "approve --by tester --reason right", AT_THE_END)
    assert (shop.version, shop.sql(OPEN)) == (1, [("small",)])
    assert Process(shop, work=tick).wait() == 0
    assert (shop.sql(OPEN), shop.value("select technical from medallion.status")) == ([], "success")
