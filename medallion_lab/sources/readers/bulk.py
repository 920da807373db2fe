"""The fast way through delimited text: Arrow parses the lines that it is certain to read as `Shape` would."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from medallion_lab.sources.readers.arrays import Flags, Integers, booleans, flags_of, offsets_of
from medallion_lab.sources.readers.cells import SPACES, tidy
from medallion_lab.sources.readers.shape import Shape
from medallion_lab.sources.readers.text import Lines

Cells = dict[int, pa.Array]
"""Tidy columns, by their position in the file."""

_WIDEST = 2000  # RE2 refuses or crawls through the pattern for a much wider line.


class BulkParser:
    def __init__(self, shape: Shape, positions: Iterable[int]) -> None:
        self._shape = shape
        self._positions = sorted(set(positions)) or [0]
        self._usable = shape.dialect.delimiter.isascii()
        comma = _escaped(shape.dialect.delimiter)
        # Arrow takes a quote after a space literally and reads `"a"b` as `ab`, so such lines must not match.
        opening = rf'[^"{comma}\x00-\x20\x80-\xff]'
        field = rf'(?:"(?:[^"\x00]|"")*"|[^"{comma}\x00]*|{opening}[^{comma}\x00]*)'
        self._sound = "^" + comma.join([field] * shape.named) + comma * (shape.width - shape.named) + r"\n$"
        pad = f"(?:{'|'.join(map(_escaped, shape.dialect.padding))})*"
        empty = f'{pad}(?:"(?:{"|".join(map(_escaped, SPACES))})*"{pad})?'
        self._blank = rf"^{empty}(?:{comma}{empty})*$"

    def parse_plain(self, lines: Lines) -> Cells | None:
        """Parse lines that have no quotes, or give None unless each of them is a sound record."""
        if not self._usable or b'"' in lines.data or b"\0" in lines.data:
            return None
        unnamed = range(self._shape.named, self._shape.width)
        try:
            cells = self._parse(pa.py_buffer(lines.data), [*self._positions, *unnamed], quoted=False)
        except pa.ArrowInvalid:
            return None
        if len(cells[self._positions[0]]) != lines.count:
            return None
        if any(cells.pop(position).null_count < lines.count for position in unnamed):
            return None
        if _has_empty_row(cells) and self._blanks(lines.array).any():
            return None
        return cells

    def pick(self, lines: pa.Array) -> Flags:
        """Flag the lines that are a sound record on their own, unless they are part of an earlier line's."""
        if not self._usable or self._shape.width > _WIDEST:
            return np.zeros(len(lines), np.bool_)
        picked = flags_of(pc.match_substring_regex(lines, self._sound))
        if self._shape.width == 1:
            picked &= ~self._blanks(lines)  # Arrow would skip an empty line, and lose count.
        return picked

    def parse_picked(self, lines: pa.Array, picked: Flags) -> tuple[Integers, Cells]:
        """Give the indices and the cells of the picked lines that are not all empty."""
        indices = np.flatnonzero(picked)
        if not len(indices):
            return indices, {}
        if len(indices) < len(lines):
            lines = lines.filter(booleans(picked))
        offsets = offsets_of(lines)
        cells = self._parse(lines.buffers()[2][int(offsets[0]) : int(offsets[-1])], self._positions, quoted=True)
        if not _has_empty_row(cells):
            return indices, cells
        kept = ~self._blanks(lines)
        return indices[kept], {position: column.filter(booleans(kept)) for position, column in cells.items()}

    def _blanks(self, lines: pa.Array) -> Flags:
        return flags_of(pc.match_substring_regex(lines, self._blank))

    def _parse(self, data: pa.Buffer, positions: list[int], *, quoted: bool) -> Cells:
        names = [str(position) for position in positions]
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                column_names=[str(position) for position in range(self._shape.width)],
                use_threads=False,
                block_size=data.size + 1,
            ),
            csv.ParseOptions(delimiter=self._shape.dialect.delimiter, quote_char='"' if quoted else False),
            csv.ConvertOptions(include_columns=names, column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        return {
            position: tidy(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())
            for position, column in zip(positions, table.columns, strict=True)
        }


def _escaped(char: str) -> str:
    """Spell a character for RE2, which matches a binary array byte by byte."""
    return "".join(rf"\x{byte:02x}" for byte in char.encode())


def _has_empty_row(cells: Cells) -> bool:
    if not all(column.null_count for column in cells.values()):
        return False
    return bool(np.logical_and.reduce([flags_of(column.is_null()) for column in cells.values()]).any())
