"""The entries of every record that was ever set aside."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO

import pyarrow as pa

from medallion_lab.warehouse.db import Db, Name, Row, Sql, compose, joined, statements
from medallion_lab.warehouse.silver import faulted
from medallion_lab.warehouse.store import Store
from medallion_lab.warehouse.transfer import Extract, copy_encoded, copy_in, extract, fetch

SQL = statements("quarantine")
STAGE = Name("pg_temp", "_entries")
STAGED = ["delivery_id", "line", "state", "rules", "reason", "payload", "guess"]


@contextmanager
def staging(db: Db, origin: Mapping[str, str]) -> Iterator[None]:
    """Collect entries with `stage`, and keep them at the end. `origin` has the run's id and versions."""
    db.execute(SQL["create_stage"])
    yield
    db.execute(SQL["keep_staged"], **origin)


def stage(db: Db, entries: pa.Table | None) -> None:
    if entries is not None:
        copy_in(db, STAGE, entries)


def listed_lines(db: Db, delivery: int) -> pa.ChunkedArray | None:
    if not db.value("select exists (select from medallion.entries where delivery_id = {id})", id=delivery):
        return None
    return fetch(db, compose("select line from medallion.entries where delivery_id = {id}", id=delivery))["line"]


def unlisted_lines(store: Store, delivery: int) -> pa.ChunkedArray | None:
    """The rows that were set aside after they had passed the gate, and have no entry yet."""
    query = compose(SQL["unlisted"], table=store.table, delivery=delivery)
    return fetch(store.db, query)["_line"] if store.db.value("select exists ({query})", query=query) else None


def follow_silver(store: Store, deliveries: Sequence[int]) -> None:
    """Give each entry the state that its row has now."""
    parts = {"product": store.product.name, "dataset": store.dataset.name, "deliveries": list(deliveries)}
    store.db.execute(SQL["follow"], table=store.table, faulted=faulted(store, deliveries), **parts)


def close_entries(db: Db, deliveries: Sequence[int]) -> None:
    """These deliveries are no longer live."""
    db.execute(SQL["close"], deliveries=list(deliveries))


def save_offenders(db: Db, deliveries: Sequence[int], file: IO[bytes]) -> None:
    """Carry a blocked partition's entries across the rollback of its load."""
    with db.connection.cursor() as cursor:
        cursor.copy_expert(compose(SQL["save"], deliveries=list(deliveries)), file)


def restore_offenders(db: Db, deliveries: Sequence[int], file: IO[bytes], origin: Mapping[str, str]) -> None:
    db.execute(SQL["block"], deliveries=list(deliveries))
    if file.tell():
        file.seek(0)
        with staging(db, origin):
            copy_encoded(db, STAGE, STAGED, file)


@contextmanager
def records(db: Db, delivery: int, columns: Sequence[str]) -> Iterator[Extract]:
    """A delivery's listed records, as its reader gave them."""
    cells = text_cells("coalesce(e.guess, e.payload)", columns)
    with extract(db, compose(SQL["records"], cells=cells, delivery=delivery)) as found:
        yield found


@contextmanager
def selectable(db: Db, deliveries: Sequence[int], columns: Sequence[str]) -> Iterator[Extract]:
    """The entries of live deliveries as `--where` sees them: the original text, and columns that start with `_`."""
    cells = text_cells("e.payload", columns)
    with extract(db, compose(SQL["selectable"], cells=cells, deliveries=list(deliveries))) as found:
        yield found


def open_counts(db: Db, product: str) -> list[Row]:
    """How many records each rule keeps aside, by dataset and partition."""
    return db.rows(SQL["open_counts"], product=product)


def text_cells(payload: str, columns: Sequence[str]) -> Sql:
    return joined(compose(payload + " ->> {name} as {alias}", name=name, alias=Name(name)) for name in columns)
