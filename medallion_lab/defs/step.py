"""The one way in which a Dagster step calls a verb."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import dagster as dg

from medallion_lab.contract.load import load_product
from medallion_lab.contract.model import Product
from medallion_lab.defs.blocked import show_as_failed
from medallion_lab.defs.events import BLOCKED, evaluations, materializations
from medallion_lab.defs.keys import partitions_name, sensor_lock
from medallion_lab.errors import MedallionError, UsageError
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.run import Listener, Run
from medallion_lab.pipeline.session import explained, open_run
from medallion_lab.settings import Settings


@dataclass
class Caller:
    """Whoever launched the job in this process, and waits for it."""

    product: Product
    settings: Settings
    listener: Listener
    form: dg.Config | None = None
    """The request in full. Dagster stores a run's config, so a sensitive value travels here instead."""
    error: MedallionError | None = None


CALLER: ContextVar[Caller | None] = ContextVar("caller", default=None)


class StepListener(Listener):
    def __init__(self, log: logging.Logger, also: Listener) -> None:
        self.log, self.also = log, also

    def note(self, level: str, message: str) -> None:
        self.log.log(logging.getLevelNamesMapping()[level.upper()], message)
        self.also.note(level, message)

    def progress(self, message: str) -> None:
        self.also.progress(message)


def perform(
    context: dg.OpExecutionContext,
    defined: Product,
    verb: str,
    parameters: Mapping[str, object],
    work: Callable[[Run], None],
    launched: Collection[dg.AssetCheckKey] = (),
) -> None:
    """Only a technical failure or a refused request fails the step. Bad data fails checks."""
    caller = CALLER.get()
    try:
        # The file may have changed since the definitions were loaded.
        product = caller.product if caller else load_product(defined.file)
        settings = caller.settings if caller else Settings.from_env(product.folder)
        listener = StepListener(context.log, caller.listener if caller else Listener())
        with _sensors_turn(context, settings):
            try:
                with open_run(product, settings, context.run_id, verb, parameters, listener) as run:
                    work(run)
            except UsageError:
                raise
            except MedallionError:
                _report(context, product, settings, launched, after_failure=True)
                raise
            _report(context, product, settings, launched, after_failure=False)
    except Exception as error:
        failure = explained(error, defined)
        if caller:
            caller.error = failure
    else:
        return
    # Outside the handler, so that Dagster stores no chain of exceptions, which may quote a value.
    raise dg.Failure(str(failure), allow_retries=False)


@contextmanager
def _sensors_turn(context: dg.OpExecutionContext, settings: Settings) -> Iterator[None]:
    if not (sensor := context.run.tags.get("dagster/sensor_name")):
        yield
        return
    with open_ledger(settings) as db, db.lock(sensor_lock(sensor), lambda: context.log.info("Waiting for its turn")):
        yield


def _report(
    context: dg.OpExecutionContext,
    product: Product,
    settings: Settings,
    launched: Collection[dg.AssetCheckKey],
    *,
    after_failure: bool,
) -> None:
    try:
        with open_ledger(settings) as db:
            events = list(materializations(db, product, context.run_id))
            checks = list(evaluations(db, product, context.run_id, launched))
    except Exception:
        if after_failure:  # The first failure is the one to tell.
            return
        raise
    if keys := sorted({event.partition for event in events if event.partition}):
        context.instance.add_dynamic_partitions(partitions_name(product), keys)
    for event in (*events, *checks):
        context.log_event(event)  # type: ignore[arg-type]  # It takes evaluations too.
    for event in events:
        if isinstance(event, dg.AssetObservation) and event.tags.get(BLOCKED):
            with open_ledger(settings) as db:
                show_as_failed(context.instance, db, product, event)
