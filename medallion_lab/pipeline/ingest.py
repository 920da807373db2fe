"""Bronze: take what is new from each source."""

import time
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import count, groupby

from medallion_lab.contract.model import Dataset
from medallion_lab.contract.rules import Builtin
from medallion_lab.contract.sources import Source
from medallion_lab.gate.verdict import Verdict
from medallion_lab.pipeline.extracts import extracted
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.standing import Standing, current
from medallion_lab.pipeline.timetable import is_pull_due
from medallion_lab.sources.archive import Archived
from medallion_lab.sources.arrival import Arrival
from medallion_lab.sources.failures import SourceError
from medallion_lab.sources.files import Files, is_watched
from medallion_lab.warehouse import deliveries
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.wording import counted

LONGEST_PAUSE = 300
# A file that is rewritten within one tick of the file system's clock keeps its signature.
CLOCK_TICK = 2


def ingest(run: Run, datasets: Collection[str], quiet_for: float = 0) -> SourceError | None:
    """Try every source, whatever the others do, and give the failure of those that stopped.

    `quiet_for` is for a run that nobody asked for: it leaves a file that changed in the last so many seconds,
    and pulls a source only when its time has come.
    """
    failures: list[SourceError] = []
    with run.db.lock(f"intake:{run.product.name}", lambda: run.listener.progress("Waiting for another intake")):
        run.archive.sweep()
        for dataset in (d for d in run.product.datasets.values() if d.name in datasets):
            states, now = deliveries.states_by_source(run.db, run.product.name, dataset.name), datetime.now(UTC)
            for source in dataset.sources.values():
                if quiet_for and not is_watched(source) and not is_pull_due(source, states.get(source.name), now):
                    continue
                if failure := _try_source(run, dataset, source, quiet_for):
                    failures.append(failure)
    return SourceError(failures[0].failure_class, "\n".join(map(str, failures))) if failures else None


def _try_source(run: Run, dataset: Dataset, source: Source, quiet_for: float) -> SourceError | None:
    retry, label = source.spec.retry, dataset.label(source.name)
    failure = None
    for attempt in count(1):
        try:
            _take_all(run, dataset, source, quiet_for)
            break
        except SourceError as error:
            if error.failure_class != "transient" or attempt == retry.attempts:
                failure = SourceError(
                    error.failure_class, f"{label} stopped after {counted(attempt, 'attempt')}: {error}"
                )
                break
            pause = min(retry.wait.total_seconds() * 2 ** (attempt - 1), LONGEST_PAUSE)
            message = f"{label}: attempt {attempt} of {retry.attempts} failed ({error}); trying again in {pause:g} s"
            run.note("retry", message, level="warning", dataset=dataset.name, details={"failure_class": "transient"})
            time.sleep(pause)
    problem = {"failure_class": failure.failure_class if failure else None, "error": str(failure) if failure else None}
    with run.db.transaction():
        deliveries.record_attempt(run.db, run.product.name, dataset.name, source.name, retries=attempt - 1, **problem)
        run.record("bronze", dataset.name, None, [Verdict.unless(dataset.rules[Builtin.AVAILABLE], problem["error"])])
    return failure


def _take_all(run: Run, dataset: Dataset, source: Source, quiet_for: float) -> None:
    db, product = run.db, run.product
    history = [d for d in deliveries.of_dataset(db, product.name, dataset.name) if d.source == source.name]
    reached = partial(deliveries.record_reach, db, product.name, dataset.name, source.name)
    if source.spec.files:
        arrivals = Files(source, product.folder).arrivals()
        if not arrivals and not history:
            run.note("source", f"{dataset.label(source.name)}: no file matches {source.where}", dataset=dataset.name)
        whole = [a for a in arrivals if not quiet_for or a.signature is None or a.quiet_for >= quiet_for]
        _take(run, dataset, source, whole, history)
        reached(max((arrival.source_time for arrival in whole), default=None), None)
        return
    state = deliveries.states_by_source(db, product.name, dataset.name).get(source.name)
    started = datetime.now(UTC)
    # The cursor moves together with its delivery, or not at all.
    with (
        extracted(source, product.folder, state and state.cursor, history, run.listener) as (arrivals, cursor),
        db.transaction(),
    ):
        _take(run, dataset, source, arrivals, history)
        reached(started, cursor)


def _take(run: Run, dataset: Dataset, source: Source, arrivals: Sequence[Arrival], history: Sequence[Delivery]) -> None:
    last_seen = {delivery.file: delivery for delivery in history}
    due = [
        a for a in arrivals if not (a.signature and a.file in last_seen and last_seen[a.file].signature == a.signature)
    ]
    newest = Standing(dataset, history).newest[source.name]
    for partition, group in groupby(due, lambda arrival: arrival.partition):
        # All are archived first: a file is a copy only of what is still live once its partition's others are in.
        new = [(a, archived) for a in group if (archived := _archive_if_new(run, a, last_seen.get(a.file)))]
        names = {arrival.file for arrival, _ in new}
        originals = {d.sha256: d.file for d in current(history) if d.partition == partition and d.file not in names}
        for arrival, archived in sorted(new, key=lambda pair: pair[0].file not in last_seen):
            original = originals.setdefault(archived.sha256, arrival.file)
            is_copy = original != arrival.file and not source.spec.cursor
            remark = ", a redelivery" if arrival.file in last_seen else ""
            if is_copy:
                remark = f", a copy of {original} that is not loaded"
            elif partition < newest:
                remark = f", which is not loaded: the snapshot of {newest} is newer"
            _record(run, dataset, source, arrival, archived, remark, is_copy=is_copy)


def _archive_if_new(run: Run, arrival: Arrival, before: Delivery | None) -> Archived | None:
    run.listener.progress(f"Archiving {arrival.file}")
    archived = run.archive.store(arrival.chunks())
    if before and before.sha256 == archived.sha256:
        deliveries.seen_again(run.db, before.id, _signature(arrival))
        return None
    return archived


def _signature(arrival: Arrival) -> str | None:
    return arrival.signature if arrival.quiet_for > CLOCK_TICK else None


def _record(
    run: Run, dataset: Dataset, source: Source, arrival: Arrival, archived: Archived, remark: str, *, is_copy: bool
) -> None:
    with run.db.transaction():
        deliveries.add(
            run.db,
            product=run.product.name,
            dataset=dataset.name,
            source=source.name,
            file=arrival.file,
            partition=arrival.partition,
            sha256=archived.sha256,
            bytes=archived.size,
            signature=_signature(arrival),
            source_time=arrival.source_time,
            run_id=run.id,
            is_copy=is_copy,
            turn=arrival.turn,
        )
        run.note(
            "bronze",
            f"{dataset.name} {arrival.partition}: received {arrival.file} ({counted(archived.size, 'byte')}){remark}",
            dataset=dataset.name,
            partition=arrival.partition,
            details={"file": arrival.file, "source": source.name, "sha256": archived.sha256, "bytes": archived.size},
        )
