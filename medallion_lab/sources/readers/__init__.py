"""Readers turn an archived delivery into records of text cells."""

from pathlib import Path

from medallion_lab.sources.readers.delimited import DelimitedRecords
from medallion_lab.sources.readers.records import Layout, Records

__all__ = ["Layout", "Records", "open_records"]


def open_records(path: Path, name: str, layout: Layout) -> Records:
    """Open the bytes at `path`, which were delivered as the file `name`."""
    return DelimitedRecords(path, name, layout)
