"""What a decision does to the quarantine, within one transaction."""

from medallion_lab.warehouse.db import Db, Row, statements

SQL = statements("preview")


def remember(db: Db, product: str) -> None:
    db.execute(SQL["remember"], product=product)


def moves(db: Db, product: str, run_id: str) -> list[Row]:
    """Counts by dataset, state and rules. `before` is None for a record that `remember` did not find set aside."""
    return db.rows(SQL["moves"], product=product, run_id=run_id)
