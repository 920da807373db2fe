"""Silver: do whatever stands between the ledger's deliveries and decisions and the rows that follow from them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from functools import partial

from medallion_lab.contract.model import Dataset
from medallion_lab.pipeline.kept import restore, to_restore
from medallion_lab.pipeline.load import load, unload
from medallion_lab.pipeline.past import outdated_past, restore_past
from medallion_lab.pipeline.replay import reconsider, replay
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.standing import Standing
from medallion_lab.pipeline.task import Task
from medallion_lab.pipeline.timetable import awaited
from medallion_lab.warehouse import decisions, deliveries, partitions, registry
from medallion_lab.warehouse.db import Db

Step = Callable[..., None]


def refine(run: Run, replays: Collection[tuple[str, str]] = ()) -> None:
    """`replays` names datasets' partitions to judge again even if nothing about them has changed.

    Each step is one transaction, so a run that is killed leaves the rest for the next. One step can call
    for another (a partition that no longer blocks is its successor's new baseline): hence the loop.
    """
    asked = set(replays)
    with run.turn():
        while sum(_refine_dataset(run, dataset, asked) for dataset in run.product.datasets.values()):
            asked.clear()


def refine_until(run: Run, last: str, partition: str) -> None:
    """While the intake is still at work: one pass, as far as a dataset's partition."""
    with run.turn():
        for dataset in run.product.datasets.values():
            _refine_dataset(run, dataset, (), partition if dataset.name == last else None)
            if dataset.name == last:
                return


def standing_of(db: Db, product: str, dataset: Dataset) -> Standing:
    return Standing(dataset, deliveries.of_dataset(db, product, dataset.name))


def unsettled(db: Db, product: str, dataset: Dataset) -> str | None:
    """Why a dataset's Silver need not be what its contract, deliveries and decisions give, if it need not."""
    if next(_steps(db, product, dataset, ()), None):
        return "a delivery, a decision or a changed contract awaits the next run"
    standing = standing_of(db, product, dataset)
    for out in (partition for partition in partitions.kept_out(db, product) if partition.dataset == dataset.name):
        if any(delivery.loaded == "live" for delivery in standing.related(out.partition)):
            return f"{out.partition} is {out.status}, and keeps earlier rows meanwhile"
    return None


def _refine_dataset(run: Run, dataset: Dataset, asked: Collection[tuple[str, str]], until: str | None = None) -> int:
    taken = 0
    for step in _steps(run.db, run.product.name, dataset, asked, until):
        with run.writing():
            step(run)
        taken += 1
    return taken


def _steps(
    db: Db, product: str, dataset: Dataset, asked: Collection[tuple[str, str]], until: str | None = None
) -> Iterator[Callable[[Run], None]]:
    """Take each before asking for the next."""
    standing = standing_of(db, product, dataset)
    decided = decisions.of_dataset(db, product, dataset.name)
    patched = decisions.last_by_delivery(db, product, dataset.name)
    stored = {p.partition: p for p in partitions.of_product(db, product) if p.dataset == dataset.name}
    for delivery in to_restore(dataset, standing, stored):
        yield partial(restore, dataset=dataset, standing=standing, delivery=delivery)
    revisions = registry.revisions(db, product)
    states = deliveries.states_by_source(db, product, dataset.name)
    earlier: dict[str, list[Decimal]] = defaultdict(list)
    for name in sorted({*standing.live, *stored, *(d.partition for d in standing.history if d.loaded == "live")}):
        if until and name > until:
            return
        partition = stored.get(name)
        owing = [source.name for source in awaited(dataset, name, standing.history, states)]
        task = Task(dataset, name, standing, partition, decided, patched, earlier, revisions, owing)
        if step := next_step(task, replay_asked=(dataset.name, name) in asked):
            yield partial(step, task=task)
            partition = partitions.find(db, product, dataset.name, name)
            revisions = registry.revisions(db, product)
            if standing.snapshots:
                standing = standing_of(db, product, dataset)
                stored = {p.partition: p for p in partitions.of_product(db, product) if p.dataset == dataset.name}
        if partition and partition.status == "loaded":
            for rule, value in partition.measures.items():
                earlier[rule] += [] if value is None else [Decimal(value)]
    for delivery in outdated_past(dataset, standing, decided):
        yield partial(restore_past, dataset=dataset, standing=standing, delivery=delivery, decided=decided)


def next_step(task: Task, *, replay_asked: bool = False) -> Step | None:
    before = task.before
    if not task.deliveries:
        return unload if before or any(d.loaded == "live" for d in task.related) else None
    if before is None or before.stamp != task.stamp:
        return load
    if before.status != "loaded":
        changed = replay_asked or task.awaits_replay or before.context != task.context(blocked=True)
        return load if changed else None
    if replay_asked or task.awaits_replay:
        return replay
    return reconsider if before.context != task.context(blocked=False) else None
