"""What a trial found."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from medallion_lab.contract.rules import Builtin
from medallion_lab.gate.verdict import Verdict
from medallion_lab.pipeline.findings import Finding, from_evidence
from medallion_lab.pipeline.task import waived_rules
from medallion_lab.pipeline.trial.rehearsal import Rehearsal
from medallion_lab.pipeline.trial.session import Trial
from medallion_lab.warehouse.db import Row
from medallion_lab.warehouse.deliveries import states_of
from medallion_lab.warehouse.partitions import STATES, Partition
from medallion_lab.warehouse.shadow import SQL
from medallion_lab.wording import counted, listed, percent, share_of


@dataclass
class Report:
    history: bool
    stopped: Sequence[str]
    accounts: list[dict[str, Any]] = field(default_factory=list)
    """As `medallion.accounts` would be."""
    findings: list[Finding] = field(default_factory=list)
    records_moved: list[dict[str, Any]] = field(default_factory=list)
    """Of deliveries that the ledger has already."""
    partitions_moved: list[dict[str, Any]] = field(default_factory=list)
    not_judged: list[str] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        return 1 if self.stopped else 3 if any(finding.blocks for finding in self.findings) else 0


def report_on(trial: Trial, rehearsals: Mapping[str, Rehearsal]) -> Report:
    report = Report(bool(trial.history.datasets), trial.inbox.stopped, not_judged=list(_not_judged(trial, rehearsals)))
    for name, rehearsal in rehearsals.items():
        named = {one.arrival.partition for one in trial.named if one.dataset == name}
        _add(report, rehearsal, [p for p in rehearsal.partitions.values() if not trial.named or p.partition in named])
    report.findings.sort(key=lambda finding: (finding.blocks, finding.key))
    return report


def _add(report: Report, rehearsal: Rehearsal, partitions: Sequence[Partition]) -> None:
    db, dataset, past = rehearsal.store.db, rehearsal.dataset, rehearsal.past
    loaded = [id_ for p in partitions if p.status == "loaded" for id_ in p.deliveries]
    blocked = [id_ for p in partitions if p.status != "loaded" for id_ in p.deliveries]
    observing = [rule.name for rule in dataset.rules.values() if rule.observes]
    db.execute(SQL["outcome"], aside=rehearsal.store.aside(loaded), blocked=blocked, observing=observing)
    by_rule = db.rows(SQL["by_rule"])
    for partition in partitions:
        name = partition.partition
        is_in = partition.status == "loaded"
        counts = states_of(db, partition.deliveries) if is_in else Counter(partition.counts)
        place = {"dataset": dataset.name, "partition": name, "status": partition.status}
        report.accounts.append({**place, "received": counts.total(), **{state: counts[state] for state in STATES}})
        found: dict[str, Finding] = {}
        for finding in _findings(rehearsal, partition, counts, [row for row in by_rule if row.partition == name]):
            found.setdefault(finding.rule, finding)
        report.findings += found.values()
        before = past.partitions.get(name)
        if before and before.status != partition.status:
            rules = [block["rule"] for block in partition.blocks or before.blocks]
            report.partitions_moved.append({**place, "was": before.status, "rules": rules})
    known = [id_ for id_ in (*loaded, *blocked) if id_ in past.intakes]
    moves = db.rows(SQL["moves"], known=known, blocked=blocked) if known else []
    for total in (move for move in moves if move.rule is None):
        by = {move.rule: move.records for move in moves if move.fate == total.fate and move.rule}
        report.records_moved.append(
            {"dataset": dataset.name, "fate": total.fate, "records": total.records, "rules": by}
        )


def _findings(
    rehearsal: Rehearsal, partition: Partition, counts: Counter[str], aside: Sequence[Row]
) -> Iterator[Finding]:
    dataset, name = rehearsal.dataset, partition.partition

    def finding(evidence: Mapping[str, Any]) -> Finding:
        return from_evidence("silver", dataset.name, name, evidence, "")

    yield from map(finding, partition.blocks)
    out, limit = counts["quarantined"] + counts["held"], dataset.spec.block_above
    waived = waived_rules(rehearsal.past.decisions, name, [rehearsal.deliveries[id_] for id_ in partition.deliveries])
    if not partition.blocks and out > limit * counts.total() and Builtin.BLOCK_ABOVE not in waived:
        observed = f"{share_of(out, counts.total(), 'record')} are quarantined or held; the limit is {percent(limit)}"
        yield finding(Verdict(dataset.rules[Builtin.BLOCK_ABOVE], "failed", observed, out).evidence())
    for row in (row for row in aside if row.rule in dataset.rules):
        observed = f"{counted(row.records, 'record')} would be {row.state}"
        sample = partition.verdicts.get(row.rule, {}).get("sample") or [{f"_{k}": v for k, v in row.first.items()}]
        verdict = Verdict(dataset.rules[row.rule], "failed", observed, row.records, sample=sample, whole=False)
        yield replace(finding(verdict.evidence()), action="isolate")
    observations = (v for v in partition.verdicts.values() if v["status"] == "failed" and v["action"] == "observe")
    yield from map(finding, observations)


def _not_judged(trial: Trial, rehearsals: Mapping[str, Rehearsal]) -> Iterator[str]:
    for rehearsal in rehearsals.values():
        dataset = rehearsal.dataset
        for source in dataset.sources.values():
            if not source.spec.files:
                yield f"what {dataset.label(source.name)} would send now: it is a SQL database"
            elif not any(delivery.source == source.name for delivery in rehearsal.deliveries.values()):
                yield f"{dataset.label(source.name)}: no file was found at {source.where}"
        for rule in dataset.rules_of("query"):
            yield f"the rule {rule.name} of {dataset.name}: a `query` needs PostgreSQL"
    for one in trial.named:
        if one.arrival.partition not in rehearsals[one.dataset].partitions:
            yield f"{one.arrival.file}: a run would not keep it, as it is withdrawn or a later snapshot replaces it"
    if trial.product.gold:
        yield f"Gold ({listed(list(trial.product.gold))}): its queries and rules need PostgreSQL"
