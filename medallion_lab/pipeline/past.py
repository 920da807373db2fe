"""Past snapshots: what Silver keeps of them follows the contract too."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

from medallion_lab.contract.model import Dataset
from medallion_lab.contract.rules import Builtin
from medallion_lab.errors import UnreadableError
from medallion_lab.pipeline.parcels import from_bronze, read_delivery
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.settle import pour_unlisted, spread
from medallion_lab.pipeline.standing import Standing
from medallion_lab.pipeline.task import Task, past_stamp
from medallion_lab.warehouse import decisions, deliveries
from medallion_lab.warehouse.db import Row
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.warehouse.silver import Change, fault_counts
from medallion_lab.warehouse.store import Store


def outdated_past(dataset: Dataset, standing: Standing, decided: Sequence[Row]) -> list[Delivery]:
    """Those to forget; then the others, newest first, since each is compared with those after it."""
    stamp, live = past_stamp(dataset, standing, decided), set(standing.live_ids)
    found = [
        d
        for d in standing.history
        if d.loaded != "live" and d.id not in live
        if (d.stamp != stamp if d.id in standing.remembered else d.loaded)
    ]
    return sorted(found, key=lambda d: (d.id not in standing.remembered, d.position), reverse=True)


def restore_past(run: Run, dataset: Dataset, standing: Standing, delivery: Delivery, decided: Sequence[Row]) -> None:
    with run.db.transaction():
        change = Change(run.db, run.product, dataset)
        change.remove([delivery.id])
        if delivery.id in standing.remembered:
            deliveries.set_loaded(run.db, [delivery.id], "past", past_stamp(dataset, standing, decided))
            # One that today's contract cannot read has nothing to say.
            with suppress(UnreadableError):
                _reload(run, change, standing, delivery)
        else:
            deliveries.set_loaded(run.db, [delivery.id], None)
        change.settle()
        _recall_behind_ties(change.store, [delivery.id])
        spread(run, change)


def remember_snapshot(run: Run, task: Task, change: Change, measures: Mapping[str, Decimal | None]) -> None:
    """What a partition that has passed the gate means for the snapshots before and after it."""
    if task.is_snapshot:
        deliveries.set_measures(run.db, task.ids[-1], task.by_sql(measures))
    if any(delivery.id in task.standing.remembered for delivery in task.deliveries):
        _recall_behind_ties(change.store, task.ids)


def _recall_behind_ties(store: Store, ids: Sequence[int]) -> None:
    """A row that now has a rival no longer stands for its like in earlier snapshots, which were cut down to suit."""
    if Builtin.CONFLICT in fault_counts(store, ids):
        deliveries.expire_past(store.db, ids[-1])


def _reload(run: Run, change: Change, standing: Standing, delivery: Delivery) -> None:
    if delivery.pruned:
        change.bury(delivery.id)
        return
    dataset = change.dataset
    records = read_delivery(run, dataset, delivery)
    if set(records.missing) & set(dataset.key):
        return
    parcel = from_bronze(dataset, delivery, records)
    parcel.absent |= set(records.missing)
    patches = decisions.patches(run.db, [d.id for d in standing.history if d.source == delivery.source])
    # Under `unique`, later snapshots have kept what they took for first appearances.
    past = standing.remembered.difference(standing.live_ids) if change.store.unique else ()
    later = [d.id for d in standing.history if d.id in past and d.loaded != "live" and d.position > delivery.position]
    pour_unlisted(run, change, parcel, patches)
    change.retire([delivery.id, *later])
