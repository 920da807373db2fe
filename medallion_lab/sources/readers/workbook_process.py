"""A script that reads a workbook's sheets with calamine, and pickles them to its output.

It is a process of its own because calamine aborts when it is out of memory, and a few bytes can ask for any amount.
To start quickly it imports nothing of this package.
"""

import pickle
import resource
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

ENCRYPTED, TOO_MANY_CELLS, OUT_OF_MEMORY, CORRUPT = 10, 11, 12, 13


def sheets(path: Path, cells: int, only: str | None) -> Iterator[tuple[str, bool, list[list[Any]]]]:
    """Yield each worksheet's name, whether it is visible, and its rows unless `only` names another."""
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        for each in book.sheets_metadata:
            if each.typ != SheetTypeEnum.WorkSheet:
                continue
            grid: list[list[Any]] = []
            if only is None or only in each.name.casefold():
                sheet = book.get_sheet_by_name(each.name, load_merged_cells=False)
                cells -= (sheet.end[0] + 1) * (sheet.end[1] + 1) if sheet.end else 0
                if cells < 0:
                    sys.exit(TOO_MANY_CELLS)
                grid = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            yield each.name, each.visible == SheetVisibleEnum.Visible, grid


def main() -> int:
    path, memory, cells, only = pickle.load(sys.stdin.buffer)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":  # No other system counts all of a process's memory against this limit.
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    pickler = pickle.Pickler(sys.stdout.buffer)
    pickler.fast = True
    pickler.dispatch_table = {CellError: lambda error: (bytes, (error.value.encode(),))}
    try:
        pickler.dump(list(sheets(path, cells, only)))
    except MemoryError:
        return OUT_OF_MEMORY
    except PasswordError:
        return ENCRYPTED
    except SystemExit:
        raise
    except BaseException as error:  # A Rust panic is no Exception.
        return TOO_MANY_CELLS if "Cell limit" in str(error) else CORRUPT
    return 0


if __name__ == "__main__":
    sys.exit(main())
