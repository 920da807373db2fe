"""The gate between a Gold candidate and its certification."""

from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa

from medallion_lab.contract.model import GoldTable
from medallion_lab.contract.rules import Rule
from medallion_lab.gate import expectations
from medallion_lab.gate.conditions import breaks, inputs
from medallion_lab.gate.engine import EXPRESSION_ERRORS, Engine, complaint, nested, one_row, quoted, select
from medallion_lab.gate.frames import column_types
from medallion_lab.gate.measures import as_measure, within_bounds
from medallion_lab.gate.slices import Slice, Step, judge_slices
from medallion_lab.gate.verdict import SAMPLE_SIZE, Verdict
from medallion_lab.wording import HIDDEN, listed

JUDGED_HERE = ("column", "unique", "check", "metric", "change", "expect", "suite")
SLICES_SHOWN = 31


def needed_columns(engine: Engine, table: GoldTable, columns: Collection[str]) -> list[str]:
    read = {name for rule in table.rules_of(*JUDGED_HERE) for name in inputs(engine, rule, columns)}
    return [name for name in columns if name in read or name == table.spec.slice]


class TableGate:
    """`rows` and `published` have the columns that the rules need, and `_slice`, which names each row's slice."""

    def __init__(
        self, engine: Engine, table: GoldTable, rows: pa.RecordBatchReader, published: pa.RecordBatchReader | None
    ) -> None:
        self.engine, self.table = engine, table
        self.types = column_types(rows.schema)
        del self.types["_slice"]
        self._has_release = published is not None
        for relation, reader in (("candidate", rows), ("published", published)):
            if reader is not None:
                engine.register("batch", reader)
                engine.execute(f"create or replace table {relation} as select * from batch")
        (self.total,) = one_row(engine, "select count(*) from candidate")
        self.failed_slices: dict[str, list[str]] = {}

    def judge(self, rule: Rule, approved: Collection[str]) -> Verdict:
        try:
            if rule.kind == "metric":
                (value,) = one_row(self.engine, f"select {nested(rule.sql)} from candidate")
                return within_bounds(rule, as_measure(value), self.total, hide=self.table.sensitive)
            if rule.kind == "change":
                return self._change(rule, approved)
            return self._expect(rule) if rule.expectations else self._on_rows(rule)
        except EXPRESSION_ERRORS as error:
            return Verdict.raised(rule, complaint(error, hide_values=self.table.sensitive), self.total)

    def _on_rows(self, rule: Rule) -> Verdict:
        cell = quoted(rule.column)
        if rule.kind == "unique":
            failing = f"{cell} in (select {cell} from candidate group by 1 having count(*) > 1)"
        else:
            failing = breaks(rule, self.types) + (f" or {cell} is null" if rule.spec.required else "")
        (failed,) = one_row(self.engine, f"select count(*) from candidate where {failing}")
        first = self.engine.sql(f"select * from candidate where {failing} limit {SAMPLE_SIZE}").to_arrow_table()
        return Verdict.on_rows(rule, failed, self.total, self._sample(first))

    def _expect(self, rule: Rule) -> Verdict:
        rows = self.engine.table("candidate").to_arrow_table()
        frame = rows.select(inputs(self.engine, rule, self.types))
        outcome = expectations.evaluate(rule, frame, self.types, self.table.timezone, hide=self.table.sensitive)
        first = rows.take(pa.array(outcome.positions[:SAMPLE_SIZE], pa.int64()))
        on_rows = Verdict.on_rows(rule, len(outcome.positions), self.total, self._sample(first))
        return outcome.attached_to(outcome.whole or on_rows)

    def _sample(self, rows: pa.Table) -> list[dict[str, str]]:
        if self.table.sensitive or not self.types:
            return []
        texts = select(self.engine, "select columns(* exclude (_slice))::varchar from batch", rows)
        return list(texts.rename_columns(list(self.types)).to_pylist())

    def slices(self, rule: Rule) -> list[Slice]:
        order = f"any_value({quoted(self.table.spec.slice)})" if self.table.spec.slice else "0"
        measure = f"select _slice, {order} as position, {nested(rule.sql)} as value"
        now = f"{measure} from candidate group by _slice"
        before = f"{measure} from published group by _slice" if self._has_release else f"{now} limit 0"
        query = f"""
            select _slice, c.value, p.value, c._slice is not null, p._slice is not null
            from ({now}) c full join ({before}) p using (_slice) order by coalesce(c.position, p.position), _slice"""
        return [
            Slice(name, as_measure(value), as_measure(published), in_candidate, in_release)
            for name, value, published, in_candidate, in_release in self.engine.execute(query).fetchall()
        ]

    def _change(self, rule: Rule, approved: Collection[str]) -> Verdict:
        slices = self.slices(rule)
        steps = judge_slices(rule, slices, approved, hide=self.table.sensitive)
        failed = [step for step in steps if not step.passed]
        self.failed_slices[rule.name] = [step.slice for step in failed]
        words = [self._in_words(step) for step in failed or steps[-1:]]
        observed = listed(words, separator="; ") or "no slice differs from the published version"
        workings = {} if self.table.sensitive else _figures(rule, slices, steps)
        return Verdict(rule, "failed" if failed else "passed", observed, len(failed), len(steps), workings=workings)

    def _in_words(self, step: Step) -> str:
        if not self.table.spec.slice:
            return step.words
        return f"{self.table.spec.slice} {HIDDEN if self.table.sensitive else step.slice or '(empty)'}: {step.words}"


def _figures(rule: Rule, slices: Sequence[Slice], steps: Sequence[Step]) -> dict[str, Any]:
    """The measure of the latest slices, and of those that were judged: the failed ones, and then the latest."""
    passed = {step.slice: step.passed for step in steps}
    judged = {step.slice for step in sorted(steps, key=lambda step: not step.passed)[-SLICES_SHOWN:]}

    def text(value: Decimal | None) -> str | None:
        return None if value is None else str(value)

    def figure(item: Slice) -> dict[str, Any]:
        kind = "added" if not item.in_release else "restated" if item.in_candidate else "removed"
        values = {"value": text(item.value), "published": text(item.published)}
        return {"slice": item.name, "kind": kind, "passed": passed.get(item.name), **values}

    latest, changes = slices[-SLICES_SHOWN:], [item for item in slices if item.name in judged]
    return {"measure": rule.sql, "latest": list(map(figure, latest)), "changes": list(map(figure, changes))}
