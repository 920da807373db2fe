"""Keep a blocked partition from looking fine when an earlier delivery of it has materialized.

Dagster shows a partition as failed only after a failed run of it, and cannot forget one materialization. So a run of
its own fails for it, and the pipeline's run keeps its technical status.
"""

import dagster as dg

from medallion_lab.contract.model import Product
from medallion_lab.defs.crashes import life_sign
from medallion_lab.defs.keys import job_name, partitions_name
from medallion_lab.warehouse.db import Db

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def show_as_failed(instance: dg.DagsterInstance, db: Db, product: Product, block: dg.AssetObservation) -> None:
    key, partition = block.asset_key, block.partition
    earlier = dg.AssetRecordsFilter(key, asset_partitions=[partition] if partition else None)
    if not instance.fetch_materializations(earlier, limit=1).records:
        return
    days = dg.DynamicPartitionsDefinition(name=partitions_name(product))

    @dg.asset(key=key, partitions_def=days if partition else None)
    def blocked() -> None:
        words = f"{block.description}. Silver keeps the rows that it had. The asset's failed checks say what to do."
        raise dg.Failure(words, allow_retries=False)

    job = dg.define_asset_job(job_name(product, "blocked"), [blocked])
    dg.Definitions(assets=[blocked], jobs=[job]).resolve_job_def(job.name).execute_in_process(
        QUIET, instance, partition, raise_on_error=False, tags={"dagster/max_retries": "0", **life_sign(db)}
    )
