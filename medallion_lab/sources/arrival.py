"""Something that a source offers, before it is archived."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

SNAPSHOT = "snapshot"
"""The partition of a source without dates."""


@dataclass(frozen=True)
class Arrival:
    file: str
    partition: str
    source_time: datetime
    signature: str
    """Changes whenever the content may have, and costs nothing to get."""
    quiet_for: float
    """Seconds since it last changed."""
    chunks: Callable[[], Iterator[bytes]]
