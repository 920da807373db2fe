"""A worksheet as an Excel workbook, in which every cell is text."""

import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

import xlsxwriter  # type: ignore[import-untyped]
from python_calamine import CalamineError, CalamineWorkbook, CellError
from xlsxwriter.utility import xl_cell_to_rowcol  # type: ignore[import-untyped]

from medallion_lab.errors import UsageError
from medallion_lab.sources.sheets.cells import ERROR, FORMULA, Cell, Sheet, Unusable

COLUMN_WIDTH = 22
RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


def write(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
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
        with CalamineWorkbook.from_path(path) as book:
            sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
            grids: dict[str, Sequence[Sequence[Cell | CellError]]] = {
                sheet.name: sheet.to_python(skip_empty_area=False, preserve_errors=True) for sheet in sheets
            }
        tops = [name for name, grid in grids.items() if any(key in row for row in grid)]
        if not tops:
            return None
        if len(tops) > 1:
            raise UsageError(
                f"Only one sheet of {path.name} may have the column {key}, but these do: {', '.join(tops)}."
            )
        (name,) = tops
        top = next(index for index, row in enumerate(grids[name]) if key in row)
        formulas = set(_formulas(path, name))
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, KeyError, OSError):
        raise UsageError(f"{path.name} cannot be read. Save it as an .xlsx workbook without a password.") from None

    def cell(value: Cell | CellError, row: int, column: int) -> Cell:
        if isinstance(value, CellError):
            return Unusable(ERROR)
        return Unusable(FORMULA) if (row, column) in formulas else value

    rows = (
        (row + 1, [cell(value, row, column) for column, value in enumerate(values)])
        for row, values in enumerate(grids[name][top + 1 :], top + 1)
        if any(value != "" for value in values)
    )
    return Sheet([str(value).strip() for value in grids[name][top]], rows)


def _formulas(path: Path, sheet: str) -> Iterator[tuple[int, int]]:
    """The reader gives only a formula's cached result, which is stale or absent in a file that a script wrote."""
    with zipfile.ZipFile(path) as package:
        sheets = ElementTree.fromstring(package.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        relations = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
        relation = {each.attrib["name"]: each.attrib[RELATION] for each in sheets}[sheet]
        target = {each.attrib["Id"]: each.attrib["Target"] for each in relations}[relation]
        with package.open(target[1:] if target.startswith("/") else f"xl/{target}") as part:
            for _, element in ElementTree.iterparse(part):
                if element.tag.endswith("}row"):
                    yield from (xl_cell_to_rowcol(cell.attrib["r"]) for cell in element.iterfind("{*}c/{*}f/.."))
                    element.clear()
