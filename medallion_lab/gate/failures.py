"""How many records fail each row rule, and the first few of them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from medallion_lab.contract.model import Dataset
from medallion_lab.contract.rules import Rule
from medallion_lab.gate.batches import at_lines
from medallion_lab.gate.engine import Engine, select
from medallion_lab.gate.verdict import SAMPLE_SIZE, Verdict
from medallion_lab.wording import HIDDEN

BY_RULE = f"""
    select rule, count(*) as failures, min(_line, {SAMPLE_SIZE}) as lines
    from (select unnest(_failed) as rule, _line from batch) group by rule
"""


class Failures:
    def __init__(self, engine: Engine, dataset: Dataset, reads: Mapping[str, Sequence[str]]) -> None:
        """`reads` has the columns of each rule."""
        self.engine, self.dataset, self.reads = engine, dataset, reads
        self._counts: Counter[str] = Counter()
        self._samples: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def add(self, file: str, batch: pa.Table, rows: pa.Table) -> None:
        """`rows` are what the gate made of the text in `batch`."""
        if rows["_failed"].null_count == rows.num_rows:
            return
        found = select(self.engine, BY_RULE, rows.select(["_failed", "_line"]).filter(pc.is_valid(rows["_failed"])))
        for rule, failures, lines in zip(found["rule"].to_pylist(), found["failures"], found["lines"], strict=True):
            self._counts[rule] += failures.as_py()
            if room := SAMPLE_SIZE - len(self._samples[rule]):
                records = at_lines(batch, lines.values).slice(0, room).to_pylist()
                self._samples[rule] += [self._sample(file, rule, record) for record in records]

    def verdict(self, rule: Rule, total: int) -> Verdict:
        return Verdict.on_rows(rule, self._counts[rule.name], total, self._samples[rule.name])

    def _sample(self, file: str, rule: str, record: Mapping[str, Any]) -> dict[str, Any]:
        sensitive = self.dataset.sensitive | {"_raw"} if self.dataset.sensitive else ()
        shown = ["_raw"] if record["_raw"] else [*self.dataset.key, *self.reads[rule]]
        cells = {name: HIDDEN if name in sensitive else record[name] and record[name][:200] for name in shown}
        return {"_file": file, "_line": record["_line"], **cells}
