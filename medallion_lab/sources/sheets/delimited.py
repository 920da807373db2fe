"""A worksheet as CSV."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from medallion_lab.errors import UnreadableError, UsageError
from medallion_lab.sources.readers.delimited import DelimitedRecords
from medallion_lab.sources.readers.records import Layout
from medallion_lab.sources.readers.refusals import PastLimitError
from medallion_lab.sources.sheets.cells import Cell, Sheet, guarded


def write(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    # Without the byte order mark, Excel takes the file for its own code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        # Quotes keep a spreadsheet that splits at semicolons or tabs from finding a formula inside a cell.
        csv.writer(file).writerow(map(guarded, header))
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(guarded, row) for row in rows)


def read(path: Path, key: str) -> Sheet | None:
    with _readable(path):
        # The reader matches names loosely, and would take `raw` for a missing `_raw`: so ask only for those there.
        found = DelimitedRecords(path, path.name, Layout({"key": key}))
        if found.missing:
            return None
        header = [key, *found.extra]
        if len(set(header)) < len(header):
            return Sheet(header, [])
        records = DelimitedRecords(path, path.name, Layout({str(index): name for index, name in enumerate(header)}))
    return Sheet(header, _rows(path, records))


def _rows(path: Path, records: DelimitedRecords) -> Iterator[tuple[int, Sequence[Cell]]]:
    with _readable(path):
        for batch in records.batches():
            for line, raw, *cells in zip(*batch.to_pydict().values(), strict=True):
                if raw:
                    raise UsageError(f"Line {line} of {path.name} has a stray quote, or not the header's fields.")
                yield line, [cell or "" for cell in cells]


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except PastLimitError as error:
        raise UsageError(str(error)) from None
    except UnreadableError:
        raise UsageError(f"{path.name} cannot be read. Save it as CSV in UTF-8, with each column once.") from None
