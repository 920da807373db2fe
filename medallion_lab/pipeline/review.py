"""The verdicts on a partition as a whole."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from medallion_lab.contract.rules import Builtin, Rule
from medallion_lab.gate.conditions import inputs
from medallion_lab.gate.measures import as_measure, compare, within_bounds
from medallion_lab.gate.verdict import Verdict
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.task import Task
from medallion_lab.sources.readers import Records
from medallion_lab.warehouse import deliveries, gold
from medallion_lab.warehouse.db import DatabaseError, complaint
from medallion_lab.wording import listed, percent, share_of

# The connection, the server's resources or an operator ended the query: that is no verdict.
INTERRUPTIONS = ("08", "53", "57", "58")


def on_columns(task: Task, opened: Mapping[int, Records]) -> list[Verdict]:
    dataset, lost, extra = task.dataset, [], []
    for delivery in task.deliveries:
        records, headers = opened[delivery.id], dataset.headers(delivery.source)
        if missing := [name for name in records.missing if name not in dataset.absent(task.partition)]:
            names = [name if headers[name] == name else f"{name} ('{headers[name]}')" for name in missing]
            lost.append(f"{delivery.file} has no column {listed(names, 12)}")
        # Where columns are missing, what was taken for the header may be a record.
        if records.extra and not (missing and dataset.sensitive):
            extra.append(f"{delivery.file} also has {listed([name[:63] for name in records.extra], 12)}")
    found = ((Builtin.COLUMNS, lost), (Builtin.EXTRA, extra))
    return [Verdict.unless(dataset.rules[name], listed(problems, 3, "; ")) for name, problems in found]


def on_sources(task: Task) -> list[Verdict]:
    rule = task.dataset.rules.get(Builtin.COMPLETE)
    problem = f"nothing has come from {listed(task.awaited)}" if task.awaited else None
    return [Verdict.unless(rule, problem)] if rule else []


def on_deliveries(run: Run, task: Task) -> list[Verdict]:
    received: Counter[int] = Counter()
    for tally in deliveries.tallies(run.db, task.ids):
        received[tally.delivery_id] += tally.records
    problems = {
        Builtin.NOT_EMPTY: [f"{d.file} is empty" for d in task.deliveries if not received[d.id]],
        Builtin.NOT_RESENT: [f"{d.file} has the same bytes as {o.file}" for d, o in task.resent if received[d.id]],
    }
    rules = task.dataset.rules
    return [
        Verdict.unless(rules[name], listed(p, 3, "; "), received.total())
        for name, p in problems.items()
        if name in rules
    ]


def on_share(task: Task, counts: Counter[str], causes: Sequence[Verdict], deleted: int = 0, of: int = 0) -> Verdict:
    """`block_above`. Whoever owns the rule that most records fail owns the block."""
    rule, limit = task.dataset.rules[Builtin.BLOCK_ABOVE], task.dataset.spec.block_above
    quarantined, received, tail = counts["quarantined"], counts.total(), f"; the limit is {percent(limit)}"
    if deleted > limit * of:
        return Verdict(rule, "failed", f"the snapshot deletes {share_of(deleted, of, 'row')}{tail}", deleted, of)
    observed = f"{share_of(quarantined, received, 'record')} {'is' if quarantined == 1 else 'are'} quarantined"
    if quarantined <= limit * received:
        return Verdict(rule, "passed", observed, total_rows=received)
    causes = [v for v in causes if v.failed_rows and not v.rule.observes and v.rule.kind != "references"]
    causes.sort(key=lambda verdict: -verdict.failed_rows)
    why = listed([f"{v.rule.name} ({v.failed_rows:,})" for v in causes], 3)
    owned = replace(rule, owner=causes[0].rule.owner) if causes else rule
    return Verdict(
        owned, "failed", f"{observed}, by {why}{tail}", quarantined, received, causes[0].sample if causes else []
    )


def on_change(run: Run, task: Task, measures: Mapping[str, Decimal | None], total: int) -> list[Verdict]:
    verdicts = []
    for name, value in measures.items():
        rule = task.dataset.rules[name]
        hide = not task.dataset.sensitive.isdisjoint(inputs(run.engine, rule, task.dataset.columns))
        passed, words = compare(rule, value, task.baselines[name], hide=hide)
        verdicts.append(Verdict(rule, "passed" if passed else "failed", words, total_rows=total))
    return verdicts


def on_queries(run: Run, rules: Sequence[Rule], partition: str | None, total: int) -> list[Verdict]:
    """Within a transaction, in which the rows to be judged are in place."""
    verdicts = []
    for rule in rules:
        hide = run.product.exposes(rule)
        try:
            values, value = gold.one_value(run.db, run.product, rule.sql, partition)
        except DatabaseError as error:
            if not error.pgcode or error.pgcode.startswith(INTERRUPTIONS):
                raise
            verdicts.append(Verdict.raised(rule, type(error).__name__ if hide else complaint(error), total))
            continue
        if values > 1:
            verdicts.append(Verdict.raised(rule, "the query gave more than one value", total))
        else:
            verdicts.append(within_bounds(rule, as_measure(value), total, hide=hide))
    return verdicts
