"""The ledger's answers to those who look."""

import re
from typing import Any

from psycopg2 import BINARY
from psycopg2.extensions import new_type, register_type

from medallion_lab.errors import UsageError
from medallion_lab.warehouse.db import DatabaseError, Db, Name, Row, complaint, statements
from medallion_lab.warehouse.guard import vet_query

SQL = statements("reports")
BYTES_AS_TEXT = new_type(BINARY.values, "bytes_as_text", lambda text, _: text)
EXPLAIN = re.compile(r"\A\s*explain(\s*\([\w\s,]*\)|(\s+(analy[sz]e|verbose))*\s)", re.IGNORECASE)
SHOW = re.compile(r"\s*show\s[\w\s.]+;?\s*", re.IGNORECASE)


def report(db: Db, name: str, product: str, **filters: object) -> list[dict[str, Any]]:
    """Run a block of `reports.sql`."""
    return [row._asdict() for row in db.rows(SQL[name], product=product, **filters)]


def outline(db: Db, product: str) -> dict[str, Any] | None:
    found: dict[str, Any] | None = db.value("select outline from medallion.products where name = {name}", name=product)
    return found


def free_query(db: Db, product: str, query: str) -> tuple[list[str], list[Row]]:
    """An operator's own SQL, read-only. A bare name is a published table, else a dataset, else the ledger's."""
    zone = (outline(db, product) or {}).get("timezone", "UTC")
    try:
        with db.transaction(), db.connection.cursor() as cursor:
            schemas = {"published": Name(f"{product}_published"), "silver": Name(f"{product}_silver")}
            db.execute("set local search_path = {published}, {silver}, medallion, public", **schemas)
            db.execute("set local timezone = {zone}", zone=zone)
            if not SHOW.fullmatch(query):
                vet_query(db, EXPLAIN.sub("", query))
            db.execute("set transaction read only")
            register_type(BYTES_AS_TEXT, cursor)
            cursor.execute(query)
            return [column.name for column in cursor.description or ()], cursor.fetchall() if cursor.description else []
    except DatabaseError as error:
        raise UsageError(f"PostgreSQL refuses the query: {complaint(error)}. {error.diag.message_hint or ''}") from None
    except ValueError as error:
        raise UsageError(f"A value cannot be shown ({error}). Cast it to text.") from None
