"""Workers that each have a folder of their own, and what Dagster recorded of them."""

import os
import shutil
import signal
import subprocess
import sys
import zlib
from contextlib import contextmanager, suppress

from medallion_lab_tests.running import eventually

PASSWORD = "broker-password"


@contextmanager
def worker(shop, folder):
    """With a copy of the product file, and nothing else of the shop's."""
    shutil.copy(shop.folder / "product.yaml", folder)
    environment = shop.environment | {"MEDALLION_HOME": str(folder / "home")}
    command = [sys.executable, "-m", "medallion_lab.cli", "service", "worker"]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log, process_group=0) as process,
    ):
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def await_ready(folder):
    eventually(lambda: " ready." in (folder / "log").read_text())


def takers(shop):
    """The process id of each worker that took a step, in order."""
    found = r"substring(event from 'The worker (\d+)@\S+ has the step')::int"
    return [pid for (pid,) in shop.sql(f"select {found} from medallion_dagster.event_logs order by id") if pid]


def runs(shop):
    return shop.sql("select pipeline_name, status from medallion_dagster.runs order by id")


def stored_by_dagster(shop):
    tables = shop.sql("select tablename from pg_tables where schemaname = 'medallion_dagster'")
    rows = [row for (table,) in tables for row in shop.sql(f"select * from medallion_dagster.{table}")]
    return "\n".join(
        zlib.decompress(cell).decode() if isinstance(cell, memoryview) else str(cell) for row in rows for cell in row
    )
