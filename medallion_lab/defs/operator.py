"""Launch a product's jobs in this process, as the commands and the scenarios do."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import dagster as dg

from medallion_lab.contract.model import Product
from medallion_lab.defs.assets import certification_job, pipeline_assets, pipeline_job, published_assets
from medallion_lab.defs.forms import Form, RunForm
from medallion_lab.defs.instance import open_instance
from medallion_lab.defs.jobs import STEP, on_record, verb_job
from medallion_lab.defs.step import CALLER, Caller
from medallion_lab.errors import MedallionError
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.outcome import Outcome, outcome
from medallion_lab.pipeline.run import Listener
from medallion_lab.pipeline.session import ensure_admitted
from medallion_lab.settings import Settings
from medallion_lab.sources.failures import SourceError
from medallion_lab.warehouse import releases
from medallion_lab.warehouse.db import Db

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# Lets the UI find these runs under the job of the same name.
LOCATION_TAGS = {".dagster/repository": "__repository__@medallion_lab"}


@dataclass
class Operator:
    product: Product
    settings: Settings
    listener: Listener
    db: Db
    instance: dg.DagsterInstance

    def perform(self, form: Form) -> Outcome:
        """Raises `MedallionError`. A stopped source is in the outcome instead, since the rest of the run counts."""
        with self.db.lock(
            f"command:{self.product.name}", lambda: self.listener.progress("Waiting for another command")
        ):
            ensure_admitted(self.db, self.product)
            stopped = False
            try:
                self._launch(form)
            except SourceError:
                stopped = True
            if form.publishes and self.awaits_certification():
                self.certify()
            return outcome(self.db, self.product, source_stopped=stopped)

    def awaits_certification(self) -> bool:
        candidate = releases.latest_candidate(self.db, self.product.name)
        return bool(self.product.gold and candidate and candidate.status == "candidate")

    def certify(self) -> None:
        assets = published_assets(self.product)
        self._execute(_resolved(certification_job(self.product, assets), assets), {}, None)

    def _launch(self, form: Form) -> None:
        if isinstance(form, RunForm):
            assets = pipeline_assets(self.product)
            self._execute(_resolved(pipeline_job(self.product, assets), assets), {}, None)
        else:
            config = {"ops": {STEP: {"config": on_record(self.product, form)}}}
            self._execute(verb_job(self.product, type(form)), config, form)

    def _execute(self, job: dg.JobDefinition, config: Mapping[str, Any], form: Form | None) -> None:
        caller = Caller(self.product, self.settings, self.listener, form)
        token = CALLER.set(caller)
        try:
            result = job.execute_in_process(
                {**config, **QUIET}, self.instance, raise_on_error=False, tags=LOCATION_TAGS
            )
        finally:
            CALLER.reset(token)
        if caller.error:
            raise caller.error
        if not result.success:
            causes = [e.step_failure_data.error for e in result.all_events if e.is_step_failure]
            words = " ".join((c.cause or c).message.strip() for c in causes if c) or "it was interrupted"
            raise MedallionError(f"The Dagster run {result.run_id} failed: {words}\nTo do the rest:  medallion run")


def _resolved(job: dg.JobDefinition, assets: dg.AssetsDefinition) -> dg.JobDefinition:
    return dg.Definitions(assets=[assets], jobs=[job]).resolve_job_def(job.name)


@contextmanager
def open_operator(product: Product, settings: Settings, listener: Listener) -> Iterator[Operator]:
    with warnings.catch_warnings(action="ignore"), open_ledger(settings) as db, open_instance(db, settings) as instance:
        yield Operator(product, settings, listener, db, instance)
