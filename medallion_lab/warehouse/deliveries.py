"""Bronze's side of the ledger: what arrived, and how each source is doing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from medallion_lab.warehouse.db import Db, Row, as_json, statements

SQL = statements("deliveries")


@dataclass(frozen=True)
class Delivery:
    id: int
    source: str
    file: str
    partition: str
    sha256: str
    signature: str | None = None
    is_copy: bool = False
    withdrawn: bool = False
    admitted: bool = False
    loaded: Literal["live", "past"] | None = None
    stamp: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    measures: dict[str, str] = field(default_factory=dict)
    pruned: bool = False
    has_tombstones: bool = False
    suspect: bool = False
    unfilled: list[str] = field(default_factory=list)

    @property
    def position(self) -> tuple[str, int]:
        """Orders snapshots in time."""
        return self.partition, self.id


def of_dataset(db: Db, product: str, dataset: str) -> list[Delivery]:
    """Oldest first."""
    query = SQL["select"] + "where (product, dataset) = ({product}, {dataset}) order by id"
    return [Delivery(*row) for row in db.rows(query, product=product, dataset=dataset)]


def by_id(db: Db, ids: Sequence[int]) -> list[Delivery]:
    return [Delivery(*row) for row in db.rows(SQL["select"] + "where id = any ({ids}) order by id", ids=list(ids))]


def add(db: Db, **fields: object) -> None:
    db.execute(SQL["add"], **fields)


def seen_again(db: Db, delivery: int, signature: str | None) -> None:
    db.execute(
        "update medallion.deliveries set signature = {signature} where id = {id}", signature=signature, id=delivery
    )


def set_loaded(db: Db, ids: Sequence[int], loaded: Literal["live", "past"] | None, stamp: str | None = None) -> None:
    db.execute(SQL["set_loaded"], ids=list(ids), loaded=loaded, stamp=stamp)


def acquit(db: Db, delivery: int) -> None:
    db.execute("update medallion.deliveries set suspect = false where id = {id}", id=delivery)


def set_reading(db: Db, delivery: int, reading: Mapping[str, object]) -> None:
    db.execute(
        "update medallion.deliveries set reading = {reading} where id = {id}", reading=as_json(reading), id=delivery
    )


def set_measures(db: Db, delivery: int, measures: Mapping[str, object]) -> None:
    update = "update medallion.deliveries set measures = {measures} where id = {id}"
    db.execute(update, measures=as_json(measures), id=delivery)


def expire_past(db: Db, before: int) -> None:
    """Have the past snapshots behind this delivery read again."""
    db.execute(SQL["expire_past"], id=before)


def withdraw(db: Db, delivery: int, decision: int) -> None:
    db.execute(
        "update medallion.deliveries set withdrawn_by = {decision} where id = {id}", decision=decision, id=delivery
    )


def move_to_source(db: Db, delivery: int, source: str) -> None:
    db.execute("update medallion.deliveries set source = {source} where id = {id}", source=source, id=delivery)


def tallies(db: Db, ids: Sequence[int]) -> list[Row]:
    query = "select delivery_id, state, records from medallion.tallies where delivery_id = any ({ids})"
    return db.rows(query, ids=list(ids))


def states_of(db: Db, ids: Sequence[int]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for tally in tallies(db, ids):
        counts[tally.state] += tally.records
    return counts


def record_attempt(
    db: Db, product: str, dataset: str, source: str, *, retries: int, failure_class: str | None, error: str | None
) -> None:
    fields = {"retries": retries, "failure_class": failure_class, "error": error}
    db.execute(SQL["attempt"], product=product, dataset=dataset, source=source, **fields)


def record_reach(
    db: Db, product: str, dataset: str, source: str, fresh_at: datetime | None, cursor: Mapping[str, Any] | None
) -> None:
    """How far the source has been read."""
    db.execute(
        SQL["reached"], product=product, dataset=dataset, source=source, fresh_at=fresh_at, cursor=as_json(cursor)
    )


def record_pending(db: Db, product: str, dataset: str, source: str, partitions: Mapping[str, str]) -> None:
    db.execute(SQL["pending"], product=product, dataset=dataset, source=source, pending=as_json(partitions))


def states_by_source(db: Db, product: str, dataset: str) -> dict[str, Row]:
    return {state.name: state for state in source_states(db, product) if state.dataset == dataset}


def source_states(db: Db, product: str) -> list[Row]:
    return db.rows("select * from medallion.sources where product = {product} order by dataset, name", product=product)
