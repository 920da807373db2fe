"""Bronze, Silver and Gold are one step and certification another, so any selection of them goes through the gates."""

from collections.abc import Iterator
from functools import partial

import dagster as dg
from pydantic import Field

from medallion_lab.contract.model import Product
from medallion_lab.defs.executor import executor_for
from medallion_lab.defs.keys import job_name
from medallion_lab.defs.specs import certification_checks, pipeline_specs, published_specs, rule_checks
from medallion_lab.defs.step import perform
from medallion_lab.pipeline import verbs
from medallion_lab.pipeline.certify import certify


class Intake(dg.Config):
    quiet_for: float = Field(0, description="Leave for later any file that changed in the last so many seconds.")


def pipeline_assets(product: Product) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=job_name(product, "tables"),
        specs=list(pipeline_specs(product)),
        check_specs=rule_checks(product),
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
    def tables(context: dg.AssetExecutionContext, config: Intake) -> Iterator[dg.MaterializeResult[None]]:
        layers = ("bronze", "silver", "gold")
        chosen = {layer: [k.path[2] for k in context.selected_asset_keys if k.path[1] == layer] for layer in layers}
        keys = context.partition_keys if context.has_partition_key or context.has_partition_key_range else []
        work = partial(
            verbs.advance,
            sources=chosen["bronze"],
            quiet_for=config.quiet_for,
            replays=[(dataset, key) for dataset in chosen["silver"] for key in keys],
            silver=bool(chosen["silver"]),
            gold=bool(chosen["gold"]),
        )
        parameters = {**chosen, "partitions": list(keys)}
        perform(context.op_execution_context, product, "run", parameters, work, context.selected_asset_check_keys)
        yield from ()

    return tables


def published_assets(product: Product) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=job_name(product, "certification"),
        specs=list(published_specs(product)),
        check_specs=certification_checks(product),
        can_subset=True,
    )
    def published(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        work = certify if context.selected_asset_keys else lambda _: None
        perform(context.op_execution_context, product, "certify", {}, work, context.selected_asset_check_keys)
        yield from ()

    return published


def pipeline_job(product: Product, assets: dg.AssetsDefinition) -> dg.JobDefinition:
    return _job(product, "pipeline", assets, "Take what is new through Bronze and Silver to a Gold candidate.")


def certification_job(product: Product, assets: dg.AssetsDefinition) -> dg.JobDefinition:
    return _job(product, "certify", assets, "Publish the latest candidate if its stored evidence allows.")


def _job(product: Product, verb: str, assets: dg.AssetsDefinition, description: str) -> dg.JobDefinition:
    return dg.define_asset_job(  # type: ignore[return-value]
        job_name(product, verb),
        dg.AssetSelection.assets(assets),
        description=description,
        executor_def=executor_for(product),
    )
