"""Launch a product's jobs in this process, as the commands and the scenarios do."""

import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import dagster as dg

from medallion_lab.contract.model import Product
from medallion_lab.defs.assets import certification_job, pipeline_assets, pipeline_job, published_assets
from medallion_lab.defs.blocked import QUIET
from medallion_lab.defs.crashes import fail_crashed, life_sign
from medallion_lab.defs.forms import Form, Notify, RunForm
from medallion_lab.defs.instance import open_instance
from medallion_lab.defs.jobs import on_record, verb_job
from medallion_lab.defs.keys import CERTIFIER, INTAKE, STEP, job_name, sensor_lock
from medallion_lab.defs.repeats import answered
from medallion_lab.defs.step import CALLER, Caller
from medallion_lab.errors import MedallionError
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.outcome import Outcome, outcome
from medallion_lab.pipeline.run import Listener
from medallion_lab.pipeline.session import ensure_admitted
from medallion_lab.settings import Settings
from medallion_lab.sources.failures import SourceError
from medallion_lab.warehouse import releases, subscriptions
from medallion_lab.warehouse.db import Db

# Lets the UI find these runs under the job of the same name.
LOCATION_TAGS = {".dagster/repository": "__repository__@medallion_lab"}
POLL, LONGEST_CERTIFICATION = 0.5, 600


@dataclass
class Operator:
    product: Product
    settings: Settings
    listener: Listener
    db: Db
    instance: dg.DagsterInstance
    certifies: bool = True
    """Otherwise it leaves certification to the sensor, and waits."""

    def perform(self, form: Form) -> Outcome:
        """Raises `MedallionError`. A stopped source is in the outcome instead, since the rest of the run counts."""
        result = self.carry_out(form)
        answered(self.db, self.product.name, form)
        return result

    def carry_out(self, form: Form) -> Outcome:
        """As `perform`, for a caller that has more to do before the form counts as `answered`."""
        with self.db.lock(
            f"command:{self.product.name}", lambda: self.listener.progress("Waiting for another command")
        ):
            ensure_admitted(self.db, self.product)
            fail_crashed(self.instance, self.db)
            stopped = False
            try:
                self._launch(form)
            except SourceError:
                stopped = True
            if form.publishes and not self.certifies:
                self._await_sensor()
            elif form.publishes and self.awaits_certification():
                self.certify()
            return outcome(self.db, self.product, source_stopped=stopped)

    def notify(self, form: Notify) -> bool:
        """Outside the commands' lock, so that no subscriber holds up a publication. True if none is left behind."""
        ensure_admitted(self.db, self.product)
        if subscriptions.behind(self.db, self.product.name) or form.subscriber:
            self._launch(form)
        behind = subscriptions.behind(self.db, self.product.name)
        return form.subscriber not in behind if form.subscriber else not behind

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        """Meanwhile, a run that a sensor launches for work that this operator does itself waits."""
        with ExitStack() as locks:
            for sensor in (INTAKE, CERTIFIER) if self.certifies else (INTAKE,):
                name = sensor_lock(job_name(self.product, sensor))
                locks.enter_context(self.db.lock(name, lambda: self.listener.progress("Waiting for a sensor's run")))
            yield

    def require_sensor(self) -> None:
        name = job_name(self.product, CERTIFIER)
        states = [state for state in self.instance.all_instigator_state() if state.instigator_name == name]
        if states and not any(state.is_running for state in states):
            raise MedallionError(
                f"The sensor {name} is off, so nothing gets certified. Turn it on under Automation, and launch again."
            )

    def awaits_certification(self) -> bool:
        candidate = releases.latest_candidate(self.db, self.product.name)
        return bool(self.product.gold and candidate and candidate.status == "candidate")

    def certify(self) -> None:
        assets = published_assets(self.product)
        self._execute(_resolved(certification_job(self.product, assets), assets), {}, None)

    def _await_sensor(self) -> None:
        name, deadline = job_name(self.product, CERTIFIER), time.monotonic() + LONGEST_CERTIFICATION
        if self.awaits_certification():
            self.listener.note("info", f"Waiting for the sensor {name} to launch the certification.")
        while self.awaits_certification():
            self.require_sensor()
            if time.monotonic() > deadline:
                raise MedallionError(
                    f"The sensor {name} has certified nothing in {LONGEST_CERTIFICATION} s. "
                    "See whether the daemon runs, under Deployment, and whether a run is queued, under Runs."
                )
            time.sleep(POLL)
        with self.db.lock(sensor_lock(name)):
            pass  # The sensor's run has closed its incidents and reported its checks.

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
                {**config, **QUIET}, self.instance, raise_on_error=False, tags=LOCATION_TAGS | life_sign(self.db)
            )
        finally:
            CALLER.reset(token)
        if caller.error:
            raise caller.error
        if not result.success:
            failures = (e.event_specific_data for e in result.all_events if e.is_failure)
            causes = [getattr(failure, "error", None) for failure in failures]
            if any(cause and "Interrupted" in (cause.cls_name or "") for cause in causes):
                raise KeyboardInterrupt
            words = " ".join((c.cause or c).message.strip() for c in causes if c) or "it was interrupted"
            raise MedallionError(f"The Dagster run {result.run_id} failed: {words}\nTo do the rest:  medallion run")


def _resolved(job: dg.JobDefinition, assets: dg.AssetsDefinition) -> dg.JobDefinition:
    return dg.Definitions(assets=[assets], jobs=[job]).resolve_job_def(job.name)


@contextmanager
def open_operator(product: Product, settings: Settings, listener: Listener) -> Iterator[Operator]:
    with warnings.catch_warnings(action="ignore"), open_ledger(settings) as db, open_instance(db, settings) as instance:
        yield Operator(product, settings, listener, db, instance)
