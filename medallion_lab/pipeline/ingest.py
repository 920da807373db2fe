"""Intake: take what is new from each source, partition by partition, while those before are being refined."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

from medallion_lab.contract.model import Dataset
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.feed import Feed
from medallion_lab.pipeline.namesake import refuse_namesake
from medallion_lab.pipeline.pace import Pace
from medallion_lab.pipeline.refine import refine_until
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.timetable import is_pull_due
from medallion_lab.sources.failures import SourceError
from medallion_lab.sources.files import is_watched
from medallion_lab.warehouse import deliveries


def intake_lock(product: str) -> str:
    return f"intake:{product}"


def ingest(run: Run, datasets: Collection[str], quiet_for: float, *, refining: bool) -> SourceError | None:
    """Try every source, whatever the others do, and give the failure of those that stopped.

    `quiet_for` is for a run that nobody asked for: it leaves a file that changed in the last so many seconds,
    and pulls a source only when its time has come. With `refining`, Silver follows close behind; whatever is
    left when the intake ends is the caller's to refine.
    """
    refuse_namesake(run.db, run.product.name, run.settings)
    pace = Pace(run.settings.backlog if refining else None)
    with ThreadPoolExecutor(1, "intake") as thread:
        intake = thread.submit(_intake, run, datasets, quiet_for, pace)
        try:
            for dataset, partition in pace.horizons():
                refine_until(run, dataset, partition)
        finally:
            pace.stop()
    failures = intake.result()
    return SourceError(failures[0].failure_class, "\n".join(map(str, failures))) if failures else None


def _intake(caller: Run, datasets: Collection[str], quiet_for: float, pace: Pace) -> list[SourceError]:
    try:
        with open_ledger(caller.settings) as db, db.lock(intake_lock(caller.product.name), stop=pace.stopped):
            run = replace(caller, db=db)
            run.archive.sweep()
            chosen = [dataset for dataset in run.product.datasets.values() if dataset.name in datasets]
            return [failure for dataset in chosen for failure in _take_dataset(run, dataset, quiet_for, pace)]
    finally:
        pace.stop()


def _take_dataset(run: Run, dataset: Dataset, quiet_for: float, pace: Pace) -> Iterator[SourceError]:
    states, now = deliveries.states_by_source(run.db, run.product.name, dataset.name), datetime.now(UTC)
    feeds = [
        Feed(run, dataset, source, quiet_for, pace.stopped)
        for source in dataset.sources.values()
        if not quiet_for or is_watched(source) or is_pull_due(source, states.get(source.name), now)
    ]
    for feed in feeds:
        feed.look()
    while partition := min((arrival.partition for feed in feeds for arrival in feed.pending), default=None):
        if not pace.make_room(lambda: run.note("intake", f"Intake pauses: {pace.limit} partitions await the gate")):
            return
        for feed in feeds:
            feed.take(partition)
        pace.taken(dataset.name, partition)
    for feed in () if pace.stopped.is_set() else feeds:
        feed.conclude()
        if feed.failure:
            yield feed.failure
