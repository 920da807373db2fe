"""What is wrong with a product right now, from stored evidence alone."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from medallion_lab.contract.model import Product
from medallion_lab.contract.rules import Builtin, Rule
from medallion_lab.pipeline.task import waived_rules
from medallion_lab.pipeline.timetable import lateness
from medallion_lab.warehouse import decisions, deliveries, partitions, quarantine, releases
from medallion_lab.warehouse.db import Db
from medallion_lab.wording import counted, percent, share_of

REASON = '--reason "…"'
RESEND = (Builtin.READABLE, Builtin.COLUMNS, Builtin.NOT_EMPTY, Builtin.NOT_RESENT)


@dataclass(frozen=True)
class Finding:
    layer: str
    dataset: str
    partition: str | None
    rule: str
    severity: str
    action: str
    """`block` holds back publication."""
    owner: str
    expected: str
    observed: str
    next_step: str
    failed_rows: int = 0
    final: bool = False
    """No decision can lift it."""
    sample: list[dict[str, Any]] = field(default_factory=list)

    @property
    def key(self) -> tuple[str, str, str]:
        return self.layer, self.dataset, self.rule

    @property
    def blocks(self) -> bool:
        return self.action == "block"

    @property
    def is_told(self) -> bool:
        return self.severity != "info" or self.action != "observe"

    @property
    def alerts(self) -> bool:
        """Waiting for a source is no incident; its lateness is."""
        return self.is_told and self.rule != Builtin.COMPLETE

    @property
    def sentence(self) -> str:
        subject = f"{self.dataset} {self.partition}" if self.partition else self.dataset
        if self.layer == "bronze":
            return f"{self.observed}."
        if self.rule == Builtin.COMPLETE:
            return f"{subject} is waiting: {self.observed}."
        verb = {"silver": "is blocked by", "gold": "is rejected by"}[self.layer] if self.blocks else "fails"
        expected = "" if self.rule in tuple(Builtin) else f" (expected: {self.expected})"
        return f"{subject} {verb} {self.rule}: {self.observed}{expected}."


def findings(db: Db, product: Product) -> list[Finding]:
    """One for each rule and partition, the blocks first."""
    found: dict[object, Finding] = {}
    kinds = obstacles, _in_gold, _set_aside, _observed, late_sources
    for finding in (finding for kind in kinds for finding in kind(db, product)):
        found.setdefault((finding.key, finding.partition), finding)
    return sorted(found.values(), key=lambda finding: not finding.blocks)


def obstacles(db: Db, product: Product) -> list[Finding]:
    """What keeps any candidate from being certified, however good its Gold."""
    return [*_stopped_sources(db, product), *_blocked_partitions(db, product), *_over_the_limit(db, product)]


def from_evidence(layer: str, table: str, partition: str | None, verdict: Mapping[str, Any], next_step: str) -> Finding:
    keys = ("rule", "severity", "action", "owner", "expected", "observed", "failed_rows", "final", "sample")
    return Finding(layer, table, partition, next_step=next_step, **{key: verdict[key] for key in keys})


def gold_failures(evidence: Mapping[str, Any]) -> Iterator[Finding]:
    for table, verdicts in evidence.get("verdicts", {}).items():
        for verdict in verdicts:
            if verdict["status"] in ("failed", "error") and not verdict.get("approved"):
                step = f"Correct the data; or, if it is right:  medallion approve {REASON}"
                if verdict["rule"] == Builtin.COMPATIBLE:
                    step = "Keep the column, or change that view; then:  medallion run"
                elif verdict["final"]:
                    step = "Mend the rule in the product file, then:  medallion run"
                elif verdict["action"] != "block":
                    step = "Look:  medallion status"
                yield from_evidence("gold", table, None, verdict, step)


def unjudged(product: Product, evidence: Mapping[str, Any]) -> Iterator[Finding]:
    """A Gold rule without a verdict has not passed. Consumers' views are judged only in publishing."""
    for table in product.gold.values():
        judged = {verdict["rule"] for verdict in evidence["verdicts"].get(table.name, ())} | {Builtin.COMPATIBLE}
        for rule in (rule for rule in table.rules.values() if rule.name not in judged):
            finding = _of_rule("gold", table.name, None, rule, "the rule did not run", "Next:  medallion reprocess")
            yield replace(finding, action="block", final=True)


def _of_rule(layer: str, table: str, partition: str | None, rule: Rule, observed: str, next_step: str) -> Finding:
    return Finding(
        layer, table, partition, rule.name, rule.severity, rule.action, rule.owner, rule.expected, observed, next_step
    )


def _look(dataset: str, partition: str) -> str:
    return f"Look:  medallion quarantine {dataset} --partition {partition}"


def _stopped_sources(db: Db, product: Product) -> Iterator[Finding]:
    for source in deliveries.source_states(db, product.name):
        dataset = product.datasets.get(source.dataset)
        if source.error and dataset and source.name in dataset.sources:
            rule = dataset.rules[Builtin.AVAILABLE]
            yield _of_rule("bronze", dataset.name, None, rule, source.error, "Mend the source, then:  medallion run")


def late_sources(db: Db, product: Product) -> Iterator[Finding]:
    for dataset in product.datasets.values():
        if rule := dataset.rules.get(Builtin.ON_TIME):
            kept_out = [p.partition for p in partitions.kept_out(db, product.name) if p.dataset == dataset.name]
            history = deliveries.of_dataset(db, product.name, dataset.name)
            states = deliveries.states_by_source(db, product.name, dataset.name)
            for partition, words in lateness(dataset, kept_out, history, states, datetime.now(UTC)):
                yield _of_rule("bronze", dataset.name, partition, rule, words, "Ask the source's owner for it.")


def _blocked_partitions(db: Db, product: Product) -> Iterator[Finding]:
    for partition in partitions.kept_out(db, product.name):
        if (name := partition.dataset) not in product.datasets:
            continue
        for verdict in partition.blocks:
            waive = f"medallion waive {name} --partition {partition.partition} --rule {shlex.quote(verdict['rule'])}"
            if verdict["rule"] in RESEND:
                files = [d.file for d in deliveries.by_id(db, partition.deliveries) if d.file in verdict["observed"]]
                withdraw = f"medallion withdraw {name} {shlex.quote(files[0]) if files else 'FILE'} {REASON}"
                step = f"Have it sent again, or mend the product file; then:  medallion run\nOr give it up:  {withdraw}"
            elif verdict["rule"] == Builtin.COMPLETE:
                step = f"It goes on by itself once they have. To go on without them:  {waive} {REASON}"
            elif verdict["final"]:
                step = "Mend the rule in the product file, then:  medallion run"
            elif verdict["sample"]:
                step = _look(name, partition.partition)
            else:
                step = f"Correct the data; or, if it is right:  {waive} {REASON}"
            yield from_evidence("silver", name, partition.partition, verdict, step)


def _over_the_limit(db: Db, product: Product) -> Iterator[Finding]:
    """Held records never block their partition, so that they can enter by themselves; but they count here."""
    for account in partitions.over_the_limit(db, product.name):
        if not (dataset := product.datasets.get(account.dataset)):
            continue
        decided = decisions.of_dataset(db, product.name, dataset.name)
        if Builtin.BLOCK_ABOVE not in waived_rules(
            decided, account.partition, deliveries.by_id(db, account.deliveries)
        ):
            share = share_of(account.aside, account.received, "record")
            observed = f"{share} are quarantined or held; the limit is {percent(dataset.spec.block_above)}"
            rule, step = dataset.rules[Builtin.BLOCK_ABOVE], _look(dataset.name, account.partition)
            yield replace(
                _of_rule("silver", dataset.name, account.partition, rule, observed, step), failed_rows=account.aside
            )


def _in_gold(db: Db, product: Product) -> Iterator[Finding]:
    if candidate := releases.latest_candidate(db, product.name):
        missing = unjudged(product, candidate.evidence) if candidate.contract == product.fingerprint else ()
        for finding in (*gold_failures(candidate.evidence), *missing):
            if finding.dataset in product.gold or finding.rule == Builtin.COMPATIBLE:
                yield finding


def _set_aside(db: Db, product: Product) -> Iterator[Finding]:
    for name, partition, rule_name, records in quarantine.open_counts(db, product.name):
        rule = product.datasets[name].rules.get(rule_name) if name in product.datasets else None
        if rule and not rule.observes:
            state = "held" if rule.kind == "references" else "quarantined"
            observed = f"{counted(records, 'record')} {'is' if records == 1 else 'are'} {state}"
            finding = _of_rule("silver", name, partition, rule, observed, _look(name, partition))
            yield replace(finding, action="isolate", failed_rows=records)


def _observed(db: Db, product: Product) -> Iterator[Finding]:
    for name, partition, verdict in partitions.latest_observations(db, product.name):
        if name in product.datasets:
            step = f'Look:  medallion sql "select * from {product.name}_silver.{name} where cardinality(_tags) > 0"'
            tagged = verdict["failed_rows"] and verdict["severity"] != "info"
            yield from_evidence("silver", name, partition, verdict, step if tagged else "Look:  medallion status")
