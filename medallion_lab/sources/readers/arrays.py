"""Arrow arrays built from buffers, because `pa.array` and `pa.scalar` import pandas, which takes most of a second."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]


def bitmap(flags: Flags) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def booleans(flags: Flags) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), len(flags), [None, bitmap(flags)])


def flags_of(array: pa.Array) -> Flags:
    """Unpack a boolean array that has no nulls."""
    bits = np.unpackbits(np.frombuffer(array.buffers()[1], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(np.bool_)


def integers(values: Integers) -> pa.Array:
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(values)])


def strings(values: Sequence[str]) -> pa.Array:
    """Build a string array in which an empty string is null."""
    encoded = [value.encode() for value in values]
    lengths = np.fromiter(map(len, encoded), np.int32, len(encoded))
    offsets = np.zeros(len(encoded) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    buffers = [bitmap(lengths > 0), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def offsets_of(array: pa.Array) -> NDArray[np.int32]:
    """Give where each value of a string array starts in its data buffer, and where the last one ends."""
    return np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, array.offset * 4)


def bytes_of(array: pa.Array) -> bytes:
    """Give the values of a string array end to end."""
    offsets = offsets_of(array)
    return b"" if offsets[0] == offsets[-1] else bytes(array.buffers()[2][int(offsets[0]) : int(offsets[-1])])


def matching(array: pa.Array, pattern: str) -> Flags:
    """A null does not match."""
    found = pc.match_substring_regex(array, pattern)
    return flags_of(found) & flags_of(found.is_valid())


def wrapped(array: pa.Array, before: str, after: str) -> pa.Array:
    end = 2**31 - 1
    array = pc.binary_replace_slice(array, end, end, after) if after else array
    return pc.binary_replace_slice(array, 0, 0, before) if before else array


def changed(array: pa.Array, where: Flags, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Apply `change` to the flagged values only."""
    if not where.any():
        return array
    if where.all():
        return change(array)
    return pc.replace_with_mask(array, booleans(where), change(array.filter(booleans(where))))


def spread(values: pa.Array, at: Integers, count: int) -> pa.Array:
    """Put values at ascending places among `count` nulls. Of two for one place, one is kept."""
    if len(at) == count and (at[1:] > at[:-1]).all():
        return values
    sources = np.full(count, -1)
    sources[at] = np.arange(len(at))
    return values.take(pa.Array.from_buffers(pa.int64(), count, [bitmap(sources >= 0), pa.py_buffer(sources)]))
