"""Small files in each format, as bytes."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import UTC, datetime

import pyarrow as pa
import xlsxwriter
from pyarrow import parquet

HEADER = ["id", "day", "amount"]
ODS = "application/vnd.oasis.opendocument.spreadsheet"


def xlsx(*rows, sheets=None, **options):
    """A cell given as a tuple is a formula and its stored result."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy hh:mm", **options}) as book:
        book.set_properties({"created": datetime(2026, 1, 1, tzinfo=UTC)})  # The same bytes each time.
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
            package.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def edited(book, member, old, new):
    with zipfile.ZipFile(io.BytesIO(book)) as package:
        members = {name: package.read(name) for name in package.namelist()}
    assert old in members[member]
    return zipped(members | {member: members[member].replace(old, new)})


def columnar(**columns):
    return saved_as_parquet(pa.table(columns))


def saved_as_parquet(table, **options):
    file = io.BytesIO()
    parquet.write_table(table, file, **options)
    return file.getvalue()


PACKERS = {
    ".gz": lambda content: gzip.compress(content, mtime=0),
    ".bz2": bz2.compress,
    ".xz": lambda content: lzma.compress(content, preset=0),
    ".zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    ".zip": lambda content: zipped({"export/": "", "export/data": content, "__MACOSX/._data": "x"}),
}
