"""The sensors. Each asks the ledger what is left to do, so whatever crashed is picked up again."""

import json
import time
from collections.abc import Callable, Mapping
from typing import Any

import dagster as dg

from medallion_lab.contract.load import load_product
from medallion_lab.contract.model import Product, fingerprint
from medallion_lab.defs.keys import job_name
from medallion_lab.errors import MedallionError
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.demand import QUIET_FOR, reasons_to_run
from medallion_lab.settings import Settings
from medallion_lab.warehouse import journal, releases
from medallion_lab.warehouse.db import Db
from medallion_lab.wording import listed

TICK = 5
FIRST_PAUSE, LONGEST_PAUSE = 15, 900
LONGEST_START = 90
UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]


def intake_sensor(product: Product, job: dg.JobDefinition) -> dg.SensorDefinition:
    config = {"ops": {job_name(product, "tables"): {"config": {"quiet_for": QUIET_FOR}}}}
    words = "Starts a run for new deliveries, a changed product file, or a run that did not finish."
    return _sensor(product, "intake", words, job, reasons_to_run, config)


def certification_sensor(product: Product, job: dg.JobDefinition) -> dg.SensorDefinition:
    return _sensor(product, "certifier", "Launches the certification of each candidate.", job, _uncertified, {})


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
            with open_ledger(Settings.from_env(product.folder)) as db:
                if _is_starting(context.instance, db, product, job.name) or journal.is_busy(db, product.name):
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


def _is_starting(instance: dg.DagsterInstance, db: Db, product: Product, job: str) -> bool:
    """Dagster's default launcher cannot see a dead worker, but the ledger can: such runs are failed here."""
    records = instance.get_run_records(dg.RunsFilter(statuses=UNFINISHED), limit=100)
    states = journal.run_states(db, [record.dagster_run.run_id for record in records])
    starting = False
    for record in records:
        run, age = record.dagster_run, time.time() - record.create_timestamp.timestamp()
        if states.get(run.run_id) == "crashed" and run.job_name.startswith(job_name(product, "")):
            instance.report_run_failed(
                run, "Its process died. What it had finished is kept, and a sensor does the rest."
            )
        elif run.job_name == job and run.run_id not in states:
            starting = starting or age < LONGEST_START or run.status == dg.DagsterRunStatus.QUEUED
    return starting
