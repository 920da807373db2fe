"""Retention on Dagster's side: when to prune, and its own record of old runs."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import cast

import dagster as dg
from dagster._core.storage.event_log import SqlEventLogStorage, schema
from sqlalchemy import func, select, union

from medallion_lab.contract.model import Product
from medallion_lab.defs.keys import CERTIFIER, INTAKE, job_name, notifier

NIGHTLY_PRUNE = "nightly_prune"
NIGHTLY = "30 4 * * *"  # After the hours that a change of clocks skips or repeats.
ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
TICKS_OUTLAST = timedelta(days=2)  # By its last tick, the scheduler knows that a night is done.
EVENTS, CHECKS = schema.SqlEventLogStorageTable, schema.AssetCheckExecutionsTable


def nightly(product: Product, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name=job_name(product, NIGHTLY_PRUNE),
        description="Prunes to the product's retention.",
        job=job,
        cron_schedule=NIGHTLY,
        execution_timezone=product.spec.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )


def forget_runs(instance: dg.DagsterInstance, product: Product, verbs: Sequence[str], days: int) -> None:
    """Each job's last run stays. No other job's is touched: the instance may be a user's own."""
    before = datetime.now(UTC) - timedelta(days=days)
    storage = cast(SqlEventLogStorage, instance.event_log_storage)
    shown = _shown_by_assets(storage, instance.get_asset_keys(prefix=[product.name]))
    for job in (job_name(product, verb) for verb in verbs):
        kept = shown.union(instance.get_run_ids(dg.RunsFilter(job_name=job, statuses=ENDED), limit=1))
        going = set(instance.get_run_ids(dg.RunsFilter(job_name=job, statuses=ENDED, updated_before=before))) - kept
        for run_id in going:
            # `delete_run` leaves these behind, with their samples of records.
            with storage.index_connection() as connection:
                connection.execute(CHECKS.delete().where(CHECKS.c.run_id == run_id))
            instance.delete_run(run_id)
    _forget_ticks(instance, product, before - TICKS_OUTLAST)


def _shown_by_assets(storage: SqlEventLogStorage, assets: Sequence[dg.AssetKey]) -> set[str]:
    """A run's events go with it, and a partition without its last ones would look missing, or no longer failed."""
    keys = [asset.to_string() for asset in assets]
    events = select(func.max(EVENTS.c.id)).where(EVENTS.c.asset_key.in_(keys))
    events = events.group_by(EVENTS.c.asset_key, EVENTS.c.partition, EVENTS.c.dagster_event_type)
    checks = select(func.max(CHECKS.c.id)).where(CHECKS.c.asset_key.in_(keys))
    checks = checks.group_by(CHECKS.c.asset_key, CHECKS.c.check_name)
    runs = [select(table.c.run_id).where(table.c.id.in_(last)) for table, last in ((EVENTS, events), (CHECKS, checks))]
    with storage.index_connection() as connection:
        return set(connection.scalars(union(*runs)))


def _forget_ticks(instance: dg.DagsterInstance, product: Product, before: datetime) -> None:
    """By itself, Dagster drops only the ticks that launched nothing."""
    names = [INTAKE, CERTIFIER, NIGHTLY_PRUNE, *map(notifier, product.spec.subscribers)]
    for state in instance.all_instigator_state():
        if state.instigator_name in [job_name(product, name) for name in names]:
            instance.purge_ticks(state.instigator_origin_id, state.selector_id, before.timestamp())
