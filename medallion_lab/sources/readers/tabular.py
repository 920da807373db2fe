"""What Parquet and workbooks share: records that have no line of text, so that `_raw` is written as JSON."""

import json
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_lab.sources.readers.arrays import (
    Flags,
    Integers,
    bytes_of,
    integers,
    matching,
    spread,
    strings,
)
from medallion_lab.sources.readers.cells import VISIBLE_NUL, tidy, with_line_feeds
from medallion_lab.sources.readers.json_lines import LineParser
from medallion_lab.sources.readers.records import Layout, Records


class TabularRecords(Records):
    _layout: Layout

    def split(self, raw: str) -> dict[str, str | None] | None:
        return LineParser(Layout({column: column for column in self._layout.headers})).split(raw)

    def _batch(self, lines: Integers, found: Mapping[str, pa.Array], broken: Flags) -> pa.Table:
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
