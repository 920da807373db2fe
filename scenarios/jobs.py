"""Each scenario as a Dagster job. What it runs are runs of their own, and the sensor launches their certification."""

import logging
import warnings
from pathlib import Path

import dagster as dg

from medallion_lab.contract.load import load_product
from medallion_lab.defs.markdown import plain
from medallion_lab.defs.operator import Operator
from medallion_lab.defs.step import StepListener
from medallion_lab.errors import MedallionError
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.run import Listener
from medallion_lab.settings import Settings
from medallion_scenarios.catalog import SCENARIOS, Scenario


class Narrator(StepListener):
    def __init__(self, log: logging.Logger) -> None:
        super().__init__(log, Listener())

    def progress(self, message: str) -> None:
        if message.startswith("Waiting"):
            self.log.info(message)


def definitions(product_folder: Path) -> dg.Definitions:
    """Only the scenarios' jobs. Merge them with the definitions of the lab's product, which is in that folder."""
    return dg.Definitions(jobs=[_job(scenario, product_folder) for scenario in SCENARIOS.values()])


def _job(scenario: Scenario, folder: Path) -> dg.JobDefinition:
    name = f"scenario_{scenario.number}_{scenario.script.__name__}"
    description = plain(f"{scenario.title}. {scenario.outcome}")

    @dg.op(name=f"play_{scenario.number}", description=description)
    def play(context: dg.OpExecutionContext) -> None:
        try:
            summary = _play(scenario, folder, context.instance, Narrator(context.log))
        except MedallionError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        context.add_output_metadata(summary)
        context.log.info(f"It ended as it should: {summary['outcome']}. Consumers see version {summary['version']}.")

    @dg.job(name=name, description=description, executor_def=dg.in_process_executor)
    def job() -> None:
        play()

    return job


def _play(scenario: Scenario, folder: Path, instance: dg.DagsterInstance, narrator: Listener) -> dict[str, object]:
    product = load_product(folder)
    settings = Settings.from_env(product.folder)
    with warnings.catch_warnings(action="ignore"), open_ledger(settings) as db:
        operator = Operator(product, settings, narrator, db, instance, certifies=False)
        operator.require_sensor()
        return scenario.play(operator, narrator)
