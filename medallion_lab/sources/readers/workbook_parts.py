"""What calamine does not tell of a workbook: its epoch, its formulas, and the error cells of OpenDocument."""

import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from medallion_lab.sources.readers.workbook_cells import UNCOMPUTED

EPOCH_1900, EPOCH_1904 = datetime.fromisoformat("1899-12-30"), datetime.fromisoformat("1904-01-01")
_TRUE = ("1", "true")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"


class Formula(NamedTuple):
    row: int
    column: int
    fault: str | None
    """What to show, if the file has no usable result for it."""


def epoch_of(path: Path) -> datetime | None:
    """The day that serial dates count from."""
    if is_binary(path):
        mode = re.search(rb"\x22\0\x02\0([\0\x01])\0", path.read_bytes())  # The DATEMODE record.
        return (EPOCH_1900, EPOCH_1904)[mode[1][0]] if mode else None
    with zipfile.ZipFile(path) as package:
        if "content.xml" in package.namelist():
            with package.open("content.xml") as part:
                for _, element in ElementTree.iterparse(part, ["start"]):
                    if element.tag in (f"{_TABLE}null-date", f"{_TABLE}table"):
                        return datetime.fromisoformat(element.get(f"{_TABLE}date-value", "1899-12-30"))
            return None
        if "xl/workbook.xml" not in package.namelist():
            return None
        return EPOCH_1904 if _setting(package, "workbookPr", "date1904") else EPOCH_1900


def formulas(path: Path, sheet: str) -> Iterator[Formula]:
    if is_binary(path):
        return
    with zipfile.ZipFile(path) as package:
        if "content.xml" in package.namelist():
            yield from _ods_formulas(package, sheet)
        elif "xl/workbook.xml" in package.namelist():
            yield from _xlsx_formulas(package, sheet)


def is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) != b"PK"


def _setting(package: zipfile.ZipFile, element: str, name: str) -> bool:
    book = ElementTree.fromstring(package.read("xl/workbook.xml"))
    return any(each.get(name) in _TRUE for each in book.iterfind(f"{{*}}{element}"))


def _mentions(package: zipfile.ZipFile, member: str, pattern: bytes) -> bool:
    """Far quicker than parsing, and most exports have no formula."""
    with package.open(member) as part:
        tail = b""
        while block := part.read(2**20):
            if re.search(pattern, tail + block):
                return True
            tail = block[-32:]
    return False


def _xlsx_formulas(package: zipfile.ZipFile, sheet: str) -> Iterator[Formula]:
    sheets = ElementTree.fromstring(package.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    relations = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
    attributes = {each.attrib["name"]: each.attrib for each in sheets}[sheet]
    relation = {name.rpartition("}")[2]: value for name, value in attributes.items()}["id"]
    target = {each.attrib["Id"]: each.attrib["Target"] for each in relations}[relation]
    member = target[1:] if target.startswith("/") else f"xl/{target}"
    if not _mentions(package, member, rb"f(?<=[<:]f)[\s/>]"):
        return
    # A script that cannot compute a formula stores 0, and asks Excel to compute it on opening.
    placeholder = "0" if _setting(package, "calcPr", "fullCalcOnLoad") else None
    row = -1
    with package.open(member) as part:
        for _, element in ElementTree.iterparse(part):
            if not element.tag.endswith("}row"):
                continue
            row, column, space = int(element.get("r", row + 2)) - 1, -1, element.tag.removesuffix("row")
            for cell in element:
                column = _column(cell.attrib["r"]) if "r" in cell.attrib else column + 1
                if cell.find(f"{space}f") is not None:
                    result = cell.findtext(f"{space}v", cell.findtext(f"{space}is"))
                    absent = result in (None, placeholder) or (not result and cell.get("t", "n") == "n")
                    yield Formula(row, column, UNCOMPUTED if absent else None)
            element.clear()


def _column(reference: str) -> int:
    number = 0
    for letter in reference.rstrip("0123456789").upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def _ods_formulas(package: zipfile.ZipFile, sheet: str) -> Iterator[Formula]:
    if not _mentions(package, "content.xml", rb":formula=|value-type=.error"):
        return
    row, current = 0, None
    with package.open("content.xml") as part:
        for event, element in ElementTree.iterparse(part, ["start", "end"]):
            if event == "start" and element.tag == f"{_TABLE}table":
                row, current = 0, element.get(f"{_TABLE}name")
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                rows = range(row, row := row + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
                if current == sheet:
                    yield from _ods_row(element, rows)
                element.clear()


def _ods_row(element: ElementTree.Element, rows: range) -> Iterator[Formula]:
    column = 0
    for cell in element:
        columns = range(column, column := column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
        if cell.get(f"{_CALC}value-type") == "error":
            fault: str | None = cell.findtext("{*}p") or "#VALUE!"
        elif cell.get(f"{_TABLE}formula"):
            fault = None if cell.get(f"{_OFFICE}value-type") or len(cell) else UNCOMPUTED
        else:
            continue
        yield from (Formula(row, each, fault) for row in rows for each in columns)
