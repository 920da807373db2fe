"""Small files in each format, as bytes."""

import io
import zipfile

import pyarrow as pa
import xlsxwriter
from pyarrow import parquet

HEADER = ["id", "day", "amount"]
ODS = "application/vnd.oasis.opendocument.spreadsheet"


def xlsx(*rows, sheets=None, **options):
    """A cell given as a tuple is a formula and its stored result."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy hh:mm", **options}) as book:
        for name, grid in (sheets or {"orders": rows}).items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(tuple, lambda on, y, x, cell, _: on.write_formula(y, x, cell[0], None, cell[1]))
            for number, row in enumerate(grid):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def ods(*rows):
    """A cell is a text, or its element."""
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    cells = ["".join(cell if cell.startswith("<") else text.format(cell) for cell in row) for row in rows]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces} "
        'xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0">'
        '<office:body><office:spreadsheet><table:table table:name="orders">'
        + "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
        + "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    return zipped({"mimetype": ODS, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in members.items():
            package.writestr(name, content)
    return file.getvalue()


def columnar(**columns):
    file = io.BytesIO()
    parquet.write_table(pa.table(columns), file)
    return file.getvalue()
