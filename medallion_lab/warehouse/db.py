"""One connection, and statements whose every value and name is quoted by the driver."""

import json
import re
import threading
import time
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from importlib.resources import files
from typing import Any, TypeVar

import psycopg2
import psycopg2.errors
from psycopg2 import sql
from psycopg2.extras import Json

from medallion_lab.errors import MedallionError
from medallion_lab.warehouse.pooling import refuse_shared_sessions

T = TypeVar("T")
Row = Any
Sql = sql.Composable
Name = sql.Identifier
DatabaseError = psycopg2.Error

OLDEST_SERVER = 150000
# A machine that vanishes closes no connection: without keepalives, PostgreSQL would keep its locks for two hours.
SESSION = """
    set datestyle = 'ISO, YMD'; set intervalstyle = postgres; set extra_float_digits = 1; set timezone = 'UTC';
    set client_min_messages = error; set jit = off; set work_mem = '64MB'; set temp_buffers = '64MB';
    set default_transaction_isolation = 'read committed';
    set tcp_keepalives_idle = 30; set tcp_keepalives_interval = 10; set tcp_keepalives_count = 3;
    set tcp_user_timeout = '60s';
    do $$ begin
        set client_connection_check_interval = '1s';
    exception when invalid_parameter_value then null;  -- A server on Windows cannot check.
    end $$
"""
POLL = 0.1
LOCK_WAIT = "250ms"
LOCK_PAUSES = (0.5, 1, 1, 2, 2, 4, 4, 8, 8)


class ConnectionLostError(MedallionError):
    def __init__(self) -> None:
        super().__init__(
            "The connection to PostgreSQL was lost. What was finished is kept, and consumers see a whole version.\n"
            "Once the server is back, repeat the command."
        )


def as_json(value: object) -> Json:
    return Json(value, dumps=partial(json.dumps, default=str))


def compose(template: str, **parts: object) -> sql.Composed:
    """Fill each `{name}`: a piece of SQL stays one, and anything else becomes a literal."""
    filled = {name: part if isinstance(part, Sql) else sql.Literal(part) for name, part in parts.items()}
    return sql.SQL(template).format(**filled)


def joined(pieces: Iterable[Sql], separator: str = ", ") -> sql.Composed:
    return sql.SQL(separator).join(pieces)


def verbatim(text: str) -> Sql:
    """SQL that comes from the product file or from PostgreSQL's own catalog."""
    return sql.SQL(text)


@cache
def statements(file: str) -> dict[str, str]:
    """The blocks of `sql/<file>.sql`, each under its `-- name:` line."""
    text = files(__package__).joinpath("sql", f"{file}.sql").read_text(encoding="utf-8")
    parts = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@cache
def _row_maker(names: tuple[str, ...]) -> Callable[[tuple[Any, ...]], Row]:
    return namedtuple("Row", names, rename=True)._make  # type: ignore[attr-defined, no-any-return]


def complaint(error: Exception) -> str:
    """The server's own words, without the detail lines that may quote a row."""
    primary = error.diag.message_primary if isinstance(error, DatabaseError) else None
    return primary or " ".join(str(error).split())


def _lock_key(name: str) -> Sql:
    return compose("hashtextextended({name}, 0)", name=f"medallion:{name}")


class _UndoError(Exception):
    pass


class Db:
    """Outside `transaction`, each statement commits by itself."""

    def __init__(self, connection: psycopg2.extensions.connection, url: str) -> None:
        self.connection = connection
        self._url = url
        self._depth = 0

    def parameters(self) -> dict[str, str]:
        """What another client needs to connect as this one did, password included."""
        return dict(psycopg2.extensions.parse_dsn(self._url))

    def execute(self, template: str, /, **parts: object) -> int:
        with self.connection.cursor() as cursor:
            cursor.execute(compose(template, **parts))
            return int(cursor.rowcount)

    def rows(self, template: str, /, **parts: object) -> list[Row]:
        with self.connection.cursor() as cursor:
            cursor.execute(compose(template, **parts))
            make = _row_maker(tuple(column.name for column in cursor.description or ()))
            return list(map(make, cursor.fetchall()))

    def row(self, template: str, /, **parts: object) -> Row:
        """The first row, or None."""
        return next(iter(self.rows(template, **parts)), None)

    def value(self, template: str, /, **parts: object) -> Any:
        return (self.row(template, **parts) or [None])[0]

    def column(self, template: str, /, **parts: object) -> list[Any]:
        return [row[0] for row in self.rows(template, **parts)]

    @contextmanager
    def transaction(self, *, read_only: bool = False) -> Iterator[None]:
        """Commit unless the block raises. Inside another, it is a savepoint."""
        inner = self._depth > 0
        self.execute(("savepoint inner_" if inner else "begin") + ("; set transaction read only" if read_only else ""))
        self._depth += 1
        try:
            yield
        except BaseException:
            if not self.connection.closed:
                self.execute("rollback to inner_; release inner_" if inner else "rollback")
            raise
        else:
            self.execute("release inner_" if inner else "commit")
        finally:
            self._depth -= 1

    @contextmanager
    def undone(self) -> Iterator[None]:
        """A transaction that is rolled back however it ends."""
        with suppress(_UndoError), self.transaction():
            yield
            raise _UndoError

    @contextmanager
    def lock(
        self, name: str, on_wait: Callable[[], None] | None = None, *, stop: threading.Event | None = None
    ) -> Iterator[None]:
        """Wait for our turn, or until `stop`. The server lets go by itself when a holder dies."""
        if not self._try_lock(name):
            if on_wait:
                on_wait()
            if stop is None:
                self.execute("select pg_advisory_lock({key})", key=_lock_key(name))
            while stop and not self._try_lock(name):
                if stop.wait(POLL):
                    raise InterruptedError
        with self._holding(name):
            yield

    @contextmanager
    def slot(self, name: str, count: int, on_wait: Callable[[], None]) -> Iterator[None]:
        """Any one of `count` locks."""
        slots = [f"{name}:{number}" for number in range(count)]
        while not (taken := next(filter(self._try_lock, slots), None)):
            on_wait()
            time.sleep(POLL)
        with self._holding(taken):
            yield

    def _try_lock(self, name: str) -> bool:
        return bool(self.value("select pg_try_advisory_lock({key})", key=_lock_key(name)))

    @contextmanager
    def _holding(self, name: str) -> Iterator[None]:
        try:
            yield
        finally:
            if not self.connection.closed:
                self.execute("select pg_advisory_unlock({key})", key=_lock_key(name))

    def patiently(self, change: Callable[[], T], what: str) -> T:
        """Run a transaction with DDL. While it waits for a lock, new readers queue behind it: so it waits briefly."""
        for pause in LOCK_PAUSES:
            try:
                with self.transaction():
                    self.execute("set local lock_timeout = {wait}", wait=LOCK_WAIT)
                    return change()
            except (psycopg2.errors.LockNotAvailable, psycopg2.errors.DeadlockDetected):
                time.sleep(pause)
        raise MedallionError(
            f"The columns of {what} must change, but an open transaction keeps reading it. Nothing was changed.\n"
            "Once that transaction has ended:  medallion run"
        )


@contextmanager
def connect(url: str) -> Iterator[Db]:
    url = re.sub(r"^postgres(ql)?\+\w+://", "postgresql://", url)  # As SQLAlchemy's users write it.
    if re.match(r"postgres(ql)?://[^?]*[@/][^?]*@", url):  # The driver would quote part of the password as the host.
        raise MedallionError("The login in MEDALLION_DATABASE_URL has an @ or a /. Write them as %40 and %2F.")
    with closing(_open(url)) as connection:
        if connection.server_version < OLDEST_SERVER:
            raise MedallionError(f"PostgreSQL 15 or later is needed; this is {connection.server_version // 10000}.")
        db = Db(connection, url)
        try:
            refuse_shared_sessions(connection, partial(_open, url))
            db.execute(SESSION)
            yield db
        except Exception as error:
            # Whatever failed first, and in whichever library's words, a lost server is the thing to tell.
            with suppress(DatabaseError):
                db.execute("select")
            if connection.closed:
                raise ConnectionLostError from error
            raise


def _open(url: str) -> psycopg2.extensions.connection:
    try:
        connection = psycopg2.connect(url, application_name="medallion", client_encoding="UTF8", connect_timeout=10)
    except psycopg2.ProgrammingError:  # Its text would quote the URL, password and all.
        raise MedallionError("MEDALLION_DATABASE_URL is not of the form postgresql://user:password@host/db.") from None
    except psycopg2.OperationalError as error:
        raise MedallionError(f"Cannot reach PostgreSQL: {complaint(error)}") from None
    connection.autocommit = True
    return connection
