"""The checks can fail."""

from contextlib import closing

import psycopg2
import pytest

from medallion_lab_tests.chaos import checks
from medallion_lab_tests.chaos.processes import Process
from medallion_lab_tests.chaos.readers import CONSUMER, Readers
from medallion_lab_tests.running import eventually

# Each does harm that is looked for before that of those above it.
HARM = {
    "Dagster run is unfinished": "update medallion_dagster.runs set status = 'STARTED'",
    "still marked as running": "update medallion.runs set status = 'running'",
    "Bronze lacks a file": "update medallion.deliveries set sha256 = 'other'",
    "the accounts differ": "update medallion.tallies set records = records + 1",
    "Silver differs": "delete from shop_store.silver_2 where _line = 2; delete from shop_store.silver_1",
    "Gold differs": "delete from medallion.manifests where shape_id = 1",
    "version is lost or doubled": "update medallion.candidates set version = 2",
}

pytestmark = pytest.mark.xdist_group("chaos")


def test_harm_that_is_done_on_purpose_is_found(world, server):
    world.new_day()
    world.expected.publish()
    assert Process(world, ["run"]).wait() == 0
    world.sql(CONSUMER)
    checks.check_all(world)
    with Readers(world, server).reading() as readers:
        with closing(psycopg2.connect(world.url)) as connection:
            connection.cursor().execute("lock table medallion.pointers")
            eventually(lambda: "had to wait" in str(readers.complaints))
        for complaint, statement in HARM.items():
            world.sql(statement)
            with pytest.raises(AssertionError, match=complaint):
                checks.check_all(world)
        eventually(lambda: "no certified version" in str(readers.complaints))
