"""Judge a whole partition from Bronze. It replaces its rows in Silver in one transaction, or none of them."""

import tempfile
from collections.abc import Sequence
from functools import partial
from typing import IO

from medallion_lab.gate.parcel import Parcel
from medallion_lab.gate.partition import PartitionGate
from medallion_lab.pipeline import review
from medallion_lab.pipeline.judgement import BlockedError, Judgement, judge, rows_of_snapshots
from medallion_lab.pipeline.parcels import read_delivery, remember_spellings
from medallion_lab.pipeline.past import remember_snapshot
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.settle import announce, list_set_aside, pour, spread
from medallion_lab.pipeline.task import Task
from medallion_lab.warehouse import decisions, deliveries, partitions, quarantine
from medallion_lab.warehouse.silver import Change


def load(run: Run, task: Task) -> None:
    with tempfile.TemporaryFile() as offenders:
        judgement = judge(task, partial(read_delivery, run, task.dataset), partial(_place, run, offenders))
        if judgement.blocks:
            with run.db.transaction():
                quarantine.restore_offenders(run.db, task.ids, offenders, run.origin)
                _conclude(run, judgement)


def unload(run: Run, task: Task) -> None:
    """Forget a partition that has no live delivery left."""
    with run.db.transaction():
        change = Change(run.db, run.product, task.dataset)
        past = _replace_deliveries(run, task, change)
        change.retire(past)
        change.settle()
        quarantine.close_entries(run.db, [delivery.id for delivery in task.related])
        partitions.forget(run.db, run.product.name, task.dataset.name, task.partition)
        spread(run, change)
        run.note("unloaded", f"{task.label}: no delivery is live", dataset=task.dataset.name, partition=task.partition)


def _place(run: Run, offenders: IO[bytes], parcels: Sequence[Parcel], judgement: Judgement) -> None:
    db, task, dataset = run.db, judgement.task, judgement.task.dataset
    with db.transaction():
        rows_before = rows_of_snapshots(run, task)
        for parcel in parcels:
            parcel.listed = quarantine.listed_lines(db, parcel.delivery)
        gate = PartitionGate(run.engine, dataset, decisions.patches(db, [delivery.id for delivery in task.related]))
        change = Change(db, run.product, dataset)
        past = _replace_deliveries(run, task, change)
        pour(run, change, gate, parcels)
        run.listener.progress(f"Settling {task.label}")
        change.retire(past)
        change.settle()
        list_set_aside(run, change.store, task.deliveries)

        judgement.weigh(run, change.store, gate, rows_before, change.deletions)
        judgement.verdicts += review.on_queries(run, dataset.rules_of("query"), task.partition, gate.total)
        if judgement.blocks:
            quarantine.save_offenders(db, task.ids, offenders)
            raise BlockedError
        remember_spellings(run, dataset, parcels)
        remember_snapshot(run, task, change, judgement.measures)
        for replaced in {d.partition for d in task.related if d.loaded == "live"} - {task.partition}:
            partitions.forget(db, run.product.name, dataset.name, replaced)
        _conclude(run, judgement)
        spread(run, change, task.ids)


def _replace_deliveries(run: Run, task: Task, change: Change) -> list[int]:
    """Take the outgoing rows away, and give the snapshots whose rows stay as the past."""
    gone, past = task.outgoing
    change.remove([d.id for d in gone])
    deliveries.set_loaded(run.db, [d.id for d in gone], None)
    deliveries.set_loaded(run.db, task.ids, "live")
    for delivery in (d for d in past if d.loaded == "live"):
        # Rows that were judged under another contract, or before the last fix, must be read again.
        # A blocked partition's last rows have had no fix since.
        own = partitions.find(run.db, run.product.name, task.dataset.name, delivery.partition)
        fixed = own and own.status == "loaded" and not task.awaits_replay
        fresh = fixed and delivery.reading.get("contract") == task.dataset.fingerprint
        deliveries.set_loaded(run.db, [delivery.id], "past", task.past_stamp if fresh else None)
    return [d.id for d in past]


def _conclude(run: Run, judgement: Judgement) -> None:
    task, blocks = judgement.task, judgement.blocks
    partitions.save(run.db, run.product.name, judgement.partition(run.id))
    # A later snapshot that is blocked is live too, and keeps its entries.
    waiting = {d.id for name, live in task.standing.live.items() if name >= task.partition for d in live}
    replaced = [d.id for d in task.related if d.id not in waiting and (d.partition == task.partition or not blocks)]
    quarantine.close_entries(run.db, replaced)
    run.record("silver", task.dataset.name, task.partition, judgement.verdicts)
    announce(run, task.dataset.name, task.partition)
