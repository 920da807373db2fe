"""The sensors. Each asks the ledger what is left to do, so whatever crashed is picked up again."""

import json
import os
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

import dagster as dg
from dagster._grpc.client import DagsterGrpcClient

from medallion_lab.contract.load import load_product
from medallion_lab.contract.model import Product, fingerprint
from medallion_lab.defs.crashes import fail_crashed
from medallion_lab.defs.instance import UNFINISHED
from medallion_lab.defs.keys import CERTIFIER, INTAKE, STEP, job_name, notifier
from medallion_lab.errors import MedallionError
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.demand import QUIET_FOR, reasons_to_run
from medallion_lab.settings import Settings
from medallion_lab.stack.ports import LOOPBACK
from medallion_lab.stack.services import RELOAD_VARIABLE
from medallion_lab.warehouse import journal, releases, subscriptions
from medallion_lab.warehouse.db import Db
from medallion_lab.wording import listed

TICK = 3  # The daemon looks every 5 s, and at 5 would often find itself a moment too early.
FIRST_PAUSE, LONGEST_PAUSE = 15, 900
LONGEST_START = 90
LONGEST_RELOAD = 50
RELOADING = threading.Lock()
"""Held for good once this process has asked to be replaced."""


def intake_sensor(product: Product, job: dg.JobDefinition) -> dg.SensorDefinition:
    config = {"ops": {job_name(product, "tables"): {"config": {"quiet_for": QUIET_FOR}}}}
    words = "Starts a run for new deliveries, a changed product file, or a run that did not finish."
    return _sensor(product, INTAKE, words, job, reasons_to_run, config)


def certification_sensor(product: Product, job: dg.JobDefinition) -> dg.SensorDefinition:
    return _sensor(product, CERTIFIER, "Launches the certification of each candidate.", job, _uncertified, {})


def subscriber_sensor(product: Product, name: str, job: dg.JobDefinition) -> dg.SensorDefinition:
    """Each has a sensor, and so runs, of its own."""

    def owed(db: Db, current: Product) -> list[str]:
        state = subscriptions.behind(db, current.name).get(name)
        return [f"{name} awaits move {state.next_move} (try {state.failures + 1})"] if state and state.is_due else []

    config = {"ops": {STEP: {"config": {"subscriber": name}}}}
    return _sensor(product, notifier(name), f"Gives {name} each release.", job, owed, config, waits=False)


def _uncertified(db: Db, product: Product) -> list[str]:
    candidate = releases.latest_candidate(db, product.name)
    return [f"candidate {candidate.id} awaits certification"] if candidate and candidate.status == "candidate" else []


def _sensor(
    defined: Product,
    name: str,
    description: str,
    job: dg.JobDefinition,
    find_reasons: Callable[[Db, Product], list[str]],
    config: Mapping[str, Any],
    *,
    waits: bool = True,
) -> dg.SensorDefinition:
    @dg.sensor(
        name=job_name(defined, name),
        description=description,
        job=job,
        minimum_interval_seconds=TICK,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        try:
            product = load_product(defined.file)
            if _is_outdated(defined, product) and _reload():
                return dg.SkipReason("The product has changed, so its definitions are being loaded again.")
            with open_ledger(Settings.from_env(product.folder)) as db:
                fail_crashed(context.instance, db)
                if waits and (_is_starting(context.instance, db, job.name) or journal.is_busy(db, product.name)):
                    return dg.SkipReason("A run is under way.")
                reasons = find_reasons(db, product)
        except MedallionError as error:
            return dg.SkipReason(str(error))
        if pause := _pause(context, reasons):
            return dg.SkipReason(f"Trying again in {pause:.0f} s: {listed(reasons)}.")
        if not reasons:
            return dg.SkipReason("Nothing to do.")
        # No run key: Dagster launches one only once, even if that run crashed.
        return dg.RunRequest(run_config=config, tags={"medallion/why": listed(reasons, 3)})

    return sensor


def _pause(context: dg.SensorEvaluationContext, reasons: list[str]) -> float:
    """Seconds to wait. Reasons that outlast their run get another, less and less often."""
    cursor = json.loads(context.cursor or "{}")
    tries = cursor["tries"] if cursor.get("reasons") == fingerprint(reasons) else 0
    if (
        reasons
        and tries
        and (left := cursor["at"] + min(FIRST_PAUSE * 2 ** (tries - 1), LONGEST_PAUSE) - time.time()) > 0
    ):
        return float(left)
    context.update_cursor(
        json.dumps({"reasons": fingerprint(reasons), "tries": tries + 1, "at": time.time()} if reasons else {})
    )
    return 0


def _is_outdated(defined: Product, product: Product) -> bool:
    return (defined.spec, defined.fingerprint) != (product.spec, product.fingerprint)


def _reload() -> bool:
    """Have the stack's code server replace this process. In another project, loading is its owner's business."""
    port = os.environ.get(RELOAD_VARIABLE)
    if port and RELOADING.acquire(blocking=False):
        try:
            DagsterGrpcClient(port=int(port), host=LOOPBACK).reload_code(timeout=LONGEST_RELOAD)
        except BaseException:
            RELOADING.release()
            raise
    return bool(port)


def _is_starting(instance: dg.DagsterInstance, db: Db, job: str) -> bool:
    """Whether a run of the job is on its way to the ledger."""
    records = instance.get_run_records(dg.RunsFilter(job_name=job, statuses=UNFINISHED), limit=100)
    arrived = journal.run_states(db, [record.dagster_run.run_id for record in records])
    return any(
        record.dagster_run.status == dg.DagsterRunStatus.QUEUED
        or time.time() - record.update_timestamp.timestamp() < LONGEST_START
        for record in records
        if record.dagster_run.run_id not in arrived
    )
