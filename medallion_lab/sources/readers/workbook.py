"""Excel and OpenDocument workbooks. A record's line is its row's number; the sheet is held in memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from medallion_lab.errors import UnreadableError
from medallion_lab.sources.readers.arrays import Flags, matching, strings
from medallion_lab.sources.readers.cells import tidy, trim
from medallion_lab.sources.readers.headers import Columns, fold, match_columns
from medallion_lab.sources.readers.heading import HEAD_LINES
from medallion_lab.sources.readers.native import protect
from medallion_lab.sources.readers.packing import DAMAGE
from medallion_lab.sources.readers.records import Layout
from medallion_lab.sources.readers.tabular import TabularRecords
from medallion_lab.sources.readers.workbook_cells import ERROR_TEXT, UNCOMPUTED, Fault, text_of, with_dates
from medallion_lab.sources.readers.workbook_parts import epoch_of, formulas, unpacked_size
from medallion_lab.wording import listed

SIZE_LIMIT = 2 * 10**9
BATCH_ROWS = 65_536
_GLANCE_ROWS = 20

Grid = list[list[Any]]


@contextmanager
def open_workbook(path: Path, name: str) -> Iterator[CalamineWorkbook]:
    try:
        if unpacked_size(path) > SIZE_LIMIT:
            raise UnreadableError(f"{name} unpacks to more than a workbook may: {SIZE_LIMIT / 10**9:g} GB. Use CSV.")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            yield book
    except (CalamineError, ParseError, KeyError, *DAMAGE) as error:
        if "Cell limit" in str(error):
            raise UnreadableError(f"{name} has a sheet that spans too many cells. Delete any far-off cell.") from None
        # An encrypted .xlsx is a container with a stream of this name.
        if isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in path.read_bytes():
            raise UnreadableError(f"{name} is encrypted. Save it without a password.") from None
        raise UnreadableError(f"{name} is corrupt or truncated, or no workbook. Save it again as .xlsx.") from None


def grid_of(book: CalamineWorkbook, sheet: str) -> Grid:
    found = book.get_sheet_by_name(sheet, load_merged_cells=False)
    return found.to_python(skip_empty_area=False, preserve_errors=True)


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
        with open_workbook(path, name) as book:
            table = _choose(book, name, layout)
            self._epoch = epoch_of(path)
            self._faults = [each for each in formulas(path, table.sheet) if each.fault]
        columns = match_columns(table.names, layout.headers, name)
        self._top = table.top + 1
        if not any(map(_is_filled, table.grid)):
            columns = Columns({}, [], [])
        elif layout.headers and not table.score:
            # The first row may well be data, so it is neither dropped nor reported as names.
            self._top, columns = 0, Columns({}, list(layout.headers), [])
        self._grid, self._positions = table.grid, columns.positions
        self.missing, self.extra = columns.missing, columns.extra

    def batches(self) -> Iterator[pa.Table]:
        return (self._table.slice(start, BATCH_ROWS) for start in range(0, self._table.num_rows, BATCH_ROWS))

    def split(self, raw: str) -> dict[str, str | None] | None:
        cells = super().split(raw)
        faulty = any(cell == UNCOMPUTED or ERROR_TEXT.fullmatch(cell or "") for cell in (cells or {}).values())
        return None if faulty else cells

    @cached_property
    def _table(self) -> pa.Table:
        grid = self._grid
        for row, column, fault in self._faults:
            if column in self._positions.values():
                grid += [[""] * len(grid[0]) for _ in range(row + 1 - len(grid))]
                grid[row][column] = Fault(fault or "")
        numbers = [number for number in range(self._top, len(grid)) if _is_filled(grid[number])]
        broken, cells = np.zeros(len(numbers), np.bool_), {}
        for name, position in self._positions.items():
            reading = self._layout.reading(name)
            values = with_dates([_value(grid[number][position]) for number in numbers], reading, self._epoch)
            broken |= np.array([type(value) is Fault for value in values], np.bool_)
            native = np.array([type(value) is not str for value in values], np.bool_)
            texts = tidy(strings(list(map(text_of, values))))
            if reading.is_number and not reading.decimal:
                self._refuse_doubt(name, texts, ~native, numbers)
            cells[name] = protect(texts, native, reading, beside_text=not native.all())
        self._grid = []
        return self._batch(np.array(numbers, np.int64) + 1, cells, broken)

    def _refuse_doubt(self, column: str, texts: pa.Array, is_text: Flags, numbers: list[int]) -> None:
        """The gate takes a point for granted, but a number is often text in a sheet just because it is foreign."""
        doubtful = matching(texts, r"^-?[1-9]\d{0,2}\.\d{3}$") & is_text
        if doubtful.any() and not (matching(texts, r"^-?\d[\d.,]*[.,]\d+$") & is_text & ~doubtful).any():
            raise UnreadableError(
                f"{self._name}: {column} on line {numbers[doubtful.argmax()] + 1} is text whose point may be a decimal "
                'point or a thousands mark. Say which on the source or the column: `decimal: "."` or `decimal: ","`'
            )


def _choose(book: CalamineWorkbook, name: str, layout: Layout) -> _Table:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    if layout.sheet is not None:
        alike = [each for each in names if trim(each).casefold() == trim(layout.sheet).casefold()]
        if not alike:
            raise UnreadableError(f"{name} has no sheet {layout.sheet!r}. Set `sheet` to one of: {listed(names, 12)}.")
        names = [layout.sheet] if layout.sheet in names else alike
    elif not layout.headers:
        names = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    wanted = {fold(header) for header in layout.headers.values()}
    tables = [_table_in(sheet, grid_of(book, sheet), wanted) for sheet in names]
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
    return [trim(text_of(_value(cell))) for cell in row]


def _value(cell: Any) -> Any:
    return Fault(cell.value) if type(cell) is CellError else cell


def _is_filled(row: Sequence[Any]) -> bool:
    return any(type(cell) is not str or trim(cell) for cell in row)
