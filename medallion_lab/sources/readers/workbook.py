"""Excel and OpenDocument workbooks. A record's line is its row's number; the sheet is held in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from medallion_lab.errors import UnreadableError
from medallion_lab.sources.readers.arrays import Flags, matching, strings
from medallion_lab.sources.readers.cells import tidy, trim
from medallion_lab.sources.readers.headers import Columns, fold, match_columns
from medallion_lab.sources.readers.heading import HEAD_LINES
from medallion_lab.sources.readers.native import protect
from medallion_lab.sources.readers.records import Layout
from medallion_lab.sources.readers.tabular import TabularRecords
from medallion_lab.sources.readers.workbook_cells import ERROR_TEXT, UNCOMPUTED, Fault, text_of, with_dates
from medallion_lab.sources.readers.workbook_parts import epoch_of, formulas
from medallion_lab.sources.readers.workbook_sheets import Grid, Worksheet, open_workbook, too_much_memory
from medallion_lab.wording import listed

_GLANCE_ROWS = 20
_MOST_CHARACTERS = 2**29
"""In one column: as UTF-8, they must fit one Arrow array."""


@dataclass
class _Table:
    sheet: str
    grid: Grid
    top: int
    """The header's row, from 0."""
    score: int
    """How many of the wanted names it has."""

    @property
    def names(self) -> list[str]:
        return _names(self.grid[self.top]) if self.grid else []


class WorkbookRecords(TabularRecords):
    def __init__(self, path: Path, name: str, layout: Layout) -> None:
        self._name, self._layout = name, layout
        with open_workbook(path, name, layout.sheet) as sheets:
            table = _choose(sheets, name, layout)
            columns = match_columns(table.names, layout.headers, name)
            self._epoch, read = epoch_of(path), set(columns.positions.values())
            self._faults = [each for each in formulas(path, table.sheet) if each.fault and each.column in read]
        self._top = table.top + 1
        if not any(map(_is_filled, table.grid)):
            columns = Columns({}, [], [])
        elif layout.headers and not table.score:
            # The first row may well be data, so it is neither dropped nor reported as names.
            self._top, columns = 0, Columns({}, list(layout.headers), [])
        self._grid, self._positions = table.grid, columns.positions
        self.missing, self.extra = columns.missing, columns.extra

    def batches(self) -> Iterator[pa.Table]:
        return iter(self._all)

    def split(self, raw: str) -> dict[str, str | None] | None:
        cells = super().split(raw)
        faulty = any(cell == UNCOMPUTED or ERROR_TEXT.fullmatch(cell or "") for cell in (cells or {}).values())
        return None if faulty else cells

    @cached_property
    def _all(self) -> list[pa.Table]:
        grid = self._grid
        for row, column, fault in self._faults:
            grid += [[""] * len(grid[0]) for _ in range(row + 1 - len(grid))]
            grid[row][column] = Fault(fault or "")
        numbers = [number for number in range(self._top, len(grid)) if _is_filled(grid[number])]
        broken, cells = np.zeros(len(numbers), np.bool_), {}
        for name, position in self._positions.items():
            reading = self._layout.reading(name)
            values = with_dates([_value(grid[number][position]) for number in numbers], reading, self._epoch)
            broken |= np.array([type(value) is Fault for value in values], np.bool_)
            native = np.array([type(value) is not str for value in values], np.bool_)
            spelt = list(map(text_of, values))
            if sum(map(len, spelt)) >= _MOST_CHARACTERS:
                raise too_much_memory(self._name)
            texts = tidy(strings(spelt))
            if reading.is_number and not reading.decimal:
                self._refuse_doubt(name, texts, ~native, numbers)
            cells[name] = protect(texts, native, reading, beside_text=not native.all())
        self._grid = []
        return list(self._batches(np.array(numbers, np.int64) + 1, cells, broken))

    def _refuse_doubt(self, column: str, texts: pa.Array, is_text: Flags, numbers: list[int]) -> None:
        """The gate takes a point for granted, but a number is often text in a sheet just because it is foreign."""
        doubtful = matching(texts, r"^-?[1-9]\d{0,2}\.\d{3}$") & is_text
        if doubtful.any() and not (matching(texts, r"^-?\d[\d.,]*[.,]\d+$") & is_text & ~doubtful).any():
            raise UnreadableError(
                f"{self._name}: {column} on line {numbers[doubtful.argmax()] + 1} is text whose point may be a decimal "
                'point or a thousands mark. Say which on the source or the column: `decimal: "."` or `decimal: ","`'
            )


def _choose(sheets: list[Worksheet], name: str, layout: Layout) -> _Table:
    if layout.sheet is not None:
        alike = [each for each in sheets if trim(each.name).casefold() == trim(layout.sheet).casefold()]
        if not alike:
            names = listed([each.name for each in sheets], 12)
            raise UnreadableError(f"{name} has no sheet {layout.sheet!r}. Set `sheet` to one of: {names}.")
        sheets = [each for each in alike if each.name == layout.sheet] or alike
    elif not layout.headers:
        sheets = [each for each in sheets if each.visible]
    wanted = {fold(header) for header in layout.headers.values()}
    tables = [_table_in(sheet.name, sheet.grid, wanted) for sheet in sheets]
    if not tables:
        raise UnreadableError(f"{name} has no worksheet.")
    tables = [table for table in tables if any(map(_is_filled, table.grid))] or tables[:1]
    best = max(tables, key=lambda table: (table.score, len(table.grid)))
    if best.score and len(rivals := [table.sheet for table in tables if table.score == best.score]) > 1:
        raise UnreadableError(
            f"{name} has the columns on several sheets: {listed(rivals, 12)}. Name one with the source's `sheet`."
        )
    return best


def _table_in(sheet: str, grid: Grid, wanted: set[str]) -> _Table:
    """The header is the first row with the most wanted names, or failing that the first about as full as any."""
    start = next((number for number, row in enumerate(grid) if _is_filled(row)), 0)
    head = [_names(row) for row in grid[start : start + (HEAD_LINES if wanted else _GLANCE_ROWS)]]
    if wanted:
        scores = [len(wanted.intersection(map(fold, row))) for row in head] or [0]
        return _Table(sheet, grid, start + scores.index(max(scores)), max(scores))
    widths = [sum(map(bool, row)) for row in head] or [0]
    enough = max(widths) * 2 // 3 + 1 if max(widths) else 0
    return _Table(sheet, grid, start + next(index for index, width in enumerate(widths) if width >= enough), 0)


def _names(row: Sequence[Any]) -> list[str]:
    return [cell if cell == "" else trim(text_of(_value(cell))) for cell in row]


def _value(cell: Any) -> Any:
    return Fault(cell.decode()) if type(cell) is bytes else cell


def _is_filled(row: Sequence[Any]) -> bool:
    return row.count("") < len(row) and any(type(cell) is not str or trim(cell) for cell in row)
