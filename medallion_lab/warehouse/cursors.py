"""Named consumers' durable places in the ledger's append-only tables.

An id is drawn before its transaction commits, so a low one can appear after a high one. A place is therefore the set
of ids not yet taken: a late row is never lost, and its transaction holds up no other row.
"""

from collections.abc import Callable

from medallion_lab.warehouse.db import Db, Name, Row, statements

SQL = statements("cursors")
BATCH = 500


def consume(db: Db, consumer: str, table: str, take: Callable[[list[Row]], object], limit: int = BATCH) -> int:
    """Give `take` the next rows of `medallion.<table>`, by id, and say how many. If it raises, they come again.

    A new consumer starts at the first row. No transaction is open while `take` works.
    """
    place = {"consumer": consumer, "relation": table}
    with db.lock(f"cursor:{consumer}:{table}"):
        db.execute(SQL["open"], **place)
        being_written = db.value(SQL["is_being_written"], **place)  # Must be asked before the rows are read.
        rows = db.rows(SQL["unread"], table=Name("medallion", table), limit=limit, **place)
        if rows:
            take(rows)
            db.execute(SQL["advance"], ids=[row.id for row in rows], **place)
        elif not being_written:  # The gaps are those of transactions that were rolled back.
            db.execute(SQL["close_gaps"], **place)
    return len(rows)
