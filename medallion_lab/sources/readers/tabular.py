"""What Parquet and workbooks share: records that have no line of text, so that `_raw` is written as JSON."""

import json
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_lab.contract.limits import MB, RECORD_BYTES
from medallion_lab.sources.readers.arrays import (
    Flags,
    Integers,
    bytes_of,
    integers,
    matching,
    offsets_of,
    spread,
    strings,
)
from medallion_lab.sources.readers.cells import VISIBLE_NUL, tidy, with_line_feeds
from medallion_lab.sources.readers.json_lines import LineParser
from medallion_lab.sources.readers.records import Layout, Records
from medallion_lab.sources.readers.refusals import too_long

BATCH_ROWS, BATCH_BYTES = 65_536, 16 * MB


class TabularRecords(Records):
    _name: str
    _layout: Layout

    def split(self, raw: str) -> dict[str, str | None] | None:
        return LineParser(Layout({column: column for column in self._layout.headers})).split(raw)

    def _batches(self, lines: Integers, found: Mapping[str, pa.Array], broken: Flags) -> Iterator[pa.Table]:
        sizes = sum((np.diff(offsets_of(texts)) for texts in found.values()), np.zeros(len(lines), np.int64))
        if (sizes > RECORD_BYTES).any():
            raise too_long(self._name, int(lines[(sizes > RECORD_BYTES).argmax()]))
        table, ends = self._table(lines, found, broken), np.cumsum(sizes)
        start = 0
        while start < len(lines):
            end = min(start + BATCH_ROWS, int(ends.searchsorted(ends[start] + BATCH_BYTES, "right")))
            yield table[start:end]
            start = end

    def _table(self, lines: Integers, found: Mapping[str, pa.Array], broken: Flags) -> pa.Table:
        cells = dict.fromkeys(self._layout.headers, pa.nulls(len(lines), pa.string()))
        for column, texts in found.items():
            cells[column] = tidy(with_line_feeds(texts))
            if b"\0" in bytes_of(texts):
                broken = broken | matching(texts, r"\x00")
                cells[column] = pc.replace_substring(cells[column], "\0", VISIBLE_NUL)
        odd = np.flatnonzero(broken)
        records = pa.table(cells).take(integers(odd)).to_pylist() if len(odd) else []
        raw = spread(strings([json.dumps(record, ensure_ascii=False) for record in records]), odd, len(lines))
        return pa.Table.from_arrays([integers(lines), raw, *cells.values()], ["_line", "_raw", *cells])
