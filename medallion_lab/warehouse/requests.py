"""The requests for a decision that have had no answer yet."""

from medallion_lab.warehouse.db import Db, statements

SQL = statements("requests")


def open_request(db: Db, product: str, request: str, run_id: str) -> None:
    db.execute(SQL["open"], product=product, request=request, run_id=run_id)


def decision_for(db: Db, product: str, request: str) -> int | None:
    """The decision that an unanswered request has led to."""
    decision: int | None = db.value(SQL["decision"], product=product, request=request)
    return decision


def close_request(db: Db, product: str, request: str) -> None:
    db.execute(SQL["close"], product=product, request=request)
