"""What operators decided, and the patches that fixes and discards lay over records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from medallion_lab.errors import UsageError
from medallion_lab.warehouse.db import Db, Name, Row, as_json, compose, statements
from medallion_lab.warehouse.transfer import copy_in, fetch
from medallion_lab.wording import one_line

SQL = statements("decisions")
LATEST = 2**31 - 1


@dataclass(frozen=True)
class Signature:
    """Who decides, and why."""

    by: str
    reason: str

    def __post_init__(self) -> None:
        if not self.reason.strip() or not self.by.strip():
            raise UsageError("A decision needs a name and a reason: they are its record.")
        if self.by != one_line(self.by):
            raise UsageError("The name of who decides is one line, without control characters.")
        object.__setattr__(self, "reason", one_line(self.reason.strip()))


def record(
    db: Db,
    product: str,
    run_id: str,
    verb: str,
    signature: Signature,
    details: Mapping[str, object],
    *,
    dataset: str | None = None,
    partition: str | None = None,
    undoes: int | None = None,
) -> int:
    decision: int = db.value(
        SQL["record"],
        product=product,
        verb=verb,
        dataset=dataset,
        partition=partition,
        details=as_json(details),
        undoes=undoes,
        by=signature.by,
        reason=signature.reason,
        run_id=run_id,
    )
    return decision


def add_patches(db: Db, decision: int, patches: pa.Table, across: Sequence[str]) -> None:
    """`patches` has `delivery_id` and `line` (32 bits each), and `after` (JSON, or null to discard).

    `across` names the rules that judge a record by other records.
    """
    db.execute("create temp table _patches (delivery_id int, line int, after text) on commit drop")
    copy_in(db, Name("pg_temp", "_patches"), patches)
    db.execute(SQL["add_patches"], decision=decision, across=list(across))


def patches(db: Db, deliveries: Sequence[int], as_of: int = LATEST) -> pa.Table:
    """The patches made on these deliveries that stood after decision `as_of`."""
    query = compose(SQL["patches"], deliveries=list(deliveries), as_of=as_of)
    return fetch(db, query) if db.value("select exists ({query})", query=query) else pa.table({})


def last_by_delivery(db: Db, product: str, dataset: str) -> dict[int, int]:
    """The last decision that made or undid a patch on each delivery."""
    return dict(db.rows(SQL["last_by_delivery"], product=product, dataset=dataset))


def of_dataset(db: Db, product: str, dataset: str) -> list[Row]:
    return db.rows(SQL["of_dataset"], product=product, dataset=dataset)


def standing_on(db: Db, product: str, dataset: str, records: pa.Table | None) -> list[int]:
    """The fixes and discards not yet undone, newest first: all, or those on `records` (`delivery_id`, `line`)."""
    db.execute("create temp table _chosen (delivery_id int, line int) on commit drop")
    if records is not None:
        copy_in(db, Name("pg_temp", "_chosen"), records)
    return db.column(SQL["standing"], product=product, dataset=dataset, all=records is None)
