"""The ledger's answers to a scrape."""

from collections.abc import Iterator
from contextlib import contextmanager

from medallion_lab.warehouse.db import Db, Row, statements

SQL = statements("metrics")


@contextmanager
def snapshot(db: Db) -> Iterator[list[Row]]:
    """Each product's statuses and outline. Whatever else the block reads is of the same instant."""
    with db.transaction(read_only=True):
        db.execute(SQL["begin"])
        yield db.rows(SQL["products"])


def read(db: Db, name: str, product: str, **parts: object) -> list[Row]:
    """Run a block of `metrics.sql`."""
    return db.rows(SQL[name], product=product, **parts)


def heartbeat_age(db: Db) -> float | None:
    """Of the daemon that runs the sensors; none if it never ran."""
    age = db.value(SQL["heartbeat_age"]) if db.value(SQL["has_heartbeats"]) else None
    return None if age is None else float(age)
