"""The gate between Bronze and Silver: one partition's records in, typed rows and verdicts out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from medallion_lab.contract.model import Dataset
from medallion_lab.contract.rules import Builtin, Rule
from medallion_lab.errors import UnreadableError
from medallion_lab.gate import expectations, spelling
from medallion_lab.gate.batches import at_lines, population, worth_planning
from medallion_lab.gate.conditions import inputs
from medallion_lab.gate.engine import EXPRESSION_ERRORS, Engine, complaint, literal, nested, one_row, quoted, select
from medallion_lab.gate.failures import Failures
from medallion_lab.gate.measures import as_measure, within_bounds
from medallion_lab.gate.overlay import Overlay
from medallion_lab.gate.parcel import Parcel
from medallion_lab.gate.plan import Plan
from medallion_lab.gate.verdict import Verdict

T = TypeVar("T")

FEWEST_TO_GLANCE_AT = 2_000
MOST_DOUBTFUL_BYTES = 2_000_000


class RespeltError(Exception):
    """A file is not in the usual spelling. Its parcel now says how it is spelt: judge it again from the start."""


def until_spelt(attempt: Callable[[], T]) -> T:
    """Each time that it raises `RespeltError`, its parcels know one more spelling."""
    while True:
        with suppress(RespeltError):
            return attempt()


@dataclass(frozen=True)
class Judged:
    rows: pa.Table
    entries: pa.Table | None
    """The quarantine's entries for those of the rows that are set aside or fixed."""
    plain: bool = False
    """Every row is accepted, with no tag and no entry."""


class PartitionGate:
    """Use one for one pass: `judge`, and then ask for the verdicts."""

    def __init__(self, engine: Engine, dataset: Dataset, patches: pa.Table) -> None:
        self.engine, self.dataset = engine, dataset
        self.overlay = Overlay(engine, patches, dataset.columns)
        self.total = 0
        self._reads = {name: inputs(engine, rule, dataset.columns) for name, rule in dataset.rules.items()}
        self._absent: frozenset[str] = frozenset()
        self._thorough: set[str] = set()
        self._whole: dict[str, Verdict] = {}
        self._outcomes: dict[str, expectations.Outcome] = {}
        self._failures = Failures(engine, dataset, self._reads)
        self._measured = self._columns_of("metric", "change")
        engine.execute("create or replace temp table unexpected (rule text, delivery int, line int)")

    def judge(self, parcels: Sequence[Parcel]) -> Iterator[Judged]:
        # Not on construction: another gate may borrow the engine between this pass and `aggregates`.
        self.engine.execute("drop table if exists measured")
        self._absent = frozenset().union(*(parcel.absent for parcel in parcels))
        if self.dataset.rules_of("expect", "suite"):
            self._expect(parcels)
        for parcel in parcels:
            doubtful: list[pa.Table] = []
            for batch in worth_planning(parcel.batches()):
                plain, rest = self._glance(parcel, batch)
                doubtful += [rest] if rest.num_rows else []
                if sum(table.nbytes for table in doubtful) > MOST_DOUBTFUL_BYTES:
                    yield self._examine(parcel, pa.concat_tables(doubtful))
                    doubtful.clear()
                if plain is not None:
                    self.total += plain.num_rows
                    self._keep_for_aggregates(plain, parcel.source)
                    yield Judged(plain, None, plain=True)
            if doubtful:
                yield self._examine(parcel, pa.concat_tables(doubtful))

    def _glance(self, parcel: Parcel, batch: pa.Table) -> tuple[pa.Table | None, pa.Table]:
        """The rows of the plainly good records, and the text of the others."""
        if self.overlay.active or batch.num_rows < FEWEST_TO_GLANCE_AT:
            return None, batch
        plan = self._plan(parcel, thorough=False)
        try:
            rows = select(self.engine, plan.glance(), batch)
        except EXPRESSION_ERRORS:
            return None, batch
        for name in plan.verbatim_columns:
            rows = rows.append_column(name, batch[name])
        plain = rows["_plain"]
        if parcel.listed is not None:
            plain = pc.and_not(plain, pc.is_in(batch["_line"], parcel.listed))
        return (
            (rows, batch.slice(0, 0)) if pc.all(plain).as_py() else (rows.filter(plain), batch.filter(pc.invert(plain)))
        )

    def _examine(self, parcel: Parcel, batch: pa.Table) -> Judged:
        rows = self._rows(parcel, batch)
        self.total += rows.num_rows
        self._failures.add(parcel.file, batch, rows)
        self._keep_for_aggregates(rows, parcel.source)
        if parcel.listed is not None:
            known = pc.or_(rows["_listed"], pc.is_in(rows["_line"], parcel.listed.cast(pa.int32())))
            rows = rows.set_column(rows.column_names.index("_listed"), "_listed", known)
        listed = at_lines(batch, rows["_line"].filter(rows["_listed"]))
        return Judged(rows, select(self.engine, self._plan(parcel).entries(), listed) if listed.num_rows else None)

    def originals(self, parcel: Parcel, batch: pa.Table, lines: pa.ChunkedArray) -> pa.Table:
        """Entries with the text of these lines, and no verdict yet."""
        return select(self.engine, self._plan(parcel).originals(), at_lines(batch, lines))

    def row_verdicts(self) -> list[Verdict]:
        verdicts = [
            self._whole.get(rule.name) or self._excused(rule) or self._failures.verdict(rule, self.total)
            for rule in self._row_rules()
        ]
        return [self._outcomes[v.rule.name].attached_to(v) if v.rule.name in self._outcomes else v for v in verdicts]

    def aggregates(self) -> tuple[list[Verdict], dict[str, Decimal | None]]:
        """The verdicts that need no history, and the measure for each `change` rule that has none yet."""
        verdicts, measures = [], {}
        self._keep_for_aggregates(None)
        for rule in self.dataset.rules_of("metric", "change"):
            if excused := self._excused(rule):
                verdicts.append(excused)
                continue
            try:
                value, total = one_row(self.engine, f"select {nested(rule.sql)}, count(*) from measured")
            except EXPRESSION_ERRORS as error:
                verdicts.append(Verdict.raised(rule, complaint(error, hide_values=self.hides(rule)), self.total))
                continue
            if rule.kind == "metric":
                verdicts.append(within_bounds(rule, as_measure(value), total, hide=self.hides(rule)))
            else:
                measures[rule.name] = as_measure(value)
        return verdicts, measures

    def aggregate_inputs(self, parcels: Sequence[Parcel]) -> list[pa.Table]:
        """All that `metric` and `change` rules can see of these records."""
        return [population(self._rows(p, batch), self._measured) for p in parcels for batch in p.batches()]

    def hides(self, rule: Rule) -> bool:
        return not self.dataset.sensitive.isdisjoint(self._reads[rule.name])

    def _row_rules(self) -> list[Rule]:
        rules = self.dataset.rules_of("type", "column", "check", "expect", "suite")
        return [self.dataset.rules[Builtin.WELL_FORMED], *rules]

    def _columns_of(self, *kinds: str) -> list[str]:
        read = {column for rule in self.dataset.rules_of(*kinds) for column in self._reads[rule.name]}
        return [column for column in self.dataset.columns if column in read]

    def _excused(self, rule: Rule) -> Verdict | None:
        later = sorted(self._absent.intersection(self._reads[rule.name]))
        return Verdict(rule, "skipped", f"{later[0]} is not expected in this partition") if later else None

    def _plan(self, parcel: Parcel, *, thorough: bool = True) -> Plan:
        raised = {name for name, verdict in self._whole.items() if verdict.status == "error"}
        reads = {rule.name: self._reads[rule.name] for rule in self._row_rules() if rule.name not in raised}
        return Plan(self.dataset, parcel, self.overlay, reads, self._thorough if thorough else ())

    def _rows(self, parcel: Parcel, batch: pa.Table) -> pa.Table:
        plan = self._plan(parcel)
        try:
            rows = select(self.engine, plan.rows(), batch)
        except EXPRESSION_ERRORS as error:
            self._blame(plan, batch, error)
            return self._rows(parcel, batch)
        if rows["_unread"].null_count < rows.num_rows:
            self._thorough.update(pc.unique(pc.list_flatten(rows["_unread"])).to_pylist())
            return self._rows(parcel, batch)
        if rows["_doubts"].null_count < rows.num_rows:
            self._settle(parcel, pc.unique(pc.list_flatten(rows["_doubts"])).to_pylist())
        return rows

    def _blame(self, plan: Plan, batch: pa.Table, error: Exception) -> None:
        """Find the `check` that raised and carry on without it; the partition will block."""
        try:
            select(self.engine, f"select count(columns(*)) from ({plan.screened()})", batch)
        except EXPRESSION_ERRORS:
            suspects = []
        else:
            suspects = [rule for rule in plan.rules if rule.kind == "check"]
        for rule in suspects:
            try:
                select(self.engine, f"select count_if({plan.fails(rule)}) from ({plan.screened()})", batch)
            except EXPRESSION_ERRORS as own:
                self._whole[rule.name] = Verdict.raised(rule, complaint(own, hide_values=self.hides(rule)))
                return
        problem = complaint(error, hide_values=bool(self.dataset.sensitive))
        raise UnreadableError(f"{plan.parcel.file}: `clean` or `deleted_when` raised: {problem}")

    def _settle(self, parcel: Parcel, columns: Sequence[str]) -> None:
        # A spelling is the file's own, whatever has been fixed since.
        plan = Plan(self.dataset, parcel, Overlay(self.engine, pa.table({}), ()), {})
        try:
            for name in columns:
                parcel.spellings[name] = spelling.settle(
                    self.engine,
                    name,
                    self.dataset.columns[name],
                    lambda name=name: (select(self.engine, plan.cells(name), batch) for batch in parcel.batches()),  # type: ignore[misc]
                    parcel.delimiter,
                )
        except UnreadableError as error:
            raise UnreadableError(f"{parcel.file}: {error}") from None
        except EXPRESSION_ERRORS as error:
            problem = complaint(error, hide_values=bool(self.dataset.sensitive))
            raise UnreadableError(f"{parcel.file}: `clean` raised: {problem}") from None
        if any(parcel.spellings[name] not in (".", []) for name in columns):
            raise RespeltError

    def _keep_for_aggregates(self, rows: pa.Table | None, source: str = "") -> None:
        if self.dataset.rules_of("metric", "change"):
            typed = "".join(f", {quoted(name)} {self.dataset.columns[name].type.sql}" for name in self._measured)
            self.engine.execute(f"create table if not exists measured (_source text, _line int{typed})")
            if rows is not None:
                self.engine.register("batch", population(rows, self._measured))
                self.engine.execute(f"insert into measured select {literal(source)}, * exclude (_delivery) from batch")

    def _expect(self, parcels: Sequence[Parcel]) -> None:
        """An expectation may judge a row by all the others, so it sees the partition before the pass proper."""
        columns = self._columns_of("expect", "suite")
        parts = [population(self._rows(p, batch), columns) for p in parcels for batch in p.batches()]
        if not parts:
            return
        table = pa.concat_tables(parts)
        types = {name: column.type for name, column in self.dataset.columns.items()}
        for rule in self.dataset.rules_of("expect", "suite"):
            if self._excused(rule):
                continue
            frame = table.select(self._reads[rule.name])
            outcome = expectations.evaluate(rule, frame, types, self.dataset.timezone, hide=self.hides(rule))
            self._outcomes[rule.name] = outcome
            if outcome.whole:
                self._whole[rule.name] = outcome.whole
            self.engine.register("batch", table.take(pa.array(outcome.positions, pa.int64())))
            self.engine.execute(f"insert into unexpected select {literal(rule.name)}, _delivery, _line from batch")
