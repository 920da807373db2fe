"""The run's side: call a worker, and watch the step."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import dagster as dg
from dagster._core.events import EngineEventData
from dagster._core.execution.context.system import PlanOrchestrationContext
from dagster._core.execution.plan.objects import StepFailureData
from dagster._core.execution.plan.plan import ExecutionPlan
from dagster._core.execution.plan.step import ExecutionStep
from dagster._core.execution.retries import RetryMode
from dagster._serdes import serialize_value
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor
from dagster_shared.error import SerializableErrorInfo

from medallion_lab.contract.model import Product
from medallion_lab.defs.cluster.protocol import REFUSAL, TASK, WORKER, celery_options, reaching_broker, step_lock, terms
from medallion_lab.defs.instance import DIED, SCHEMA
from medallion_lab.errors import MedallionError
from medallion_lab.ledger import open_ledger
from medallion_lab.settings import Settings
from medallion_lab.warehouse import journal
from medallion_lab.warehouse.db import Db, Name

LONGEST_WAIT = 60
"""For a worker, while the product is idle. It ends before a sensor would launch a second run beside this one."""
ENDINGS = {dg.DagsterEventType.STEP_SUCCESS, dg.DagsterEventType.STEP_FAILURE}


class WorkerExecutor(CeleryExecutor):
    """dagster-celery's own task names the launcher's folders, and its result never comes from a killed worker."""

    def __init__(self, product: Product, settings: Settings) -> None:
        super().__init__(RetryMode.DISABLED, **celery_options(product.name))  # type: ignore[no-untyped-call]
        self.product, self.settings = product, settings

    def execute(self, plan_context: PlanOrchestrationContext, execution_plan: ExecutionPlan) -> Iterator[Any]:
        with open_ledger(self.settings) as db:

            def submit(app: Any, _: object, step: ExecutionStep, *__: object) -> Watch:
                watch = Watch(plan_context, step, db, self.product.name)
                try:
                    _require_shared_instance(db, plan_context.run_id)
                    with reaching_broker():
                        watch.task = app.send_task(TASK, (plan_context.run_id, terms(self.product, self.settings)))
                except MedallionError as error:
                    watch.fail(str(error))
                return watch

            yield from core_celery_execution_loop(plan_context, execution_plan, submit)  # type: ignore[no-untyped-call]


@dataclass
class Watch:
    """Takes the place of Celery's result in dagster-celery's loop."""

    context: PlanOrchestrationContext
    step: ExecutionStep
    db: Db
    product: str
    task: Any = None
    ending: dg.DagsterEvent | None = None
    idle_since: float = field(default_factory=time.monotonic)

    def ready(self) -> bool:
        if not self.ending:
            # While this holds the lock no worker starts the step, and one that had it has written its last event.
            with suppress(_BusyError), self.db.lock(step_lock(self.context.run_id), _give_way):
                self._look()
        return self.ending is not None

    def get(self) -> list[str]:
        return [serialize_value(self.ending)]

    def revoke(self) -> None:
        """A killed step needs no repair."""
        if not self.ready():
            with suppress(MedallionError), reaching_broker():
                self.task.revoke(terminate=True, signal="SIGKILL")
            self.fail("The run was terminated.")

    def fail(self, message: str) -> None:
        failure = StepFailureData(SerializableErrorInfo(message, [], None), None)  # type: ignore[no-untyped-call]
        self.ending = dg.DagsterEvent.step_failure_event(self.context.for_step(self.step), failure)

    def _look(self) -> None:
        records = self.context.instance.all_logs(self.context.run_id, {*ENDINGS, dg.DagsterEventType.ENGINE_EVENT})
        events = [record.get_dagster_event() for record in records]
        data = [event.event_specific_data for event in events]
        said = {k: v.value for each in data if isinstance(each, EngineEventData) for k, v in each.metadata.items()}
        if ending := next((event for event in events if event.event_type in ENDINGS), None):
            self.ending = ending
        elif REFUSAL in said:
            self.fail(str(said[REFUSAL]))
        elif WORKER in said:
            self.fail(f"The worker {said[WORKER]} had this step. {DIED}")
        elif journal.is_busy(self.db, self.product):
            self.idle_since = time.monotonic()
        elif time.monotonic() - self.idle_since > LONGEST_WAIT:
            self.fail(
                f"No worker for {self.product} took this step in {LONGEST_WAIT} s. "
                "Start one, with this run's broker and database:  medallion service worker"
            )


class _BusyError(Exception):
    """A worker has the step."""


def _give_way() -> None:
    raise _BusyError


def _require_shared_instance(db: Db, run_id: str) -> None:
    if not (
        db.value("select to_regclass({runs}) is not null", runs=f"{SCHEMA}.runs")
        and db.value("select true from {runs} where run_id = {id}", runs=Name(SCHEMA, "runs"), id=run_id)
    ):
        raise MedallionError(
            f"Workers find their runs in the ledger's schema {SCHEMA}, and this Dagster instance keeps them elsewhere. "
            "Use `medallion up`, or unset MEDALLION_BROKER_URL."
        )
