"""Each subscriber's own place among the pointer's moves."""

from collections.abc import Iterable

from medallion_lab.warehouse.db import Db, Row, statements

SQL = statements("subscriptions")


def enrol(db: Db, product: str, names: Iterable[str]) -> None:
    db.execute(SQL["enrol"], product=product, names=list(names))


def behind(db: Db, product: str) -> dict[str, Row]:
    """The subscribers that have a move yet to get, by name."""
    return {row.name: row for row in db.rows(SQL["behind"], product=product)}


def move(db: Db, move_id: int) -> Row:
    return db.row(SQL["move"], id=move_id)


def record_served(db: Db, product: str, name: str, move_id: int) -> None:
    db.execute(SQL["served"], product=product, name=name, move=move_id)


def record_failure(db: Db, product: str, name: str, error: str) -> None:
    db.execute(SQL["failed"], product=product, name=name, error=error)
