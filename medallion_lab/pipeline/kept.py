"""The rows that a partition keeps in Silver while its deliveries are kept out."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from medallion_lab.contract.model import Dataset, Product
from medallion_lab.errors import UnreadableError
from medallion_lab.pipeline.parcels import from_bronze, read_delivery
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.settle import pour_unlisted, spread
from medallion_lab.pipeline.standing import Standing
from medallion_lab.warehouse import decisions, deliveries
from medallion_lab.warehouse.db import Db
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.warehouse.partitions import Partition
from medallion_lab.warehouse.silver import Change
from medallion_lab.wording import listed


def to_restore(dataset: Dataset, standing: Standing, stored: Mapping[str, Partition]) -> list[Delivery]:
    """The suspect deliveries that no load will read again. A new snapshot is measured against their rows."""
    out = {name for name, partition in stored.items() if partition.status != "loaded"}
    live = set(standing.live_ids)
    suspects = (d for d in standing.history if d.suspect and d.source in dataset.sources)
    return [d for d in suspects if d.id not in live or d.partition in out]


def restore(run: Run, dataset: Dataset, standing: Standing, delivery: Delivery) -> None:
    """It passed the gate once, so no verdict is taken. If today's contract cannot read it, its rows are left."""
    with run.db.transaction():
        deliveries.acquit(run.db, delivery.id)
        with suppress(UnreadableError), run.db.transaction():
            records = read_delivery(run, dataset, delivery)
            parcel = from_bronze(dataset, delivery, records)
            if not parcel.absent.issuperset(records.missing):
                return
            patches = decisions.patches(run.db, [d.id for d in standing.related(delivery.partition)])
            change = Change(run.db, run.product, dataset)
            change.remove([delivery.id])
            deliveries.set_loaded(run.db, [delivery.id], "live")
            pour_unlisted(run, change, parcel, patches)
            change.settle()
            spread(run, change, [delivery.id])


def unfit_to_publish(db: Db, product: Product) -> Iterator[str]:
    """An approval overrules a block. It does not make withdrawn rows, or cells that were never read, true."""
    for dataset in product.datasets.values():
        for delivery in (d for d in deliveries.of_dataset(db, product.name, dataset.name) if d.loaded == "live"):
            subject = f"{dataset.name} {delivery.partition} is kept out, and still has the rows of {delivery.file}"
            unfilled = set(delivery.unfilled) - dataset.absent(delivery.partition)
            if delivery.withdrawn:
                yield f"{subject}, which was withdrawn."
            elif empty := [name for name in dataset.columns if name in unfilled]:
                yield f"{subject}, with no value in {listed(empty)}."
