"""Judge a whole partition from Bronze. It replaces its rows in Silver in one transaction, or none of them."""

import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import IO

from medallion_lab.contract.rules import Builtin
from medallion_lab.errors import UnreadableError
from medallion_lab.gate.parcel import Parcel
from medallion_lab.gate.partition import PartitionGate, RespeltError
from medallion_lab.gate.verdict import Verdict
from medallion_lab.pipeline import review
from medallion_lab.pipeline.parcels import from_bronze, read_delivery, remember_spellings
from medallion_lab.pipeline.past import remember_snapshot
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.settle import announce, list_set_aside, pour, spread, verdicts_across
from medallion_lab.pipeline.task import Task
from medallion_lab.sources.readers import Records
from medallion_lab.warehouse import decisions, deliveries, partitions, quarantine
from medallion_lab.warehouse.partitions import Partition
from medallion_lab.warehouse.silver import Change


@dataclass
class Judgement:
    verdicts: list[Verdict] = field(default_factory=list)
    measures: Mapping[str, Decimal | None] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)


class BlockedError(Exception):
    """Rolls back what a blocked partition wrote."""


def load(run: Run, task: Task) -> None:
    judgement = Judgement()
    opened: dict[int, Records] = {}
    with tempfile.TemporaryFile() as offenders:
        try:
            for delivery in task.deliveries:
                opened[delivery.id] = read_delivery(run, task.dataset, delivery)
            judgement.verdicts = [*review.on_sources(task), *review.on_columns(task, opened)]
            if task.blocks(judgement.verdicts):
                judgement.counts = _count_unjudged(opened)
                raise BlockedError
            parcels = [from_bronze(task.dataset, d, opened[d.id]) for d in task.deliveries]
            while True:
                with suppress(RespeltError), run.db.transaction():
                    return _replace_rows(run, task, parcels, judgement, offenders)
        except UnreadableError as error:
            judgement.verdicts.append(Verdict.unless(task.dataset.rules[Builtin.READABLE], str(error)))
            judgement.counts = _count_unjudged(opened)
        except BlockedError:
            pass
        with run.db.transaction():
            quarantine.restore_offenders(run.db, task.ids, offenders, run.origin)
            _conclude(run, task, judgement)
            return None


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


def states_of(run: Run, ids: Sequence[int]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for tally in deliveries.tallies(run.db, ids):
        counts[tally.state] += tally.records
    return counts


def _replace_rows(run: Run, task: Task, parcels: Sequence[Parcel], judgement: Judgement, offenders: IO[bytes]) -> None:
    db, dataset = run.db, task.dataset
    snapshots = [d.id for d in task.related if d.loaded and d.source in task.standing.snapshots]
    rows_before = states_of(run, snapshots)["accepted"]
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

    counts = judgement.counts = states_of(run, task.ids)
    # Keys cannot tell where there are none, or where the old ones have another type.
    deleted = max(change.deletions, rows_before - counts.total())
    on_rows = [*gate.row_verdicts(), *verdicts_across(change.store, task.ids)]
    metrics, judgement.measures = gate.aggregates()
    judgement.verdicts += [
        Verdict.unless(dataset.rules[Builtin.READABLE], None, gate.total),
        *review.on_deliveries(run, task),
        *on_rows,
        *metrics,
        *review.on_change(run, task, judgement.measures, gate.total),
        *review.on_queries(run, dataset.rules_of("query"), task.partition, gate.total),
        review.on_share(task, counts, on_rows, deleted if task.is_new_snapshot else 0, rows_before),
    ]
    if task.blocks(judgement.verdicts):
        quarantine.save_offenders(db, task.ids, offenders)
        raise BlockedError
    remember_spellings(run, dataset, parcels)
    remember_snapshot(run, task, change, judgement.measures)
    for replaced in {d.partition for d in task.related if d.loaded == "live"} - {task.partition}:
        partitions.forget(db, run.product.name, dataset.name, replaced)
    _conclude(run, task, judgement)
    spread(run, change, task.ids)


def _replace_deliveries(run: Run, task: Task, change: Change) -> list[int]:
    """Take the outgoing rows away, and give the snapshots whose rows stay as the past."""
    loaded = [d for d in task.related if d.loaded]
    past = [d.id for d in loaded if d.id in task.standing.remembered and d.id not in task.ids]
    gone = [d.id for d in loaded if d.id not in past]
    change.remove(gone)
    deliveries.set_loaded(run.db, gone, None)
    deliveries.set_loaded(run.db, task.ids, "live")
    for delivery in (d for d in loaded if d.id in past and d.loaded == "live"):
        # Rows that were judged under another contract, or before the last fix, must be read again.
        # A blocked partition's last rows have had no fix since.
        own = partitions.find(run.db, run.product.name, task.dataset.name, delivery.partition)
        fixed = own and own.status == "loaded" and not task.awaits_replay
        fresh = fixed and delivery.reading.get("contract") == task.dataset.fingerprint
        deliveries.set_loaded(run.db, [delivery.id], "past", task.past_stamp if fresh else None)
    return past


def _count_unjudged(opened: Mapping[int, Records]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for records in opened.values():
        with suppress(UnreadableError):
            for batch in records.batches():
                counts["blocked"] += batch.num_rows
    return counts


def judged_partition(task: Task, judgement: Judgement, blocks: Sequence[Verdict], run_id: str) -> Partition:
    measures = {name: None if value is None else str(value) for name, value in judgement.measures.items()}
    counts: Counter[str] = Counter()
    if blocks:
        for state, count in judgement.counts.items():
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
        verdicts={verdict.rule.name: verdict.evidence() for verdict in judgement.verdicts},
        blocks=[verdict.evidence() for verdict in blocks],
        measures=measures,
        counts=dict(counts),
        run_id=run_id,
    )


def _conclude(run: Run, task: Task, judgement: Judgement) -> None:
    blocks = task.blocks(judgement.verdicts)
    partition = judged_partition(task, judgement, blocks, run.id)
    partitions.save(run.db, run.product.name, partition)
    # A later snapshot that is blocked is live too, and keeps its entries.
    waiting = {d.id for name, live in task.standing.live.items() if name >= task.partition for d in live}
    replaced = [d.id for d in task.related if d.id not in waiting and (d.partition == task.partition or not blocks)]
    quarantine.close_entries(run.db, replaced)
    run.record("silver", task.dataset.name, task.partition, judgement.verdicts)
    announce(run, task.dataset.name, task.partition)
