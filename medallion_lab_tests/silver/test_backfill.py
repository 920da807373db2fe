import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from medallion_lab.ledger import open_ledger
from medallion_lab_tests.running import eventually

HERE = "select count(*) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid() and "


def test_the_intake_stays_within_its_backlog_and_resumes_by_itself(shop):
    shop.settings = replace(shop.settings, backlog=2)
    for day in range(1, 7):
        shop.deliver(day, f"A{day},@,1")
    assert (shop.run(), shop.total) == (0, 6)
    steps = [
        kind
        for (kind,) in shop.sql("select kind from medallion.journal where kind in ('bronze', 'silver') order by id")
    ]
    ahead = [steps[:n].count("bronze") - steps[:n].count("silver") for n in range(len(steps))]
    assert max(ahead) == 2


def test_a_load_waits_for_a_writer_s_slot(shop):
    shop.settings = replace(shop.settings, writers=1)
    shop.deliver(1, "A1,@,1")
    with ThreadPoolExecutor() as pool, open_ledger(shop.settings) as db:
        with db.slot("writer", 1, print):
            running = pool.submit(shop.run)
            eventually(lambda: db.value(HERE + "query like 'select pg_try%writer:0%'"))
            assert shop.accounts() == {}
        assert (running.result(), shop.total) == (0, 1)


def test_a_killed_backfill_shows_what_is_left_and_the_next_run_does_only_that(shop):
    # The rule stops at the ninth day for as long as the test holds a lock.
    ninth = "current_setting('medallion.partition') = '2026-03-09'"
    pause = f"select count(*) from (select pg_advisory_xact_lock(7) where {ninth}) p"
    shop.define(orders={"rules": [{"name": "pause", "query": pause, "min": 0}]})
    for day in range(1, 13):
        shop.deliver(day, f"A{day},@,1", f"B{day},@,{'x' if day == 3 else 1}")
    with open_ledger(shop.settings) as db:
        db.execute("select pg_advisory_lock(7)")
        command = [sys.executable, "-m", "medallion_lab.cli", "run"]
        with subprocess.Popen(command, cwd=shop.folder, env=shop.environment | {"MEDALLION_BACKLOG": "2"}) as run:
            eventually(
                lambda: (
                    db.value(HERE + "wait_event = 'advisory'")
                    and db.value("select count(*) = 10 from medallion.deliveries")
                )
            )
            run.kill()
    eventually(lambda: shop.value("select technical = 'crashed' from medallion.status"))
    shop.command("status --json")
    status = json.loads(shop.said)
    assert [status["datasets"][0][key] for key in ("partitions", "accepted", "quarantined")] == [8, 15, 1]
    assert [[row["partition"][-2:] for row in status[key]] for key in ("backlog", "unarchived")] == [
        ["09", "10"],
        ["11", "12"],
    ]
    assert (shop.run(), shop.total) == (0, 23)
    assert shop.sql("select count(*), count(distinct partition) from medallion.journal where kind = 'silver'") == [
        (12, 12)
    ]
