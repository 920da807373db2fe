"""Worksheets: tables of text that go out to a spreadsheet or a script, and come back edited."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import ModuleType

from medallion_lab.errors import UsageError
from medallion_lab.sources.sheets import delimited, excel
from medallion_lab.sources.sheets.cells import Sheet

FORMATS = {".csv": delimited, ".xlsx": excel}


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """An existing file may hold somebody's edits, so none is replaced."""
    kind = _format(path)
    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666))
    except FileExistsError:
        raise UsageError(f"{path} exists, and may hold edits. Delete it, or name another file.") from None
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    try:
        kind.write(path, header, rows)
    except BaseException:
        path.unlink()
        raise


def read_sheet(path: Path, key: str) -> Sheet:
    """Read the table that has a column named `key`."""
    kind = _format(path)
    try:
        path.open("rb").close()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    sheet: Sheet | None = kind.read(path, key)
    if sheet is None:
        raise UsageError(f"{path.name} has no column {key}. Start from:  medallion quarantine DATASET --export FILE")
    if twice := [name for name, count in Counter(sheet.header).items() if name and count > 1]:
        raise UsageError(f"{path.name} has the column {twice[0]} twice.")
    return sheet


def _format(path: Path) -> ModuleType:
    if path.suffix.lower() not in FORMATS:
        raise UsageError(f"{path.name} must end in {' or '.join(FORMATS)}.")
    return FORMATS[path.suffix.lower()]
