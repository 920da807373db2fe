"""Take from the ledger and the stores what a product no longer keeps."""

from collections.abc import Sequence
from datetime import datetime

from medallion_lab.warehouse import parts
from medallion_lab.warehouse.db import Db, Name, Row, compose, joined, statements
from medallion_lab.warehouse.store import Store, schema_name

SQL = statements("retention")


def days_ago(db: Db, days: int) -> datetime:
    """By the clock that stamped the ledger."""
    moment: datetime = db.value("select clock_timestamp() - make_interval(days => {days})", days=days)
    return moment


def drop_versions(db: Db, product: str, keep: int) -> list[int]:
    """Give the versions that went. The rows of overtaken candidates go with them."""
    versions = db.column(SQL["release_candidates"], product=product, versions=keep)
    drop_unlisted_parts(db, product)
    return sorted(filter(None, versions))


def drop_unlisted_parts(db: Db, product: str) -> None:
    db.execute(SQL["forget_manifests"], product=product)
    for shape in parts.shapes(db, product):
        db.execute(SQL["drop_parts"], shape=shape.id, table=shape.table)


def ages(db: Db, product: str, dataset: str, before: datetime) -> dict[int, Row]:
    return {row.id: row for row in db.rows(SQL["ages"], product=product, dataset=dataset, before=before)}


def snapshots_in_use(store: Store, past: Sequence[int]) -> set[int]:
    """Those without which a record's state would be another."""
    found = set(store.db.column(SQL["in_use"], past=list(past)))
    for rule in store.dataset.rules_of("unique") if past else ():
        cell = store.cell("r", rule.column)
        found.update(store.db.column(SQL["vouching"], table=store.table, past=list(past), cell=cell, rule=rule.name))
    return found


def forget_deliveries(store: Store, ids: Sequence[int]) -> None:
    """None may be live or in use: then no other row's state depends on more than their tombstones."""
    if names := dict.fromkeys([*store.dataset.key, *store.referenced]):
        cells = joined(compose("{name}, {cell}::text", name=name, cell=Name("r", name)) for name in names)
        store.db.execute(SQL["keep_tombstones"], table=store.table, cells=cells, deliveries=list(ids))
    _leave_tombstones(store, ids)


def drop_tombstones(store: Store, ids: Sequence[int]) -> None:
    store.db.execute(SQL["drop_tombstones"], deliveries=list(ids))
    _leave_tombstones(store, ids)


def _leave_tombstones(store: Store, ids: Sequence[int]) -> None:
    store.db.execute(SQL["forget_deliveries"], table=store.table, deliveries=list(ids))
    store.add_tombstones(ids)
    store.recount(ids)


def spare_files(db: Db, product: str) -> dict[str, int]:
    """The size, by hash, of each file that only pruned deliveries name."""
    return dict(db.rows(SQL["spare_files"], product=product))


def forget_history(db: Db, product: str, before: datetime) -> int:
    """Give the number of runs that went."""
    db.execute(SQL["forget_evidence"], product=product, before=before)
    return int(db.value(SQL["forget_runs"], product=product, before=before))


def free_space(db: Db, product: str) -> None:
    """For new rows to use. Giving it back to the file system would take a lock that readers wait for."""
    tables = joined(Name(*table) for table in db.rows(SQL["tables"], store=schema_name(product, "store")))
    db.execute("vacuum (skip_locked, truncate false) {tables}", tables=tables)
