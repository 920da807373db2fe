"""One dataset's partitions, taken in the order and on the terms of a run, into a shadow of its Silver."""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from medallion_lab.errors import UnreadableError
from medallion_lab.gate.parcel import Parcel
from medallion_lab.gate.partition import PartitionGate, until_spelt
from medallion_lab.pipeline.judgement import BlockedError, Judgement, judge, rows_of_snapshots
from medallion_lab.pipeline.parcels import from_bronze
from medallion_lab.pipeline.refine import next_step
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.settle import blocks_across, verdicts_across
from medallion_lab.pipeline.standing import Standing
from medallion_lab.pipeline.task import Task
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

        def attempt() -> Mapping[str, Decimal | None]:
            gate = self._gate(related)
            deque(gate.judge(parcels), maxlen=0)
            return gate.aggregates()[1]

        try:
            opened = {delivery.id: self._open(delivery) for delivery in deliveries}
            parcels = [from_bronze(self.dataset, delivery, opened[delivery.id]) for delivery in deliveries]
            for parcel in parcels:
                parcel.absent |= set(opened[parcel.delivery].missing)
            return until_spelt(attempt)
        except UnreadableError:
            return {}

    def _go_through(self, revisions: dict[str, int]) -> bool:
        earlier: dict[str, list[Decimal]] = defaultdict(list)
        past, standing, stepped = self.past, self.standing, False
        for name in sorted({*standing.live, *(d.partition for d in standing.history if d.loaded == "live")}):
            owing = [source.name for source in awaited(self.dataset, name, standing.history, past.states)]
            before = self.partitions.get(name)
            known = past.decisions, past.patched, earlier, revisions, owing, self._waived
            task = Task(self.dataset, name, standing, before, *known)
            if self._is_due(task):
                if self._load(task) if task.deliveries else self._unload(task):
                    revisions[self.dataset.name] += 1
                standing, stepped = self.standing, True
            if task.deliveries and self.partitions[name].status == "loaded":
                for rule, value in self.partitions[name].measures.items():
                    earlier[rule] += [] if value is None else [Decimal(value)]
        return stepped

    def _is_due(self, task: Task) -> bool:
        """Whatever step a run would take, a rehearsal loads the partition whole."""
        if next_step(task):
            return True
        if not (before := task.before):
            return False
        if before.status == "loaded" and self.dataset.rules_of("unique"):
            return blocks_across(self.store, task.ids, verdicts_across(self.store, task.ids), task.waived)
        return task.partition not in self.judged and any(block["rule"] in self._waived for block in before.blocks)

    def _unload(self, task: Task) -> bool:
        changed = self._replace_deliveries(task)
        self.store.settle(list(self.deliveries))
        self.deliveries |= changed
        return True

    def _load(self, task: Task) -> bool:
        """Give whether the partition passed."""
        offenders: list[pa.Table] = []
        judgement = judge(task, self._open, partial(self._place, offenders))
        self.store.db.execute("delete from offenders where delivery_id = any ({ids})", ids=task.ids)
        for table in offenders:
            self.store.db.insert(OFFENDERS, table)
        self.judged.add(task.partition)
        self.partitions[task.partition] = judgement.partition(self.run.id)
        return not judgement.blocks

    def _place(self, offenders: list[pa.Table], parcels: Sequence[Parcel], judgement: Judgement) -> None:
        run, store, task = self.run, self.store, judgement.task
        with store.db.transaction():
            gate, rows_before = self._gate(task.related), rows_of_snapshots(run, task)
            changed = self._replace_deliveries(task)
            run.listener.progress(f"Judging {task.label}")
            for judged in gate.judge(parcels):
                store.add(judged.rows)
            judgement.weigh(run, store, gate, rows_before, store.settle(list(self.deliveries)))
            if judgement.blocks:
                query = "select * from ({aside}) where state = 'quarantined'"
                offenders.append(store.db.batches(query, aside=store.aside(task.ids)).read_all())
                raise BlockedError
        if task.is_snapshot:
            changed[task.ids[-1]] = replace(changed[task.ids[-1]], measures=task.by_sql(judgement.measures))
        self.deliveries |= changed

    def _replace_deliveries(self, task: Task) -> dict[int, Delivery]:
        """Give the deliveries as they will be if the partition passes."""
        gone, past = task.outgoing
        self.store.replace([d.id for d in gone], [d.id for d in past], task.ids)
        return {
            **{d.id: replace(d, loaded=None) for d in gone},
            **{d.id: replace(d, loaded="past") for d in past},
            **{d.id: replace(d, loaded="live", admitted=True) for d in task.deliveries},
        }

    def _gate(self, related: Sequence[Delivery]) -> PartitionGate:
        patches = self.past.patches
        if patches.num_rows:
            patches = patches.filter(pc.is_in(patches["delivery"], pa.array([d.id for d in related], pa.int64())))
        return PartitionGate(self.run.engine, self.dataset, patches)
