"""One dataset's partitions, taken in the order and on the terms of a run, into a shadow of its Silver."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from medallion_lab.contract.rules import Builtin
from medallion_lab.errors import UnreadableError
from medallion_lab.gate.parcel import Parcel
from medallion_lab.gate.partition import PartitionGate, RespeltError
from medallion_lab.gate.verdict import Verdict
from medallion_lab.pipeline import review
from medallion_lab.pipeline.load import BlockedError, Judgement, judged_partition, states_of
from medallion_lab.pipeline.parcels import from_bronze
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.settle import blocks_across, verdicts_across
from medallion_lab.pipeline.standing import Standing
from medallion_lab.pipeline.task import Task, waived_rules
from medallion_lab.pipeline.timetable import awaited
from medallion_lab.pipeline.trial.history import Past
from medallion_lab.sources.readers import Records
from medallion_lab.warehouse.db import Name
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.warehouse.shadow import ShadowStore

OFFENDERS = Name("offenders")


class Rehearsal:
    def __init__(
        self,
        run: Run,
        store: ShadowStore,
        past: Past,
        new: Sequence[Delivery],
        read: Callable[[Delivery], Records],
        *,
        waive_changes: bool,
    ) -> None:
        """`run.db` is the shadow. With `waive_changes`, an operator lets through whatever a `change` rule stops."""
        self.run, self.store, self.dataset, self.past, self._open = run, store, store.dataset, past, read
        self.deliveries = {delivery.id: delivery for delivery in (*past.deliveries, *new)}
        self.partitions = dict(past.partitions)
        self.judged: set[str] = set()
        self._waived = {rule.name for rule in self.dataset.rules_of("change") if waive_changes}

    @property
    def standing(self) -> Standing:
        return Standing(self.dataset, list(self.deliveries.values()))

    def perform(self, revisions: dict[str, int]) -> None:
        self.store.create()
        for delivery in self.deliveries.values():
            self.store.note(delivery, self.past.intakes[delivery.id].turn if delivery.id in self.past.intakes else 0)
        if self.past.rows:
            self.store.db.insert(self.store.table, self.past.rows.reader(), ("_tags", "_faults", "_failed"))
            self.store.settle(list(self.deliveries))
        while self._go_through(revisions):
            pass
        self.partitions = {name: self.partitions[name] for name in sorted(self.standing.live)}

    def measure(self, deliveries: Sequence[Delivery]) -> Mapping[str, Decimal | None]:
        """What the `change` rules would make of a snapshot that has since been replaced."""
        related = [d for d in self.deliveries.values() if d.source in {own.source for own in deliveries}]
        with suppress(UnreadableError):
            opened = {delivery.id: self._open(delivery) for delivery in deliveries}
            parcels = [from_bronze(self.dataset, delivery, opened[delivery.id]) for delivery in deliveries]
            for parcel in parcels:
                parcel.absent |= set(opened[parcel.delivery].missing)
            while True:
                with suppress(RespeltError):
                    gate = self._gate(related)
                    for _ in gate.judge(parcels):
                        pass
                    return gate.aggregates()[1]
        return {}

    def _go_through(self, revisions: dict[str, int]) -> bool:
        earlier: dict[str, list[Decimal]] = defaultdict(list)
        past, standing, stepped = self.past, self.standing, False
        for name in sorted({*standing.live, *(d.partition for d in standing.history if d.loaded == "live")}):
            owing = [source.name for source in awaited(self.dataset, name, standing.history, past.states)]
            before = self.partitions.get(name)
            task = Task(self.dataset, name, standing, before, past.decisions, past.patched, earlier, revisions, owing)
            if self._is_due(task):
                if self._load(task) if task.deliveries else self._unload(task):
                    revisions[self.dataset.name] += 1
                standing, stepped = self.standing, True
            if task.deliveries and self.partitions[name].status == "loaded":
                for rule, value in self.partitions[name].measures.items():
                    earlier[rule] += [] if value is None else [Decimal(value)]
        return stepped

    def _is_due(self, task: Task) -> bool:
        before = task.before
        if not task.deliveries:
            return any(delivery.loaded == "live" for delivery in task.related)
        if before is None or before.stamp != task.stamp or task.awaits_replay:
            return True
        if before.status == "loaded" and self.dataset.rules_of("unique"):
            waived = waived_rules(task.decisions, task.partition, task.deliveries)
            if blocks_across(self.store, task.ids, verdicts_across(self.store, task.ids), waived):
                return True
        liftable = task.partition not in self.judged and any(block["rule"] in self._waived for block in before.blocks)
        return liftable or before.context != task.context(blocked=before.status != "loaded")

    def _unload(self, task: Task) -> bool:
        changed = self._replace_deliveries(task)
        self.store.settle(list(self.deliveries))
        self.deliveries |= changed
        return True

    def _load(self, task: Task) -> bool:
        """Give whether the partition passed."""
        judgement, opened, offenders = Judgement(), {}, []
        try:
            for delivery in task.deliveries:
                opened[delivery.id] = self._open(delivery)
            judgement.verdicts = [*review.on_sources(task), *review.on_columns(task, opened)]
            if not self._blocks(task, judgement):
                parcels = [from_bronze(self.dataset, d, opened[d.id]) for d in task.deliveries]
                offenders = self._try(task, parcels, judgement)
        except UnreadableError as error:
            judgement.verdicts.append(Verdict.unless(self.dataset.rules[Builtin.READABLE], str(error)))
        for records in () if judgement.counts else opened.values():
            with suppress(UnreadableError):
                for batch in records.batches():
                    judgement.counts["blocked"] += batch.num_rows
        self.store.db.execute("delete from offenders where delivery_id = any ({ids})", ids=task.ids)
        for table in offenders:
            self.store.db.insert(OFFENDERS, table)
        return self._conclude(task, judgement)

    def _try(self, task: Task, parcels: Sequence[Parcel], judgement: Judgement) -> list[pa.Table]:
        """Give the quarantined records, if the partition is blocked."""
        offenders: list[pa.Table] = []
        with suppress(BlockedError):
            while True:
                with suppress(RespeltError), self.store.db.transaction():
                    changed = self._replace_rows(task, parcels, judgement)
                    if self._blocks(task, judgement):
                        query = "select * from ({aside}) where state = 'quarantined'"
                        offenders.append(self.store.db.batches(query, aside=self.store.aside(task.ids)).read_all())
                        raise BlockedError
                    self.deliveries |= changed
                    break
        return offenders

    def _replace_rows(self, task: Task, parcels: Sequence[Parcel], judgement: Judgement) -> dict[int, Delivery]:
        run, gate = self.run, self._gate(task.related)
        snapshots = [d.id for d in task.related if d.loaded and d.source in task.standing.snapshots]
        rows_before = states_of(run, snapshots)["accepted"]
        changed = self._replace_deliveries(task)
        run.listener.progress(f"Judging {task.label}")
        for judged in gate.judge(parcels):
            self.store.add(judged.rows)
        deletions = self.store.settle(list(self.deliveries))
        counts = judgement.counts = states_of(run, task.ids)
        deleted = max(deletions, rows_before - counts.total()) if task.is_new_snapshot else 0
        on_rows = [*gate.row_verdicts(), *verdicts_across(self.store, task.ids)]
        metrics, judgement.measures = gate.aggregates()
        judgement.verdicts += [
            *review.on_deliveries(run, task),
            *on_rows,
            *metrics,
            *review.on_change(run, task, judgement.measures, gate.total),
            review.on_share(task, counts, on_rows, deleted, rows_before),
        ]
        if task.is_snapshot:
            found = {self.dataset.rules[name].sql: str(v) for name, v in judgement.measures.items() if v is not None}
            changed[task.ids[-1]] = replace(changed[task.ids[-1]], measures=found)
        return changed

    def _replace_deliveries(self, task: Task) -> dict[int, Delivery]:
        """Give the deliveries as they will be if the partition passes."""
        loaded = [d for d in task.related if d.loaded]
        past = [d for d in loaded if d.id in task.standing.remembered and d.id not in task.ids]
        gone = [d for d in loaded if d not in past]
        self.store.replace([d.id for d in gone], [d.id for d in past], task.ids)
        return {
            **{d.id: replace(d, loaded=None) for d in gone},
            **{d.id: replace(d, loaded="past") for d in past},
            **{d.id: replace(d, loaded="live", admitted=True) for d in task.deliveries},
        }

    def _conclude(self, task: Task, judgement: Judgement) -> bool:
        blocks = self._blocks(task, judgement)
        self.judged.add(task.partition)
        self.partitions[task.partition] = judged_partition(task, judgement, blocks, self.run.id)
        return not blocks

    def _blocks(self, task: Task, judgement: Judgement) -> list[Verdict]:
        return [v for v in task.blocks(judgement.verdicts) if v.final or v.rule.name not in self._waived]

    def _gate(self, related: Sequence[Delivery]) -> PartitionGate:
        patches = self.past.patches
        if patches.num_rows:
            patches = patches.filter(pc.is_in(patches["delivery"], pa.array([d.id for d in related], pa.int64())))
        return PartitionGate(self.run.engine, self.dataset, patches)
