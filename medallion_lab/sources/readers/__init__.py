"""Readers turn an archived delivery into records of text cells."""

from collections.abc import Callable
from pathlib import Path

from medallion_lab.sources.readers.delimited import DelimitedRecords
from medallion_lab.sources.readers.extract import ExtractRecords
from medallion_lab.sources.readers.json_lines import JsonRecords
from medallion_lab.sources.readers.packing import unpack
from medallion_lab.sources.readers.parquet import ParquetRecords
from medallion_lab.sources.readers.records import Layout, Reading, Records
from medallion_lab.sources.readers.workbook import WorkbookRecords

__all__ = ["Layout", "Reading", "Records", "open_records"]

READERS: dict[str, Callable[[Path, str, Layout], Records]] = {
    "csv": DelimitedRecords,
    "excel": WorkbookRecords,
    "parquet": ParquetRecords,
    "jsonl": JsonRecords,
}


def open_records(path: Path, name: str, layout: Layout) -> Records:
    """Open the bytes at `path`, which were delivered as the file `name`."""
    if name.endswith(".sql.csv"):
        return ExtractRecords(path, name, layout)
    content = unpack(path, name, layout.format)
    records = READERS[content.format](content.path, name, layout)
    records.scratch = content.scratch
    return records
