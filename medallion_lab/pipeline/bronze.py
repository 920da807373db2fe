"""Bronze: archive what has arrived, and record as a delivery what is new."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from medallion_lab.contract.model import Dataset
from medallion_lab.contract.sources import Source
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.standing import Standing, current
from medallion_lab.sources.archive import Archived
from medallion_lab.sources.arrival import Arrival
from medallion_lab.warehouse import deliveries
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.wording import counted

# A file that is rewritten within one tick of the file system's clock keeps its signature.
CLOCK_TICK = 2


def unseen(arrivals: Sequence[Arrival], history: Sequence[Delivery]) -> list[Arrival]:
    """Those that may differ from the last delivery under their name."""
    signatures = {delivery.file: delivery.signature for delivery in history}
    return [
        arrival for arrival in arrivals if not arrival.signature or arrival.signature != signatures.get(arrival.file)
    ]


def news(hashes: Mapping[str, str], partition: str, history: Sequence[Delivery]) -> dict[str, str | None]:
    """Those of a partition's files whose bytes are new, in the order to record them, each with the file that it copies.

    Give it all of them at once: a file is a copy only of what is still live when the others are in.
    """
    last_seen = {delivery.file: delivery.sha256 for delivery in history}
    new = sorted((file for file in hashes if hashes[file] != last_seen.get(file)), key=lambda f: f not in last_seen)
    originals = {d.sha256: d.file for d in current(history) if d.partition == partition and d.file not in new}
    found = {file: originals.setdefault(hashes[file], file) for file in new}
    return {file: None if original == file else original for file, original in found.items()}


def deliver(run: Run, dataset: Dataset, source: Source, due: Sequence[Arrival], history: Sequence[Delivery]) -> None:
    """`history` is the source's own."""
    last_seen = {delivery.file: delivery for delivery in history}
    newest = Standing(dataset, history).newest[source.name]
    for partition, group in groupby(due, lambda arrival: arrival.partition):
        taken = {arrival.file: (arrival, _archive(run, arrival)) for arrival in group}
        new = news({file: archived.sha256 for file, (_, archived) in taken.items()}, partition, history)
        with run.db.transaction():  # Or a kill would leave half a partition for another verb to publish.
            for file in taken.keys() - new.keys():
                deliveries.seen_again(run.db, last_seen[file].id, _signature(taken[file][0]))
            for file, original in new.items():
                is_copy = bool(original) and not source.spec.cursor
                remark = ", a redelivery" if file in last_seen else ""
                if is_copy:
                    remark = f", a copy of {original} that is not loaded"
                elif partition < newest:
                    remark = f", which is not loaded: the snapshot of {newest} is newer"
                _record(run, dataset, source, *taken[file], remark, is_copy=is_copy)


def _archive(run: Run, arrival: Arrival) -> Archived:
    run.listener.progress(f"Archiving {arrival.file}")
    return run.archive.store(arrival.chunks())


def _signature(arrival: Arrival) -> str | None:
    return arrival.signature if arrival.quiet_for > CLOCK_TICK else None


def _record(
    run: Run, dataset: Dataset, source: Source, arrival: Arrival, archived: Archived, remark: str, *, is_copy: bool
) -> None:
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
