"""Chunks of delimited lines into batches of records: most lines in bulk, the odd ones one by one."""

from collections.abc import Generator, Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa

from medallion_lab.sources.readers.arrays import Integers, integers, strings
from medallion_lab.sources.readers.bulk import BulkParser, Cells
from medallion_lab.sources.readers.cells import tidy
from medallion_lab.sources.readers.shape import Record, Shape
from medallion_lab.sources.readers.text import Lines

# A chunk of very short malformed lines would otherwise swell to a cell for each line and column.
_WINDOW_CELLS = 1_000_000


class Batcher:
    def __init__(self, shape: Shape, columns: Mapping[str, int | None]) -> None:
        """`columns` gives each wanted column's position, or None if the file lacks it."""
        self._shape = shape
        self._columns = columns
        self._positions = {position for position in columns.values() if position is not None}
        self._bulk = BulkParser(shape, self._positions)
        self._window = max(1, _WINDOW_CELLS // max(shape.width, 10))

    def batches(self, chunks: Iterable[Lines]) -> Iterator[pa.Table]:
        rest = Lines(b"", 1)
        for chunk in chunks:
            lines = Lines(rest.data + chunk.data, rest.first) if rest.count else chunk
            if (cells := self._bulk.parse_plain(lines)) is not None:
                yield self._table(np.arange(lines.first, lines.first + lines.count), cells)
            else:
                rest = lines.after((yield from self._mixed(lines, last=False)))
        yield from self._mixed(rest, last=True)

    def _mixed(self, lines: Lines, *, last: bool) -> Generator[pa.Table, None, int]:
        """Return the number of lines read: a record whose quotes are still open waits for the next chunk."""
        done, waiting, filled = 0, False, lines.filled()
        while done < lines.count and not waiting:
            start, window = done, lines.array.slice(done, self._window)
            picked = self._bulk.pick(window)
            odd: dict[int, Record] = {}
            for index in np.flatnonzero(~picked & filled[start : start + len(window)]).tolist():
                if start + index < done:
                    continue
                record = self._shape.read(lines.texts(start + index))
                if waiting := record.cut_short and not last:
                    picked[index:] = False
                    done = start + index
                    break
                picked[index : index + record.line_count] = False
                done = start + index + record.line_count
                if record.fields:
                    odd[lines.first + start + index] = record
            else:
                done = max(done, start + len(window))

            indices, cells = self._bulk.parse_picked(window, picked)
            if len(indices) or odd:
                yield self._merge(indices + lines.first + start, cells, odd)
        return done

    def _merge(self, numbers: Integers, cells: Cells, odd: dict[int, Record]) -> pa.Table:
        if not odd:
            return self._table(numbers, cells)
        odd_numbers = np.fromiter(odd, np.int64)
        rows = [record.fields for record in odd.values()]
        odd_cells = {
            position: tidy(strings([row[position] if position < len(row) else "" for row in rows]))
            for position in self._positions
        }
        table = self._table(odd_numbers, odd_cells, strings([record.raw for record in odd.values()]))
        if not len(numbers):
            return table
        order = np.argsort(np.concatenate([numbers, odd_numbers]), kind="stable")
        return pa.concat_tables([self._table(numbers, cells), table]).take(integers(order))

    def _table(self, numbers: Integers, cells: Cells, raw: pa.Array | None = None) -> pa.Table:
        nulls = pa.nulls(len(numbers), pa.string())
        columns = [nulls if position is None else cells[position] for position in self._columns.values()]
        return pa.Table.from_arrays(
            [integers(numbers), nulls if raw is None else raw, *columns], ["_line", "_raw", *self._columns]
        )
