"""A text file as chunks of whole lines."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from medallion_lab.contract.limits import FILE_LINES, RECORD_BYTES
from medallion_lab.errors import UnreadableError
from medallion_lab.sources.readers.refusals import too_long, too_many_lines

CHUNK_SIZE = 8_000_000
"""In characters."""


class Lines:
    """Consecutive lines in UTF-8, each ending in a line feed. `first` is the first one's number in the file."""

    def __init__(self, data: bytes, first: int) -> None:
        self.data = data
        self.first = first
        self.count = int(np.count_nonzero(self._line_feeds()))

    @cached_property
    def array(self) -> pa.Array:
        buffers = [None, pa.py_buffer(self._offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.binary(), self.count, buffers)

    def filled(self) -> NDArray[np.bool_]:
        """Flag the lines that have more than their line feed."""
        return np.diff(self._offsets) > 1

    def texts(self, start: int = 0) -> Iterator[str]:
        """Yield the lines from index `start` on, without their line feeds."""
        begin = self._offsets.item(start)
        while (end := self.data.find(b"\n", begin)) >= 0:
            yield self.data[begin:end].decode()
            begin = end + 1

    def parts(self, count: int) -> Iterator["Lines"]:
        """Yield these lines, at most `count` at a time."""
        if self.count <= count:
            yield self
            return
        for start in range(0, self.count, count):
            begin, end = self._offsets[start], self._offsets[min(start + count, self.count)]
            yield Lines(self.data[begin:end], self.first + start)

    def after(self, count: int) -> "Lines":
        if count >= self.count:
            return Lines(b"", self.first + self.count)
        return Lines(self.data[self._offsets[count] :], self.first + count)

    @cached_property
    def _offsets(self) -> NDArray[np.int32]:
        offsets = np.zeros(self.count + 1, np.int32)
        offsets[1:] = np.flatnonzero(self._line_feeds()) + 1
        return offsets

    def _line_feeds(self) -> NDArray[np.bool_]:
        flags: NDArray[np.bool_] = np.frombuffer(self.data, np.uint8) == ord("\n")
        return flags


def read_lines(path: Path, name: str, encoding: str, size: int, skip: int = 0) -> Iterator[Lines]:
    """Yield all but the first `skip` lines, about `size` characters at a time.

    Skip only lines that an earlier call gave.
    """
    try:
        with path.open(encoding=encoding) as file:
            for _ in range(skip):
                file.readline()
            first = skip + 1
            while text := file.read(size):
                text += file.readline(RECORD_BYTES + 1)
                if first == 1:
                    text = text.removeprefix("\ufeff")
                if not text.endswith("\n"):
                    text += "\n"
                lines = Lines(text.encode(), first)
                _refuse_long_line(lines, name)
                first += lines.count
                if first > FILE_LINES + 1:
                    raise too_many_lines(name)
                yield lines
    except UnicodeError:
        # The decoder's own error quotes the bytes, which may be sensitive.
        raise wrong_encoding(name, encoding) from None
    except LookupError:
        raise UnreadableError(f"{name} cannot be read: its source's `encoding`, {encoding!r}, is unknown.") from None


def wrong_encoding(name: str, encoding: str) -> UnreadableError:
    return UnreadableError(
        f"{name} is not {encoding} text. Set the source's `encoding` to the one it was saved in, "
        "such as cp1252 or utf-16."
    )


def _refuse_long_line(lines: Lines, name: str) -> None:
    start = 0
    while len(lines.data) - start > RECORD_BYTES:
        end = lines.data.rfind(b"\n", start, start + RECORD_BYTES + 1)
        if end < 0:
            raise too_long(name, lines.first + lines.data.count(b"\n", 0, start))
        start = end + 1
