"""Locks, settings and temporary tables belong to a session, so a connection must keep its own to the end."""

from collections.abc import Callable
from contextlib import closing

from psycopg2.extensions import connection as Connection  # noqa: N812

from medallion_lab.errors import MedallionError


def refuse_shared_sessions(connection: Connection, connect_again: Callable[[], Connection]) -> None:
    """Any proxy makes up the process number that it tells its client. Only one that pools lends the session on."""
    own = _session(connection)
    if own == connection.info.backend_pid:
        return
    with closing(connect_again()) as other:
        shared = _session(other) == own or _session(connection) != own
    if shared:
        raise MedallionError(
            "MEDALLION_DATABASE_URL leads to a pooler that shares sessions, where no lock would keep two runs apart.\n"
            "Give it the address of PostgreSQL itself."
        )


def _session(connection: Connection) -> int:
    with connection.cursor() as cursor:
        cursor.execute("select pg_backend_pid()")
        return int(cursor.fetchall()[0][0])
