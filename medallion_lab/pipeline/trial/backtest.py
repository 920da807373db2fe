"""What each `change` rule, as it is written now, would have made of the past."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import groupby

from medallion_lab.contract.rules import Rule
from medallion_lab.gate.conditions import inputs
from medallion_lab.gate.measures import baseline, compare
from medallion_lab.gate.slices import Slice, Step, judge_slices
from medallion_lab.pipeline.standing import last_by_name
from medallion_lab.pipeline.trial.rehearsal import Rehearsal
from medallion_lab.pipeline.trial.scratch import gold_slices
from medallion_lab.pipeline.trial.session import Trial
from medallion_lab.wording import HIDDEN

Series = Sequence[tuple[str, Decimal | None]]


@dataclass(frozen=True)
class Backtest:
    layer: str
    table: str
    rule: str
    expected: str
    unit: str
    compared: int
    """Those that had a baseline."""
    rejected: list[dict[str, str]]
    """If an operator had let each one through before the next came."""
    rejected_unattended: int
    """If nobody had."""
    passing_bounds: dict[str, str]
    """The tightest whole percentages that reject none."""


@dataclass
class Backtests:
    rules: list[Backtest] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def backtest(trial: Trial, rehearsals: Mapping[str, Rehearsal]) -> Backtests:
    """A day that a dataset's `change` rule keeps out belongs to the past all the same."""
    changes = {(name, rule.name) for name, r in rehearsals.items() for rule in r.dataset.rules_of("change")}
    blocks = {
        (p.dataset, block["rule"]) for r in rehearsals.values() for p in r.partitions.values() for block in p.blocks
    }
    if changes.isdisjoint(blocks):
        return _look_back(trial, rehearsals)
    with trial.rehearse(waive_changes=True) as again:
        return _look_back(trial, again)


def _look_back(trial: Trial, rehearsals: Mapping[str, Rehearsal]) -> Backtests:
    result = Backtests()
    for name, rehearsal in rehearsals.items():
        result.rules += _on_dataset(rehearsal)
        blocked = [p for p in rehearsal.partitions.values() if p.blocks]
        result.left_out += [f"{name} {p.partition}: it is blocked by {p.blocks[0]['rule']}" for p in blocked]
    tables = [table for table in trial.product.gold.values() if table.rules_of("change")]
    result.left_out += [f"{t.name}: without a `slice` it has no days to compare" for t in tables if not t.spec.slice]
    for table, rule, slices in gold_slices(trial, rehearsals, [table for table in tables if table.spec.slice]):
        hide = table.sensitive
        unattended = sum(not step.passed for step in judge_slices(rule, slices, (), hide=hide))
        steps = [replace(step, slice=HIDDEN) if hide else step for step in _approving(rule, slices, hide=hide)]
        series = [(item.name, item.value) for item in slices]
        result.rules.append(_summary("gold", table.name, rule, "slice", series, steps, unattended))
    return result


def _on_dataset(rehearsal: Rehearsal) -> Iterator[Backtest]:
    dataset = rehearsal.dataset
    if not dataset.rules_of("change"):
        return
    whole = all(source.snapshot for source in dataset.sources.values())
    loaded = [p for p in rehearsal.partitions.values() if p.status == "loaded"]
    measured = _snapshots(rehearsal) if whole else [(p.partition, p.measures) for p in loaded]
    for rule in dataset.rules_of("change"):
        hide = not dataset.sensitive.isdisjoint(inputs(rehearsal.run.engine, rule, dataset.columns))
        found = [(name, values[rule.name]) for name, values in measured if rule.name in values]
        series = [(name, None if value is None else Decimal(value)) for name, value in found]
        # A waived partition is its successor's baseline like any other.
        steps = [Step(name, *compare(rule, value, base, hide=hide)) for name, value, base in _baselines(rule, series)]
        slices = [Slice(name, value, None, in_candidate=True, in_release=False) for name, value in series]
        unattended = sum(not step.passed for step in judge_slices(rule, slices, (), hide=hide))
        yield _summary("silver", dataset.name, rule, "snapshot" if whole else "partition", series, steps, unattended)


def _snapshots(rehearsal: Rehearsal) -> list[tuple[str, Mapping[str, Decimal | str | None]]]:
    """Each state that the dataset's whole content has been in since the last pruned one, measured from Bronze."""
    passed = sorted(
        (d for d in rehearsal.deliveries.values() if d.admitted and not d.withdrawn), key=lambda d: d.position
    )
    runs = {id_: intake.run_id for id_, intake in rehearsal.past.intakes.items()}
    dated = any(source.dated for source in rehearsal.dataset.sources.values())
    seen, states = [], []
    for number, ((partition, _), group) in enumerate(
        groupby(passed, lambda d: (d.partition, dated or runs.get(d.id))), 1
    ):
        seen += list(group)
        content = last_by_name(delivery for delivery in seen if delivery.partition == partition)
        states.append((partition if dated else f"snapshot {number}", content))
        if any(delivery.pruned for delivery in content):
            states.clear()
    return [(name, rehearsal.measure(content)) for name, content in states]


def _approving(rule: Rule, slices: Sequence[Slice], *, hide: bool) -> list[Step]:
    """The slices that fail when they come one by one, and each that fails is approved."""
    failed: list[Step] = []
    slices, names = list(slices), [item.name for item in slices]
    while True:
        steps = judge_slices(rule, slices, {step.slice for step in failed}, hide=hide)
        if not (first := next((step for step in steps if not step.passed), None)):
            return failed
        failed.append(first)
        cut = names.index(first.slice) + 1
        slices[:cut] = [replace(item, published=item.value, in_release=True) for item in slices[:cut]]


def _baselines(rule: Rule, series: Series) -> Iterator[tuple[str, Decimal | None, Decimal]]:
    """Each value that has a baseline, given that all before it are trusted."""
    earlier: list[Decimal] = []
    for name, value in series:
        if base := baseline(rule, earlier):
            yield name, value, base
        earlier += [] if value is None else [value]


def _summary(
    layer: str, table: str, rule: Rule, unit: str, series: Series, steps: Sequence[Step], unattended: int
) -> Backtest:
    moves = [
        Decimal(-1) if value is None else (value - base) / abs(base) for _, value, base in _baselines(rule, series)
    ]
    widest = {"max_drop": -min([Decimal(), *moves]), "max_rise": max([Decimal(), *moves])}
    bounds = {key: f"{math.ceil(100 * move)}%" for key, move in widest.items() if getattr(rule.spec, key) is not None}
    rejected = [{"name": step.slice, "observed": step.words} for step in steps if not step.passed]
    return Backtest(
        layer, table, rule.name, rule.expected, unit, len(moves), rejected, unattended, bounds if moves else {}
    )
