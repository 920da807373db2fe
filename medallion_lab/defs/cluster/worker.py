"""The worker's side: run a step from this machine's copy of the product, in this machine's home."""

import os
import socket
import warnings
from collections import deque
from collections.abc import Mapping
from pathlib import Path

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.events import EngineEventData
from dagster._core.execution.api import create_execution_plan, execute_plan_iterator
from dagster._core.execution.retries import RetryMode
from dagster_celery.core_execution_loop import DELEGATE_MARKER
from dagster_celery.executor import CeleryExecutor
from dagster_celery.make_app import make_app

from medallion_lab.contract.load import load_product
from medallion_lab.contract.model import Product
from medallion_lab.defs import build_definitions
from medallion_lab.defs.cluster.protocol import REFUSAL, TASK, WORKER, celery_options, reaching_broker, step_lock, terms
from medallion_lab.defs.instance import open_instance
from medallion_lab.defs.step import CALLER, Caller
from medallion_lab.errors import MedallionError
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.run import Listener
from medallion_lab.pipeline.session import explained
from medallion_lab.settings import Settings

SLOTS = 2
"""An intake that waits for its turn must not keep out the certification that it waits for."""


def serve(product: Product, settings: Settings) -> int:
    """Until it is stopped. Gives the exit code."""
    with open_ledger(settings):
        pass
    name = f"{os.getpid()}@{socket.gethostname()}"
    app = make_app(CeleryExecutor.for_cli(**celery_options(product.name)).app_args())  # type: ignore[no-untyped-call]

    def step(run_id: str, expected: Mapping[str, str]) -> None:
        _take(name, product, settings, run_id, expected)

    app.task(name=TASK)(step)
    with reaching_broker(), app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=1)
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    worker = app.Worker(
        hostname=name, queues=[app.conf.task_default_queue], concurrency=SLOTS, loglevel="INFO", quiet=True, **alone
    )
    worker.start()
    return int(worker.exitcode or 0)


def _take(worker: str, served: Product, settings: Settings, run_id: str, expected: Mapping[str, str]) -> None:
    with (
        warnings.catch_warnings(action="ignore"),
        open_ledger(settings) as db,
        db.lock(step_lock(run_id)),
        open_instance(db, settings) as instance,
    ):
        run = instance.get_run_by_id(run_id)
        # A call may come late, after its run has given up, or twice.
        begun = {dg.DagsterEventType.STEP_START, dg.DagsterEventType.STEP_FAILURE}
        if not run or run.status != dg.DagsterRunStatus.STARTED or instance.all_logs(run_id, begun):
            return
        taken = EngineEventData({WORKER: worker}, marker_end=DELEGATE_MARKER)
        instance.report_engine_event(f"The worker {worker} has the step.", run, taken)
        try:
            _execute(instance, run, _matching(served.file, settings, expected), settings)
        except Exception as error:
            failure = explained(error, served)
            refusal = f"The worker {worker} did not run this step. {failure}"
            instance.report_engine_event(refusal, run, EngineEventData({REFUSAL: refusal}))


def _matching(file: Path, settings: Settings, expected: Mapping[str, str]) -> Product:
    product = load_product(file)
    for what, own in terms(product, settings).items():
        if own != expected.get(what):
            raise MedallionError(
                f"Its {what} differs from the launcher's: {own}, not {expected.get(what)}. It changed nothing."
            )
    return product


def _execute(instance: dg.DagsterInstance, run: dg.DagsterRun, product: Product, settings: Settings) -> None:
    whole = build_definitions(product.file).resolve_job_def(run.job_name)
    job = whole.get_subset(asset_selection=run.asset_selection, asset_check_selection=run.asset_check_selection)
    plan = create_execution_plan(job, run.run_config)
    # So the step uses the product that was compared, even if the file changes now.
    token = CALLER.set(Caller(product, settings, Listener()))
    try:
        deque(execute_plan_iterator(plan, InMemoryJob(job), run, instance, RetryMode.DISABLED, run.run_config), 0)
    finally:
        CALLER.reset(token)
