"""A database's extract as an arrival."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any, cast
from zoneinfo import ZoneInfo

from medallion_lab.contract.model import fingerprint
from medallion_lab.contract.sources import Source
from medallion_lab.pipeline.run import Listener
from medallion_lab.sources.arrival import SNAPSHOT, Arrival, chunks_of
from medallion_lab.sources.cursor import Position
from medallion_lab.sources.failures import SourceError
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.wording import counted


@contextmanager
def extracted(
    source: Source,
    folder: Path,
    stored: dict[str, Any] | None,
    history: Sequence[Delivery],
    listener: Listener,
    *,
    keyed: bool,
) -> Iterator[tuple[list[Arrival], dict[str, Any] | None]]:
    """What the database has for us, if anything, and the cursor to store along with it.

    The whole extract is on disk before any of it counts, so a connection that drops delivers nothing.
    """
    from medallion_lab.sources.database import extract

    terms, now = fingerprint(source.spec.sql, source.spec.cursor), datetime.now(ZoneInfo(source.timezone))
    since = Position.load(stored, terms)
    if keyed:
        since.reach_back(source.spec.lookback, source.timezone)
    must_not_repeat = source.spec.cursor and not keyed and any(not delivery.withdrawn for delivery in history)
    if must_not_repeat and (stored or {}).get("terms") != terms:
        raise _would_double("its name, `sql` or `cursor` has changed")
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        try:
            rows, after = extract(
                source,
                folder,
                since,
                spool,
                lambda count: listener.progress(f"Extracting from {source.name}: {counted(count, 'row')}"),
            )
            spool.seek(0)
        except OSError as error:
            raise SourceError(
                "capacity", f"cannot keep the extract in {tempfile.gettempdir()}: {error.strerror}"
            ) from None
        if must_not_repeat and (gone := [name for name in since.columns if name not in after.columns]):
            raise _would_double(f"the query no longer gives the column {gone[0]}")
        name, partition, turn = f"{source.name}.sql.csv", SNAPSHOT, 0
        if source.spec.cursor:
            partition = max(
                [source.partition_on(now.date()), *(d.partition for d in history if d.partition != SNAPSHOT)]
            )
            turn = sum(delivery.partition == partition for delivery in history)
            name = f"{source.name}-{partition}-{turn + 1}.sql.csv"
        arrival = Arrival(
            name, partition, now, None, math.inf, lambda: chunks_of(cast("IO[bytes]", spool.buffer)), turn
        )
        yield [arrival] if rows or not source.spec.cursor else [], after.dump(terms) if source.spec.cursor else None


def _would_double(cause: str) -> SourceError:
    return SourceError(
        "contract",
        f"{cause}, so rows would be extracted again, and without a `key` they would count twice. "
        "Undo the change, give the dataset a `key`, or withdraw the source's earlier extracts",
    )
