"""What every reader is asked for, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO

import pyarrow as pa

from medallion_lab.contract.types import ColumnType


@dataclass(frozen=True)
class Reading:
    """How the gate will read a column's text, and so how a natively typed value must be written."""

    kind: str = "text"
    decimal: str | None = None
    format: str | None = None

    @property
    def is_number(self) -> bool:
        return ColumnType(self.kind).is_number

    @property
    def is_time(self) -> bool:
        return ColumnType(self.kind).is_time


@dataclass(frozen=True)
class Layout:
    """What the contract knows about a delivery before it is opened."""

    headers: Mapping[str, str]
    """Each wanted column, and its name in the source. Two columns may share a name."""
    encoding: str = "utf-8"
    delimiter: str | None = None
    format: str | None = None
    sheet: str | None = None
    readings: Mapping[str, Reading] = field(default_factory=dict)

    def reading(self, column: str) -> Reading:
        return self.readings.get(column, Reading())


class Records(ABC):
    """A delivery as text cells. Opening or reading one may raise `UnreadableError`."""

    missing: list[str]
    """Wanted columns that the delivery lacks; their cells are null. None is missing from a blank file."""
    extra: list[str]
    """Named columns of the delivery that nobody asked for."""
    delimiter: str | None = None
    """None for a format that has types of its own."""
    scratch: IO[bytes] | None = None
    """Keeps a decompressed copy in being."""

    @abstractmethod
    def batches(self) -> Iterator[pa.Table]:
        """Yield every record once, in file order, a bounded amount at a time. Each call starts over.

        A batch has `_line` (int64: where the record starts, from 1), `_raw` (string: the whole
        record when it is malformed, else null) and one string column for each of the layout's.
        Cells are trimmed and an empty one is null. A malformed record's cells are a guess by
        position, and no string holds a NUL.
        """

    @abstractmethod
    def split(self, raw: str) -> dict[str, str | None] | None:
        """Give the cells of one corrected `_raw`, or None if it is still malformed."""
