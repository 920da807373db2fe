"""Our own extracts from databases: CSV in which a number or a date is always in plain spelling."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from medallion_lab.sources.readers.arrays import matching
from medallion_lab.sources.readers.delimited import DelimitedRecords
from medallion_lab.sources.readers.native import ISO_DATE, PLAIN_NUMBER, protect
from medallion_lab.sources.readers.records import Layout


class ExtractRecords(DelimitedRecords):
    def __init__(self, path: Path, name: str, layout: Layout) -> None:
        super().__init__(path, name, replace(layout, encoding="utf-8", delimiter=","))
        self._declared = {name: each for name, each in layout.readings.items() if each.decimal == "," or each.format}

    def batches(self) -> Iterator[pa.Table]:
        return map(self._protected, super().batches())

    def _protected(self, batch: pa.Table) -> pa.Table:
        for name, reading in self._declared.items():
            cells = batch[name].combine_chunks()
            native = matching(cells, ISO_DATE if reading.is_time else PLAIN_NUMBER)
            cells = protect(cells, native, reading, beside_text=False)
            batch = batch.set_column(batch.column_names.index(name), name, cells)
        return batch
