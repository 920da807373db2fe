"""Deliveries as the gate takes them, from Bronze or from the quarantine."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from medallion_lab.contract.model import Dataset
from medallion_lab.gate.parcel import Parcel
from medallion_lab.pipeline.run import Run
from medallion_lab.sources.readers import Layout, Reading, Records, open_records
from medallion_lab.warehouse import deliveries, quarantine
from medallion_lab.warehouse.deliveries import Delivery


def layout_of(dataset: Dataset, source: str) -> Layout:
    spec = dataset.sources[source].spec
    readings = {
        name: Reading(column.type.kind, column.decimal or spec.decimal, column.format)
        for name, column in dataset.columns.items()
    }
    return Layout(dataset.headers(source), spec.encoding, spec.delimiter, spec.format, spec.sheet, readings)


def read_delivery(run: Run, dataset: Dataset, delivery: Delivery) -> Records:
    layout = layout_of(dataset, delivery.source)
    return run.archive.read(delivery.sha256, delivery.file, lambda path: open_records(path, delivery.file, layout))


def from_bronze(dataset: Dataset, delivery: Delivery, records: Records) -> Parcel:
    parcel = Parcel(delivery.id, delivery.file, delivery.source, records.batches, records.delimiter)
    parcel.absent = dataset.absent(delivery.partition)
    if delivery.reading.get("contract") == dataset.fingerprint:
        parcel.spellings, parcel.settled = delivery.reading["spellings"], True
    return parcel


def remember_spellings(run: Run, dataset: Dataset, parcels: Sequence[Parcel]) -> None:
    """Call it once the gate has seen all of each parcel. A replay, which sees only part, relies on it."""
    for parcel in parcels:
        deliveries.set_reading(
            run.db, parcel.delivery, {"contract": dataset.fingerprint, "spellings": parcel.spellings}
        )


@contextmanager
def from_quarantine(run: Run, dataset: Dataset, live: Sequence[Delivery]) -> Iterator[list[Parcel]]:
    with ExitStack() as stack:
        parcels = []
        for delivery in live:
            found = stack.enter_context(quarantine.records(run.db, delivery.id, list(dataset.columns)))
            parcel = Parcel(delivery.id, delivery.file, delivery.source, found.batches)
            parcel.absent, parcel.listed = (
                dataset.absent(delivery.partition),
                quarantine.listed_lines(run.db, delivery.id),
            )
            parcel.spellings, parcel.settled = delivery.reading["spellings"], True
            parcels.append(parcel)
        yield parcels
