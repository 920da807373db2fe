"""Judge again only what was set aside in a loaded partition."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from medallion_lab.errors import UnreadableError
from medallion_lab.gate.parcel import Parcel
from medallion_lab.gate.partition import PartitionGate
from medallion_lab.gate.verdict import Verdict
from medallion_lab.pipeline import review
from medallion_lab.pipeline.judgement import BlockedError, as_stored
from medallion_lab.pipeline.load import load
from medallion_lab.pipeline.parcels import from_bronze, from_quarantine, read_delivery
from medallion_lab.pipeline.past import remember_snapshot
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.settle import announce, list_set_aside, pour, spread, verdicts_across
from medallion_lab.pipeline.task import Task
from medallion_lab.warehouse import decisions, partitions
from medallion_lab.warehouse.deliveries import states_of
from medallion_lab.warehouse.partitions import Partition
from medallion_lab.warehouse.silver import Change, listed_tags


def replay(run: Run, task: Task) -> None:
    """Where that is not enough, the whole partition is loaded: an expectation sees all rows, and a block stops all."""
    if not task.dataset.rules_of("expect", "suite") and not task.may_patch_unlisted:
        try:
            with run.db.transaction(), from_quarantine(run, task.dataset, task.deliveries) as parcels:
                return _replace_listed(run, task, parcels)
        except (BlockedError, UnreadableError):
            pass
    return load(run, task)


def reconsider(run: Run, task: Task) -> None:
    """The partition is as it was, but what it is compared with is not."""
    try:
        with run.db.transaction():
            before = _stored(run, task)
            verdicts = _against_history(run, task, _measures(before), states_of(run.db, task.ids).total())
            changed = [v for v in verdicts if v.status != before.verdicts.get(v.rule.name, {}).get("status")]
            _amend(run, task, before, changed)
    except BlockedError:
        load(run, task)


def _replace_listed(run: Run, task: Task, parcels: Sequence[Parcel]) -> None:
    before = _stored(run, task)
    metrics, measures = _aggregates(run, task, parcels, before)
    gate = _gate(run, task)
    change = Change(run.db, run.product, task.dataset, only_listed=True)
    tags = listed_tags(change.store, task.ids)
    change.remove(task.ids)
    pour(run, change, gate, parcels)
    change.settle()
    list_set_aside(run, change.store, task.deliveries)
    counts = states_of(run.db, task.ids)
    on_rows = [_with_unlisted(verdict, before, tags, counts.total()) for verdict in gate.row_verdicts()]
    on_rows += verdicts_across(change.store, task.ids)
    verdicts = [
        *on_rows,
        *metrics,
        *_against_history(run, task, measures, counts.total()),
        review.on_share(task, counts, on_rows),
    ]
    _amend(run, task, replace(before, measures=as_stored(measures), decision=task.decision), verdicts)
    remember_snapshot(run, task, change, measures)
    announce(run, task.dataset.name, task.partition)
    spread(run, change, task.ids)


def _with_unlisted(verdict: Verdict, before: Partition, tags: Mapping[str, int], total: int) -> Verdict:
    """A replay sees only some of the rows that a warning has tagged. `tags` counts those, as they were."""
    rule = verdict.rule
    if not rule.observes or rule.severity == "info" or verdict.whole:
        return verdict
    earlier = before.verdicts[rule.name]
    unseen = earlier["failed_rows"] - tags.get(rule.name, 0)
    sample = verdict.sample or (earlier["sample"] if unseen else [])
    return Verdict.on_rows(rule, unseen + verdict.failed_rows, total, sample)


def _aggregates(
    run: Run, task: Task, parcels: Sequence[Parcel], before: Partition
) -> tuple[list[Verdict], Mapping[str, Decimal | None]]:
    """The partition is read again, though not written, only if the new decisions change what an aggregate sees."""
    dataset = task.dataset
    if not dataset.rules_of("metric", "change"):
        return [], {}
    if _gate(run, task, before.decision).aggregate_inputs(parcels) == _gate(run, task).aggregate_inputs(parcels):
        return [], _measures(before)
    gate = _gate(run, task)
    deque(gate.judge([from_bronze(dataset, d, read_delivery(run, dataset, d)) for d in task.deliveries]), maxlen=0)
    return gate.aggregates()


def _against_history(run: Run, task: Task, measures: Mapping[str, Decimal | None], total: int) -> list[Verdict]:
    queries = task.dataset.rules_of("query") if task.is_newest else []
    return [*review.on_change(run, task, measures, total), *review.on_queries(run, queries, task.partition, total)]


def _amend(run: Run, task: Task, before: Partition, verdicts: Sequence[Verdict]) -> None:
    if task.blocks(verdicts):
        raise BlockedError
    # An `info` rule leaves no tag, so nothing tells which of its failures a replay has seen.
    partial = {r.name for r in task.dataset.rules_of("column", "check") if r.observes and r.severity == "info"}
    latest = before.verdicts | {v.rule.name: v.evidence() for v in verdicts if v.rule.name not in partial}
    partitions.save(run.db, run.product.name, replace(before, verdicts=latest, context=task.context(blocked=False)))
    run.record("silver", task.dataset.name, task.partition, verdicts)


def _gate(run: Run, task: Task, as_of: int = decisions.LATEST) -> PartitionGate:
    return PartitionGate(run.engine, task.dataset, decisions.patches(run.db, [d.id for d in task.related], as_of))


def _stored(run: Run, task: Task) -> Partition:
    partition = partitions.find(run.db, run.product.name, task.dataset.name, task.partition)
    if partition is None:
        raise LookupError(f"{task.label} is not in the ledger")
    return partition


def _measures(partition: Partition) -> dict[str, Decimal | None]:
    return {name: None if value is None else Decimal(value) for name, value in partition.measures.items()}
