"""The role that dashboards use: it reads what happened, and no record."""

from psycopg2.errors import InsufficientPrivilege
from psycopg2.extensions import encrypt_password

from medallion_lab.errors import MedallionError, UsageError
from medallion_lab.warehouse.db import Db, Name, complaint, statements

SQL = statements("roles")
MONITOR = "medallion_monitor"
PASSWORD_VARIABLE = "MEDALLION_MONITOR_PASSWORD"


def grant_monitor(db: Db, password: str, ui_url: str) -> None:
    """Create the role or bring it up to date. Dashboards link to Dagster at `ui_url`."""
    if not password:
        raise UsageError(f"Set {PASSWORD_VARIABLE} to the password that the role {MONITOR} is to have.")
    # Hashed here, since the server may log the statement.
    secret = encrypt_password(password, MONITOR, db.connection, "scram-sha-256")
    names = {"role": Name(MONITOR), "database": Name(db.connection.info.dbname)}
    try:
        with db.lock("roles"), db.transaction():
            if not db.value("select count(*) from pg_roles where rolname = {name}", name=MONITOR):
                db.execute("create role {role}", **names)
            db.execute(SQL["monitor"], secret=secret, ui_url=ui_url, **names)
    except InsufficientPrivilege as error:
        raise MedallionError(
            f"Cannot set up the role {MONITOR}: {complaint(error)}.\n"
            "Run this once with a MEDALLION_DATABASE_URL whose user may manage roles."
        ) from None
