"""A query on any database that SQLAlchemy reaches, streamed into a CSV file for Bronze."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import sqlalchemy as sa

from medallion_lab.contract.sources import Source
from medallion_lab.sources.cursor import Position, digest, next_floor
from medallion_lab.sources.failures import FailureClass, SourceError
from medallion_lab.sources.secrets import Secrets

ROWS_AT_ONCE = 10_000
CLOSING = re.compile(r";(\s|--[^\n']*)*$")
# A dead peer is noticed within a minute, and every value comes in one spelling.
POSTGRES = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
POSTGRES_SESSION = (
    "set transaction read only; set local datestyle = ISO; set local timezone = UTC; set local extra_float_digits = 1"
)
RAISED_BY_A_FUNCTION = ("P0", "2F", "38", "39")
LASTING = re.compile(
    r"authentication failed|access denied|does not exist|no such (table|column)|syntax error", re.IGNORECASE
)


def extract(
    source: Source, folder: Path, since: Position, out: IO[str], progress: Callable[[int], None]
) -> tuple[int, Position]:
    """Write the rows that `since` has not had. Give their number, and the position after them."""
    with _connected(source, folder) as connection:
        # `text` would take the :name in a literal, or in a cast, for a parameter.
        text = sa.text(CLOSING.sub("", source.spec.sql or "").replace(":", r"\:") + "\n")
        bare: sa.Select[Any] = (
            sa.select(sa.literal_column("*")).select_from(text.columns().subquery("q")).where(sa.false())
        )
        names = list(connection.execute(bare).keys())
        if len(set(names)) < len(names):
            raise SourceError("contract", "the query gives two columns the same name")
        rows = text.columns(*(sa.column(name) for name in names)).subquery("q")
        # PostgreSQL's own text is exact for every type, and much faster than Python's objects.
        as_text = connection.dialect.name == "postgresql"
        query = sa.select(*(sa.cast(column, sa.Text) if as_text else column for column in rows.c))
        after = Position()
        if source.spec.cursor:
            query, after = _by_cursor(connection, source, rows, query, since)
        after.columns, former = names, None
        if since.columns and since.columns != names and set(since.columns) <= set(names):
            former = [names.index(name) for name in since.columns]
        writer, count, unseen = csv.writer(out), 0, since.seen.copy()
        writer.writerow(names)
        for part in connection.execution_options(yield_per=ROWS_AT_ONCE).execute(query).partitions():
            batch: Sequence[Sequence[Any]] = part if as_text else [tuple(map(_text, row)) for row in part]
            if source.spec.cursor:
                batch = list(_new(batch, unseen, former, after))
            writer.writerows(batch)
            count += len(batch)
            progress(count)
        return count, after


def _by_cursor(
    connection: sa.Connection, source: Source, rows: sa.Subquery, query: sa.Select[Any], since: Position
) -> tuple[sa.Select[Any], Position]:
    """The query gains a last column: whether the next extract will see the row again."""
    named = [column for column in rows.c if column.name.lower() == str(source.spec.cursor).lower()]
    if not named:
        raise SourceError("contract", f"the query has no column {source.spec.cursor} for the cursor")

    def at_least(floor: Any) -> sa.ColumnElement[bool]:
        return sa.true() if floor is None else sa.or_(named[0] >= sa.bindparam(None, floor), named[0].is_(None))

    highest = connection.scalar(sa.select(sa.func.max(named[0])).where(at_least(since.floor)))
    floor = next_floor(highest, source.spec.lookback, source.timezone)
    if since.floor is not None and (floor is None or type(floor) is not type(since.floor) or floor < since.floor):
        floor = since.floor
    after = Position(floor, lookback=source.spec.lookback)
    return query.add_columns(sa.case((at_least(floor), 1), else_=0)).where(at_least(since.floor)), after


def _new(
    rows: Sequence[Sequence[Any]], unseen: dict[str, int], former: Sequence[int] | None, after: Position
) -> Iterator[Sequence[Any]]:
    """The lookback reads rows again. One that has not changed is not delivered twice.

    `former` says where the last extract's columns are now, if they have moved or have been added to.
    """
    for *cells, again in rows:
        mark = digest(cells) if again or unseen else ""
        if again:
            after.seen[mark] += 1
        if former:
            mark = digest([cells[index] for index in former])
        if unseen.get(mark):
            unseen[mark] -= 1
        else:
            yield cells


def _text(value: object) -> object:
    if isinstance(value, bytes | memoryview):
        return "\\x" + value.hex()
    return json.dumps(value, default=str) if isinstance(value, dict | list) else value


@contextmanager
def _connected(source: Source, folder: Path) -> Iterator[sa.Connection]:
    secrets = Secrets()
    try:
        url = sa.make_url(secrets.fill(source.spec.url or ""))
    except (sa.exc.ArgumentError, ValueError):
        raise SourceError("contract", "its `url` is not of the form postgresql://user:password@host/database") from None
    if "@" in (url.host or ""):  # The driver would quote the rest of the password as the host's name.
        raise SourceError("contract", "the password in its `url` has an @; write that as %40")
    options: dict[str, Any] = {}
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg2"):
        url, options = (
            url.set(drivername="postgresql+psycopg2"),
            {"connect_args": POSTGRES, "isolation_level": "REPEATABLE READ"},
        )
    elif url.get_backend_name() == "sqlite" and url.database and not url.query:
        # Otherwise SQLite creates a file that is not there.
        url = url.set(database=(folder / url.database).as_uri(), query={"mode": "ro", "uri": "true"})
    try:
        with sa.create_engine(url, poolclass=sa.NullPool, **options).connect() as connection:
            if connection.dialect.name == "postgresql":
                connection.exec_driver_sql(POSTGRES_SESSION)
            yield connection
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        raise SourceError(
            "contract", f"there is no driver for {url.drivername} ({error}); install it with pip"
        ) from None
    except sa.exc.SQLAlchemyError as error:
        cause = getattr(error, "orig", None) or error
        kind = _failure_class(error)
        # A data error quotes the value that caused it.
        words = type(cause).__name__ if kind == "data" else secrets.scrub(str(cause).strip().partition("\n")[0])
        raise SourceError(kind, f"the database failed: {words}") from None


def _failure_class(error: sa.exc.SQLAlchemyError) -> FailureClass:
    code = getattr(getattr(error, "orig", None), "pgcode", None) or ""
    if isinstance(error, sa.exc.DataError) or code.startswith(RAISED_BY_A_FUNCTION):
        return "data"
    lost = getattr(error, "connection_invalidated", False) or type(error) is sa.exc.DatabaseError
    passing = lost or isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError)
    return "transient" if passing and not LASTING.search(str(getattr(error, "orig", ""))) else "contract"
