"""Where a job's step runs: in the run's own process, or on a worker. Commands always use their own."""

import dagster as dg

from medallion_lab.contract.model import Product
from medallion_lab.errors import MedallionError, UsageError
from medallion_lab.settings import Settings
from medallion_lab.sources.bucket import checked_address
from medallion_lab.stack.broker import BROKER_VARIABLE, broker_url, has_broker


def executor_for(product: Product) -> dg.ExecutorDefinition:
    if not has_broker():
        return dg.in_process_executor

    # It takes no config, which Dagster would store and show: the broker's address comes from the environment.
    @dg.executor(name="medallion_workers")
    def workers(_: dg.InitExecutorContext) -> dg.Executor:
        settings = Settings.from_env(product.folder)
        try:
            check_cluster(settings)
        except MedallionError as error:
            raise dg.Failure(str(error), allow_retries=False) from None

        from medallion_lab.defs.cluster.launcher import WorkerExecutor

        return WorkerExecutor(product, settings)

    return workers


def in_process(definitions: dg.Definitions) -> dg.Definitions:
    """For a code location of our own: materializing from the UI would otherwise start a process for the one step."""
    return dg.Definitions.merge(definitions, dg.Definitions(executor=dg.in_process_executor))


def check_cluster(settings: Settings) -> None:
    """Call it before importing `cluster`, which needs the extra."""
    broker_url()
    if not settings.bronze:
        raise UsageError(
            f"{BROKER_VARIABLE} needs MEDALLION_BRONZE_URL too: no worker could read what another archived in its home."
        )
    checked_address(settings.bronze)
