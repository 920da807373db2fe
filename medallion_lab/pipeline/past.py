"""Past snapshots: what Silver keeps of them follows the contract too."""

from collections.abc import Sequence
from contextlib import suppress

from medallion_lab.contract.model import Dataset
from medallion_lab.errors import UnreadableError
from medallion_lab.gate.partition import PartitionGate, RespeltError
from medallion_lab.pipeline.parcels import from_bronze, read_delivery
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.settle import pour, spread
from medallion_lab.pipeline.standing import Standing
from medallion_lab.pipeline.task import past_stamp
from medallion_lab.warehouse import decisions, deliveries
from medallion_lab.warehouse.db import Row
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.warehouse.silver import Change


def outdated_past(dataset: Dataset, standing: Standing, decided: Sequence[Row]) -> list[Delivery]:
    """Newest first, since each is compared with those after it."""
    stamp, live = past_stamp(dataset, decided), set(standing.live_ids)
    found = [
        d
        for d in standing.history
        if d.loaded != "live" and d.id not in live
        if (d.stamp != stamp if d.id in standing.remembered else d.loaded)
    ]
    return sorted(found, key=lambda delivery: (delivery.partition, delivery.id), reverse=True)


def restore_past(run: Run, dataset: Dataset, standing: Standing, delivery: Delivery, decided: Sequence[Row]) -> None:
    with run.db.transaction():
        change = Change(run.db, run.product, dataset)
        change.remove([delivery.id])
        if delivery.id in standing.remembered:
            deliveries.set_loaded(run.db, [delivery.id], "past", past_stamp(dataset, decided))
            # One that today's contract cannot read has nothing to say.
            with suppress(UnreadableError):
                _reload(run, change, standing, delivery)
        else:
            deliveries.set_loaded(run.db, [delivery.id], None)
        change.settle()
        spread(run, change)


def _reload(run: Run, change: Change, standing: Standing, delivery: Delivery) -> None:
    dataset = change.dataset
    records = read_delivery(run, dataset, delivery)
    if set(records.missing) & set(dataset.key):
        return
    parcel = from_bronze(dataset, delivery, records)
    parcel.absent |= set(records.missing)
    patches = decisions.patches(run.db, [d.id for d in standing.history if d.source == delivery.source])
    while True:
        with suppress(RespeltError), run.db.transaction():
            pour(run, change, PartitionGate(run.engine, dataset, patches), [parcel], listing=False)
            change.retire([delivery.id])
            return
