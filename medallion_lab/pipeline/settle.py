"""Judged records into Silver, and from there to the quarantine's entries and to the children."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import pyarrow as pa

from medallion_lab.contract.rules import Builtin
from medallion_lab.gate.parcel import Parcel
from medallion_lab.gate.partition import PartitionGate, until_spelt
from medallion_lab.gate.verdict import SAMPLE_SIZE, Verdict
from medallion_lab.pipeline.parcels import from_bronze, read_delivery
from medallion_lab.pipeline.prefetch import prefetched
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.task import unwaived_blocks, waived_rules
from medallion_lab.warehouse import decisions, deliveries, partitions, quarantine
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.warehouse.silver import Change, fault_counts, fault_sample, rules_across
from medallion_lab.warehouse.store import Store
from medallion_lab.wording import counted


def pour(run: Run, change: Change, gate: PartitionGate, parcels: Sequence[Parcel], *, listing: bool = True) -> None:
    """Stream the gate's rows into the store, and their entries into the quarantine unless `listing` is off."""
    inflow = change.receive([parcel.delivery for parcel in parcels])
    ready = ((inflow.pack(j.rows, plain=j.plain), j.entries, gate.total) for j in gate.judge(parcels))
    with quarantine.staging(run.db, run.origin), prefetched(ready) as batches:
        for rows, entries, so_far in batches:
            if rows:
                inflow.add(rows)
            quarantine.stage(run.db, entries if listing else None)
            run.listener.progress(f"Judging {parcels[0].file}: {counted(so_far, 'record')}")
    change.received(inflow)


def pour_unlisted(run: Run, change: Change, parcel: Parcel, patches: pa.Table) -> None:
    """A delivery that passed the gate once, and that no partition's verdicts or entries tell of now."""

    def attempt() -> None:
        with run.db.transaction():
            pour(run, change, PartitionGate(run.engine, change.dataset, patches), [parcel], listing=False)

    until_spelt(attempt)


def list_set_aside(run: Run, store: Store, live: Sequence[Delivery]) -> None:
    """A row that other rows put aside has only typed values: its original text comes from Bronze."""
    for delivery in live:
        if (lines := quarantine.unlisted_lines(store, delivery.id)) is not None:
            gate = PartitionGate(run.engine, store.dataset, decisions.patches(run.db, []))
            parcel = from_bronze(store.dataset, delivery, read_delivery(run, store.dataset, delivery))
            with quarantine.staging(run.db, run.origin):
                for batch in parcel.batches():
                    quarantine.stage(run.db, gate.originals(parcel, batch, lines))
    quarantine.follow_silver(store, [delivery.id for delivery in live])


def verdicts_across(store: Store, ids: Sequence[int]) -> list[Verdict]:
    """The verdicts of the rules that judge a record by other records."""
    dataset = store.dataset
    if not (rules := rules_across(dataset)):
        return []
    counts = fault_counts(store, ids)
    total = deliveries.states_of(store.db, ids).total()
    verdicts = []
    for rule in rules:
        shown = [name for name in dict.fromkeys([*dataset.key, rule.column]) if name and name not in dataset.sensitive]
        sample = fault_sample(store, ids, rule.name, shown, SAMPLE_SIZE) if rule.name in counts else []
        verdicts.append(Verdict.on_rows(rule, counts.get(rule.name, 0), total, sample))
    return verdicts


def blocks_across(store: Store, ids: Sequence[int], verdicts: Sequence[Verdict], waived: Collection[str]) -> bool:
    """Whether other records have set aside more of a loaded partition than it may have. `verdicts` are theirs."""
    counts = deliveries.states_of(store.db, ids)
    too_many = counts["quarantined"] > store.dataset.spec.block_above * counts.total()
    return bool(unwaived_blocks(verdicts, waived)) or (too_many and Builtin.BLOCK_ABOVE not in waived)


def spread(run: Run, change: Change, done: Collection[int] = ()) -> None:
    """Follow a settled change into its dataset's other deliveries than `done`, and into its children at any depth."""
    changes = [change]
    _account(run, change, done)
    for dataset in run.product.datasets.values():
        if parents := [c for c in changes if c.dataset.name in dataset.reads and c.moved]:
            child = Change(run.db, run.product, dataset)
            child.settle(parents)
            _account(run, child, ())
            changes.append(child)


def _account(run: Run, change: Change, done: Collection[int]) -> None:
    product, dataset = run.product.name, change.dataset.name
    by_partition = defaultdict(list)
    for delivery in deliveries.by_id(run.db, [id_ for id_ in change.moved | change.rejudged if id_ not in done]):
        if delivery.loaded == "live":
            by_partition[delivery.partition].append(delivery)
    for name, touched in sorted(by_partition.items()):
        partition = partitions.find(run.db, product, dataset, name)
        # A blocked partition's entries tell of its new records, not of the rows that it has kept.
        if not partition or partition.status != "loaded":
            continue
        if all(d.reading.get("contract") == change.dataset.fingerprint for d in touched):
            list_set_aside(run, change.store, touched)
        if any(delivery.id in change.rejudged for delivery in touched):
            verdicts = verdicts_across(change.store, partition.deliveries)
            run.record("silver", dataset, name, verdicts)
            partitions.amend_verdicts(run.db, product, dataset, name, {v.rule.name: v.evidence() for v in verdicts})
            announce(run, dataset, name)
            decided = decisions.of_dataset(run.db, product, dataset)
            waived = waived_rules(decided, name, deliveries.by_id(run.db, partition.deliveries))
            if blocks_across(change.store, partition.deliveries, verdicts, waived):
                # Had it come last, it would have been blocked: its next load sees to that.
                partitions.expire(run.db, product, [dataset], name)


def announce(run: Run, dataset: str, partition: str) -> None:
    account = partitions.account(run.db, run.product.name, dataset, partition)
    counts = {state: getattr(account, state) for state in partitions.STATES}
    words = ", ".join(f"{count:,} {state}" for state, count in counts.items() if count) or "no record"
    kept_out = account.status != "loaded"
    run.note(
        "blocked" if kept_out else "silver",
        f"{dataset} {partition}: {words}" + (f"; the partition is {account.status}" if kept_out else ""),
        level="error" if kept_out else "warning" if counts["quarantined"] or counts["held"] else "info",
        dataset=dataset,
        partition=partition,
        details={"received": account.received, **counts},
    )
