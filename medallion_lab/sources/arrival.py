"""Something that a source offers, before it is archived."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import IO

from medallion_lab.wording import one_line

SNAPSHOT = "snapshot"
"""The partition of a source without dates."""
CHUNK = 1 << 20


@dataclass(frozen=True)
class Arrival:
    file: str
    partition: str
    source_time: datetime
    signature: str | None
    """Changes whenever the content may have, and costs nothing to get. Without one, only the content tells."""
    quiet_for: float
    """Seconds since it last changed."""
    chunks: Callable[[], Iterator[bytes]]
    turn: int = 0
    """Among a day's extracts by cursor, a later one holds the newer rows."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "file", one_line(self.file))  # It goes into messages, logs and commands to paste.


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    while chunk := file.read(CHUNK):
        yield chunk
