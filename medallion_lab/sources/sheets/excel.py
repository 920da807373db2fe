"""A worksheet as an Excel workbook, in which every cell is text."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from medallion_lab.errors import UnreadableError, UsageError
from medallion_lab.sources.readers.workbook_parts import formulas
from medallion_lab.sources.readers.workbook_sheets import open_workbook
from medallion_lab.sources.sheets.cells import ERROR, FORMULA, Cell, Sheet, Unusable

COLUMN_WIDTH = 22


def write(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    import xlsxwriter  # type: ignore[import-untyped]  # Slow to import.

    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("quarantine")
        # The text format also keeps what is typed later, such as 07500, as it is typed.
        text, bold = book.add_format({"num_format": "@"}), book.add_format({"num_format": "@", "bold": True})
        sheet.set_column(0, len(header) - 1, COLUMN_WIDTH, text)
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(header):
            sheet.write_string(0, column, name, bold)
        number = 0
        for number, row in enumerate(rows, 1):
            if any(sheet.write_string(number, column, cell, text) for column, cell in enumerate(row) if cell):
                raise UsageError("Excel holds 1,048,575 records, and 32,767 characters in a cell. Export to .csv.")
        sheet.autofilter(0, 0, number, len(header) - 1)


def read(path: Path, key: str) -> Sheet | None:
    try:
        with open_workbook(path, path.name) as sheets:
            grids = {sheet.name: sheet.grid for sheet in sheets}
            tops = [name for name, grid in grids.items() if any(key in row for row in grid)]
            if not tops:
                return None
            if len(tops) > 1:
                raise UsageError(
                    f"Only one sheet of {path.name} may have the column {key}, but these do: {', '.join(tops)}."
                )
            (name,) = tops
            top = next(index for index, row in enumerate(grids[name]) if key in row)
            # A formula's cached result may be stale, so none is taken for an edit.
            computed = {(each.row, each.column) for each in formulas(path, name)}
    except UnreadableError as error:
        raise UsageError(str(error)) from None

    def cell(value: Cell | bytes, row: int, column: int) -> Cell:
        if isinstance(value, bytes):
            return Unusable(ERROR)
        return Unusable(FORMULA) if (row, column) in computed else value

    rows = (
        (row + 1, [cell(value, row, column) for column, value in enumerate(values)])
        for row, values in enumerate(grids[name][top + 1 :], top + 1)
        if any(value != "" for value in values)
    )
    return Sheet([str(value).strip() for value in grids[name][top]], rows)
