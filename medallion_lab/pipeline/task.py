"""All that decides one partition's fate, gathered from the ledger."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from medallion_lab.contract.model import Dataset, fingerprint
from medallion_lab.gate.measures import baseline
from medallion_lab.gate.verdict import Verdict
from medallion_lab.pipeline.standing import Standing
from medallion_lab.warehouse.db import Row
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.warehouse.partitions import Partition


def content_of(deliveries: Sequence[Delivery]) -> str:
    """Names the data that a waiver saw."""
    return fingerprint(sorted(delivery.sha256 for delivery in deliveries))


def waived_rules(decisions: Sequence[Row], partition: str, deliveries: Sequence[Delivery]) -> set[str]:
    waivers = (d.details for d in decisions if d.verb == "waive" and d.partition == partition)
    return {waiver["rule"] for waiver in waivers if waiver["content"] == content_of(deliveries)}


def unwaived_blocks(verdicts: Sequence[Verdict], waived: Collection[str]) -> list[Verdict]:
    return [v for v in verdicts if v.blocks and (v.final or v.rule.name not in waived)]


def past_stamp(dataset: Dataset, standing: Standing, decisions: Sequence[Row]) -> str:
    """Past snapshots keep only what later ones changed, so they are read again when a sound row of those goes.

    So they are for a fix to a snapshot that has not passed, which has no row to stand for their like records.
    """
    kept_out = {delivery.id for delivery in standing.history if not delivery.admitted}
    decided = [
        d.id
        for d in decisions
        if d.verb in ("withdraw", "undo") or d.on_sound or (d.verb == "fix" and kept_out & set(d.details["deliveries"]))
    ]
    return fingerprint(dataset.fingerprint, standing.corrected, decided)


@dataclass(frozen=True)
class Task:
    dataset: Dataset
    partition: str
    standing: Standing
    before: Partition | None
    decisions: Sequence[Row]
    patched: Mapping[int, int]
    """The last decision that patched each delivery."""
    earlier: Mapping[str, Sequence[Decimal]]
    """For each `change` rule, the measures of the unblocked partitions before this one."""
    revisions: Mapping[str, int]
    awaited: Sequence[str]
    """The sources that owe it a delivery."""
    lifted: Collection[str] = ()
    """The rules that count as waived, in a backtest."""

    @property
    def label(self) -> str:
        return f"{self.dataset.name} {self.partition}"

    @property
    def deliveries(self) -> list[Delivery]:
        return self.standing.live.get(self.partition, [])

    @property
    def ids(self) -> list[int]:
        return [delivery.id for delivery in self.deliveries]

    @cached_property
    def related(self) -> list[Delivery]:
        return self.standing.related(self.partition)

    @property
    def outgoing(self) -> tuple[list[Delivery], list[Delivery]]:
        """The loaded deliveries whose rows go when it is loaded, and the snapshots whose rows stay as the past."""
        loaded = [d for d in self.related if d.loaded]
        staying = self.standing.remembered.difference(self.ids)
        return [d for d in loaded if d.id not in staying], [d for d in loaded if d.id in staying]

    @property
    def waived(self) -> set[str]:
        return waived_rules(self.decisions, self.partition, self.deliveries).union(self.lifted)

    @property
    def is_newest(self) -> bool:
        return self.partition == max(self.standing.live)

    @property
    def is_new_snapshot(self) -> bool:
        return any(d.source in self.standing.snapshots and not d.admitted for d in self.deliveries)

    @property
    def resent(self) -> list[tuple[Delivery, Delivery]]:
        pairs = [] if self.dataset.key else [(d, self.standing.resent(d)) for d in self.deliveries]
        return [(delivery, original) for delivery, original in pairs if original]

    @property
    def stamp(self) -> str:
        return fingerprint(
            self.dataset.fingerprint, self.ids, [original.id for _, original in self.resent], self.awaited
        )

    @property
    def decision(self) -> int:
        """The last decision that bears on the partition."""
        waivers = [d.id for d in self.decisions if d.verb == "waive" and d.partition == self.partition]
        return max([0, *waivers, *(self.patched.get(d.id, 0) for d in self.related if self.patched)])

    @property
    def awaits_replay(self) -> bool:
        return self.before is not None and self.before.decision < self.decision

    @property
    def may_patch_unlisted(self) -> bool:
        """A record that other records once set aside may have its like, never set aside, in another file."""
        applied = self.before.decision if self.before else 0
        pending = (d for d in self.decisions if d.on_sound and d.id > applied)
        shares_source = len({delivery.source for delivery in self.deliveries}) < len(self.deliveries)
        files = {d.id for d in self.related if (shares_source if d.id in self.ids else d.partition != self.partition)}
        return any(files.intersection(d.details["deliveries"]) for d in pending)

    @property
    def past_stamp(self) -> str:
        return past_stamp(self.dataset, self.standing, self.decisions)

    @property
    def is_snapshot(self) -> bool:
        return all(delivery.source in self.standing.snapshots for delivery in self.deliveries)

    @cached_property
    def baselines(self) -> dict[str, Decimal | None]:
        earlier = self.earlier
        if self.is_snapshot:
            # By the rule's SQL, which outlasts other edits to the contract: a past snapshot is not measured again.
            before = [d for d in self.related if d.position < self.deliveries[-1].position and not d.withdrawn]
            before.sort(key=lambda delivery: delivery.position)
            earlier = {
                rule.name: [Decimal(d.measures[rule.sql]) for d in before if rule.sql in d.measures]
                for rule in self.dataset.rules_of("change")
            }
        return {rule.name: baseline(rule, earlier.get(rule.name, ())) for rule in self.dataset.rules_of("change")}

    def context(self, *, blocked: bool) -> str:
        """What its verdicts depend on outside its own records."""
        dataset = self.dataset
        read = (
            {name for rule in dataset.rules_of("query") for name in rule.reads} if blocked or self.is_newest else set()
        )
        if not blocked:
            read.discard(dataset.name)
        elif dataset.rules_of("unique"):
            # A held record claims no value, so parents have a say too.
            read |= {dataset.name, *dataset.reads}
        elif self.standing.snapshots:
            read.add(dataset.name)
        return fingerprint(self.baselines, [self.revisions[name] for name in sorted(read)])

    def by_sql(self, measures: Mapping[str, Decimal | None]) -> dict[str, str]:
        """A snapshot's measures, as its successors look them up."""
        return {self.dataset.rules[name].sql: str(value) for name, value in measures.items() if value is not None}

    def blocks(self, verdicts: Sequence[Verdict]) -> list[Verdict]:
        return unwaived_blocks(verdicts, self.waived)
