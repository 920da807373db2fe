"""Retention on Dagster's side: when to prune, and its own record of old runs."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from medallion_lab.contract.model import Product
from medallion_lab.defs.keys import job_name

NIGHTLY = "30 4 * * *"  # After the hours that a change of clocks skips or repeats.
ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
AT_ONCE = 500


def nightly(product: Product, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name=job_name(product, "nightly_prune"),
        description="Prunes to the product's retention.",
        job=job,
        cron_schedule=NIGHTLY,
        execution_timezone=product.spec.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )


def forget_runs(instance: dg.DagsterInstance, jobs: list[str], days: int) -> None:
    """Each job's last run stays. No other job's is touched: the instance may be a user's own."""
    before = datetime.now(UTC) - timedelta(days=days)
    for job in jobs:
        old = dg.RunsFilter(job_name=job, statuses=ENDED, updated_before=before)
        last = instance.get_run_ids(dg.RunsFilter(job_name=job, statuses=ENDED), limit=1)
        while going := set(instance.get_run_ids(old, limit=AT_ONCE)).difference(last):
            for run_id in going:
                instance.delete_run(run_id)
