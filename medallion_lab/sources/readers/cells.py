"""Cells as every reader hands them over: trimmed, null when empty, and without NUL."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_lab.sources.readers.arrays import bitmap, bytes_of, flags_of, offsets_of

# Unicode's white space, then the zero-width space and the byte order mark that copying and concatenating leave behind.
SPACES = (
    " \t\n\v\f\r\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\u200b\ufeff"
)
VISIBLE_NUL = "\u2400"


def show_nul(text: str) -> str:
    """PostgreSQL cannot store a NUL, and nobody can see one."""
    return text.replace("\0", VISIBLE_NUL)


def trim(cell: str) -> str:
    return cell.strip(SPACES)


def tidy(column: pa.Array) -> pa.Array:
    """Trim each cell of a string array, and make the empty ones null."""
    if len(column) == column.null_count:
        return column
    if _may_be_padded(column):
        column = pc.utf8_trim(column, SPACES)
    offsets = offsets_of(column)
    filled = offsets[1:] != offsets[:-1]
    if filled.all():
        return column
    if column.null_count:
        filled &= flags_of(column.is_valid())
    return pa.Array.from_buffers(pa.string(), len(column), [bitmap(filled), pa.py_buffer(offsets), column.buffers()[2]])


def _may_be_padded(column: pa.Array) -> bool:
    # Read as signed, every byte of every space is at most 32: those of multi-byte characters are negative.
    offsets = offsets_of(column)
    if offsets[0] == offsets[-1]:
        return False
    data = np.frombuffer(column.buffers()[2], np.int8, offsets[-1])
    if data[offsets[0] :].min() > 32:
        return False
    # An empty cell looks at its neighbours' edges, which can only cause a needless trim.
    first, last = data.take(offsets[:-1], mode="clip"), data.take(offsets[1:] - 1, mode="clip")
    return bool(min(first.min(), last.min()) <= 32)


def with_line_feeds(column: pa.Array) -> pa.Array:
    """Spell line breaks as they are in a cell that comes from a text file."""
    return pc.replace_substring_regex(column, r"\r\n?", "\n") if b"\r" in bytes_of(column) else column
