"""One delivery as the gate takes it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from medallion_lab.gate.spelling import Spelling


@dataclass
class Parcel:
    delivery: int
    file: str
    source: str
    batches: Callable[[], Iterable[pa.Table]]
    """Its records as text, with `_line` and `_raw`; each call starts over."""
    delimiter: str | None = None
    absent: frozenset[str] = frozenset()
    """Columns that are empty and unjudged here."""
    listed: pa.Array | pa.ChunkedArray | None = None
    """The lines that the quarantine already knows: their entries follow them, sound or not."""
    spellings: dict[str, Spelling] = field(default_factory=dict)
    """Filled in by the gate for each column whose spelling it had to settle."""
    settled: bool = False
    """The spellings come from the whole file, of which `batches` may be only a part."""
