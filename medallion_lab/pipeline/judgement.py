"""A partition's way through the gate to its verdicts. A run and `check` differ only in where they put the rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial

from medallion_lab.contract.rules import Builtin
from medallion_lab.errors import UnreadableError
from medallion_lab.gate.parcel import Parcel
from medallion_lab.gate.partition import PartitionGate, until_spelt
from medallion_lab.gate.verdict import Verdict
from medallion_lab.pipeline import review
from medallion_lab.pipeline.parcels import from_bronze
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.settle import verdicts_across
from medallion_lab.pipeline.task import Task
from medallion_lab.sources.readers import Records
from medallion_lab.warehouse.deliveries import Delivery, states_of
from medallion_lab.warehouse.partitions import Partition
from medallion_lab.warehouse.store import Store


class BlockedError(Exception):
    """Rolls back what a blocked partition wrote."""


@dataclass
class Judgement:
    task: Task
    verdicts: list[Verdict] = field(default_factory=list)
    measures: Mapping[str, Decimal | None] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def blocks(self) -> list[Verdict]:
        return self.task.blocks(self.verdicts)

    def weigh(self, run: Run, store: Store, gate: PartitionGate, rows_before: int, deletions: int) -> None:
        """Once the rows are in place and settled. `deletions` of the snapshots' `rows_before` have left Silver."""
        task = self.task
        self.counts = states_of(run.db, task.ids)
        # Keys cannot tell where there are none, or where the old ones have another type.
        deleted = max(deletions, rows_before - self.counts.total()) if task.is_new_snapshot else 0
        on_rows = [*gate.row_verdicts(), *verdicts_across(store, task.ids)]
        metrics, self.measures = gate.aggregates()
        self.verdicts += [
            Verdict.unless(task.dataset.rules[Builtin.READABLE], None, gate.total),
            *review.on_deliveries(run, task),
            *on_rows,
            *metrics,
            *review.on_change(run, task, self.measures, gate.total),
            review.on_share(task, self.counts, on_rows, deleted, rows_before),
        ]

    def partition(self, run_id: str) -> Partition:
        task, blocks = self.task, self.blocks
        counts: Counter[str] = Counter()
        for state, count in self.counts.items() if blocks else ():
            counts[state if state in ("quarantined", "discarded") else "blocked"] += count
        reasons = {verdict.rule.name for verdict in blocks}
        return Partition(
            dataset=task.dataset.name,
            partition=task.partition,
            status="waiting" if reasons == {Builtin.COMPLETE} else "blocked" if blocks else "loaded",
            deliveries=task.ids,
            stamp=task.stamp,
            context=task.context(blocked=bool(blocks)),
            decision=task.decision,
            verdicts={verdict.rule.name: verdict.evidence() for verdict in self.verdicts},
            blocks=[verdict.evidence() for verdict in blocks],
            measures=as_stored(self.measures),
            counts=dict(counts),
            run_id=run_id,
        )


def judge(
    task: Task, read: Callable[[Delivery], Records], place: Callable[[Sequence[Parcel], Judgement], None]
) -> Judgement:
    """`place` puts the rows in place in one transaction, has them weighed, and raises `BlockedError` if they block."""
    judgement, opened = Judgement(task), {}
    try:
        for delivery in task.deliveries:
            opened[delivery.id] = read(delivery)
        judgement.verdicts = [*review.on_sources(task), *review.on_columns(task, opened)]
        if not judgement.blocks:
            parcels = [from_bronze(task.dataset, delivery, opened[delivery.id]) for delivery in task.deliveries]
            with suppress(BlockedError):
                until_spelt(partial(place, parcels, judgement))
            return judgement
    except UnreadableError as error:
        judgement.verdicts.append(Verdict.unless(task.dataset.rules[Builtin.READABLE], str(error)))
    judgement.counts = _count_unjudged(opened.values())
    return judgement


def rows_of_snapshots(run: Run, task: Task) -> int:
    """How many rows Silver has from the snapshots that the partition replaces."""
    snapshots = [d.id for d in task.related if d.loaded and d.source in task.standing.snapshots]
    return states_of(run.db, snapshots)["accepted"]


def as_stored(measures: Mapping[str, Decimal | None]) -> dict[str, str | None]:
    return {name: None if value is None else str(value) for name, value in measures.items()}


def _count_unjudged(opened: Iterable[Records]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for records in opened:
        with suppress(UnreadableError):
            for batch in records.batches():
                counts["blocked"] += batch.num_rows
    return counts
