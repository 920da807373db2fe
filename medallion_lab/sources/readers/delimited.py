"""CSV, and its relatives with other delimiters."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from medallion_lab.contract.limits import FILE_COLUMNS
from medallion_lab.errors import UnreadableError
from medallion_lab.sources.readers.batcher import Batcher
from medallion_lab.sources.readers.cells import VISIBLE_NUL, trim
from medallion_lab.sources.readers.dialect import Dialect
from medallion_lab.sources.readers.headers import Columns, match_columns
from medallion_lab.sources.readers.heading import find_heading, guess_heading, read_head
from medallion_lab.sources.readers.records import Layout, Records
from medallion_lab.sources.readers.refusals import too_many_columns
from medallion_lab.sources.readers.shape import Shape
from medallion_lab.sources.readers.text import CHUNK_SIZE, read_lines, wrong_encoding

_HEAD_CHUNK_SIZE = 65_536


class DelimitedRecords(Records):
    """A layout that wants no column gets the likeliest header's names in `extra`."""

    def __init__(self, path: Path, name: str, layout: Layout, chunk_size: int = CHUNK_SIZE) -> None:
        if layout.delimiter is not None and not re.fullmatch(r'[^"\r\n\0]', layout.delimiter):
            raise UnreadableError(f"{name} cannot be read: `delimiter` must be one character, and not a quote.")
        self._path, self._name, self._encoding, self._chunk_size = path, name, layout.encoding, chunk_size

        head = read_head(read_lines(path, name, layout.encoding, _HEAD_CHUNK_SIZE), name)
        found = find_heading(head, layout)
        heading = found or guess_heading(head, layout)
        if heading is None:
            self._skip, columns = len(head), Columns({}, [], [])
        elif len(heading.names) > FILE_COLUMNS:
            raise too_many_columns(name)
        elif any("\0" in text for text in heading.names):
            # UTF-16 without a byte order mark decodes as UTF-8, with a NUL beside each ASCII character.
            raise wrong_encoding(name, layout.encoding)
        elif found or not layout.headers:
            self._skip, columns = heading.end, match_columns(heading.names, layout.headers, name)
        else:
            # The first line may well be data, so it is neither dropped nor reported as names.
            self._skip, columns = 0, Columns({}, list(layout.headers), [])

        self._shape = heading.shape() if heading else Shape(Dialect(layout.delimiter or ","), 1, 1)
        self._columns = {column: columns.positions.get(column) for column in layout.headers}
        self.missing, self.extra, self.delimiter = columns.missing, columns.extra, self._shape.dialect.delimiter

    def batches(self) -> Iterator[pa.Table]:
        chunks = read_lines(self._path, self._name, self._encoding, self._chunk_size, self._skip)
        yield from Batcher(self._shape, self._columns).batches(chunks)

    def split(self, raw: str) -> dict[str, str | None] | None:
        lines = re.split(r"\r\n?|\n", raw.strip("\r\n"))
        record = self._shape.read(iter(lines))
        if record.raw or not record.fields or record.line_count < len(lines) or VISIBLE_NUL in raw:
            return None
        return {
            column: None if position is None else trim(record.fields[position]) or None
            for column, position in self._columns.items()
        }
