"""When a source is pulled without being asked, which sources a partition waits for, and which are late."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from medallion_lab.contract.model import Dataset
from medallion_lab.contract.sources import Source
from medallion_lab.warehouse.db import Row
from medallion_lab.warehouse.deliveries import Delivery


def is_pull_due(source: Source, state: Row, now: datetime) -> bool:
    """`state` is the source's row in the ledger. A failure that may pass is tried until it does."""
    if state is None or state.failure_class in ("transient", "capacity"):
        return True
    tick = source.last_tick(source.spec.schedule, now) if source.spec.schedule else None
    return tick is not None and state.attempted_at < tick


def awaited(dataset: Dataset, partition: str, history: Sequence[Delivery], states: Mapping[str, Row]) -> list[Source]:
    """The sources that owe a partition a delivery. An extract that finds nothing new owes nothing."""
    owing = [source for source in dataset.sources.values() if source.due_for(partition)]
    delivered = {d.source for d in history if d.partition == partition and not d.withdrawn} if owing else set()
    return [s for s in owing if s.name not in delivered and not _extracted_since(s, states.get(s.name), partition)]


def lateness(
    dataset: Dataset, waiting: Sequence[str], history: Sequence[Delivery], states: Mapping[str, Row], now: datetime
) -> Iterator[tuple[str | None, str]]:
    """Each late delivery's partition, and the fact in words: for the latest due time, and for waiting partitions."""
    for source in dataset.sources.values():
        if not source.spec.due or not (tick := source.last_tick(source.spec.due, now)):
            continue
        if source.dated:
            for partition in dict.fromkeys([*waiting, source.partition_on(tick.date())]):
                due = source.due_for(partition)
                if due and due < now and source in awaited(dataset, partition, history, states):
                    yield (
                        partition,
                        f"{dataset.label(source.name)} is late: {partition} was due at {due:%Y-%m-%d %H:%M %Z}",
                    )
            continue
        state, before = states.get(source.name), source.last_tick(source.spec.due, tick - timedelta(seconds=1))
        if not (state and state.fresh_at and (before is None or state.fresh_at > before)):
            yield None, f"{dataset.label(source.name)} is late: it was due at {tick:%Y-%m-%d %H:%M %Z}"


def _extracted_since(source: Source, state: Row, partition: str) -> bool:
    if not (source.spec.cursor and state and state.fresh_at):
        return False
    return source.partition_on(state.fresh_at.astimezone(ZoneInfo(source.timezone)).date()) >= partition
