"""The Dagster instance of a home. Its storage is the ledger's database, in a schema of its own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from sqlalchemy import URL

from medallion_lab.settings import Settings
from medallion_lab.stack.services import CODE_PORT, LOCATION, Layout
from medallion_lab.warehouse.db import Db, Name

SCHEMA = "medallion_dagster"
URL_VARIABLE = "MEDALLION_DAGSTER_URL"
CONFIGURATION: dict[str, Any] = {
    # The tables are made once, under a lock, by `open_instance`.
    "storage": {"postgres": {"postgres_url": {"env": URL_VARIABLE}, "should_autocreate_tables": False}},
    "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
    # Runs take turns in the ledger, so Dagster's queue would add nothing but its delay.
    "run_coordinator": {"module": "dagster._core.run_coordinator", "class": "DefaultRunCoordinator"},
    "retention": {"sensor": {"purge_after_days": {"skipped": 1}}},
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
}
UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
DIED = "Its process died. What it had finished is kept, and a sensor does the rest."


def dagster_home(settings: Settings) -> Path:
    folder = settings.make_home() / "dagster"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def storage_url(db: Db) -> str:
    """SQLAlchemy needs the driver's name. Dagster's events need not wait for the disk: the ledger is the truth."""
    query = db.parameters()
    query["options"] = f"{query.get('options', '')} -c search_path={SCHEMA} -c synchronous_commit=off".strip()
    login = {"username": query.pop("user", None), "password": query.pop("password", None)}
    url = URL.create("postgresql+psycopg2", database=query.pop("dbname", None), query=query, **login)  # type: ignore[arg-type]
    return url.render_as_string(hide_password=False)


@contextmanager
def open_instance(db: Db, settings: Settings) -> Iterator[dg.DagsterInstance]:
    """An instance for jobs that run in this process."""
    os.environ[URL_VARIABLE] = storage_url(db)
    with db.lock("dagster"):
        # The schema's comment is written last, so a command that was killed halfway leaves none.
        ready = db.value("select obj_description(to_regnamespace({schema}), 'pg_namespace')", schema=SCHEMA)
        used = db.value("select to_regclass({runs}) is not null", runs=f"{SCHEMA}.runs") and db.value(
            "select exists (select from {runs})", runs=Name(SCHEMA, "runs")
        )
        if not ready and not used:
            db.execute("drop schema if exists {schema} cascade; create schema {schema}", schema=Name(SCHEMA))
        storage = {"postgres": {**CONFIGURATION["storage"]["postgres"], "should_autocreate_tables": not ready}}
        overrides = {**CONFIGURATION, "storage": storage}
        instance = dg.DagsterInstance.local_temp(str(dagster_home(settings)), overrides)
        if ready != dg.__version__:
            if ready:
                instance.upgrade()
            db.execute("comment on schema {schema} is {version}", schema=Name(SCHEMA), version=dg.__version__)
    with instance:
        # Otherwise each event opens a connection of its own.
        instance.optimize_for_webserver(statement_timeout=0, pool_recycle=3600, max_overflow=8)
        yield instance


def prepare(db: Db, settings: Settings, layout: Layout) -> dict[str, str]:
    """Make the tables and files that Dagster's own commands need, and give the environment to run them in."""
    server = {"host": layout.code_host, "port": layout.ports[CODE_PORT], "location_name": LOCATION}
    home = dagster_home(settings)
    with open_instance(db, settings), db.lock("dagster"):
        for file, content in (
            (home / "dagster.yaml", CONFIGURATION),
            (layout.workspace, {"load_from": [{"grpc_server": server}]}),
        ):
            draft = file.with_suffix(".tmp")
            draft.write_text(f"# Written anew at each start.\n{yaml.safe_dump(content)}")
            draft.replace(file)
    return {"DAGSTER_HOME": str(home), "DAGSTER_DISABLE_TELEMETRY": "1", URL_VARIABLE: storage_url(db)}


def fail_orphans(db: Db, settings: Settings, product: str) -> None:
    """Before a code server starts: the runs that the last one had launched died with it."""
    with open_instance(db, settings) as instance:
        for run in instance.get_runs(dg.RunsFilter(statuses=UNFINISHED)):
            if run.remote_job_origin and run.job_name.startswith(f"{product}_"):
                instance.report_run_failed(run, DIED)
