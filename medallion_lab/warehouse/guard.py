"""Have the server vouch that a user's query only reads.

A read-only transaction is not enough. It lets a query change settings, give up our locks, end other sessions,
write the server's files and, in PostgreSQL 15, large objects; and a COMMIT ends it.
"""

from medallion_lab.warehouse.db import Db, compose, statements

SQL = statements("guard")
# PostgreSQL calls a function volatile if it may have an effect, but also these, which leave none behind.
HARMLESS = (
    r"^(random(_normal)?|array_(sample|shuffle)|gen_random_uuid|uuidv\d|clock_timestamp|timeofday|pg_sleep\w*"
    r"|pg_\w+_size|pg_blocking_pids|pg_is_in_recovery|pg_advisory_xact_lock\w*)$"
)


def vet_query(db: Db, query: str) -> None:
    """Raises `DatabaseError` unless it is one query, and calls nothing volatile: not through a view either."""
    db.execute("do {block}", block=compose(SQL["vet"], query=query, harmless=HARMLESS).as_string(db.connection))
