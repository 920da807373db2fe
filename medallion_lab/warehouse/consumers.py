"""The role that consumers are members of: it reads a product's published views, and nothing else."""

import secrets
from contextlib import suppress

from psycopg2.errors import DuplicateObject, InsufficientPrivilege, ReservedName, UniqueViolation
from psycopg2.extensions import encrypt_password

from medallion_lab.contract.model import fingerprint
from medallion_lab.contract.names import POSTGRES_LIMIT
from medallion_lab.errors import MedallionError, UsageError
from medallion_lab.warehouse.db import Db, Name, complaint, compose
from medallion_lab.warehouse.roles import SQL
from medallion_lab.warehouse.store import schema_name


def reader_role(db: Db, product: str) -> str:
    """A role is the whole server's, so its name tells two databases' products of one name apart."""
    name = f"{db.connection.info.dbname}_{product}_reader"
    return name if len(name.encode()) <= POSTGRES_LIMIT else f"reader_{fingerprint(name)}"


def grant_reader(db: Db, product: str) -> bool:
    """Make the role and give it what it lacks, which waits for no reader. False if only an administrator can."""
    name, schema = reader_role(db, product), schema_name(product, "published")
    found = db.row(SQL["reader"], name=name, schema=schema)
    if not found.present:
        if not found.may_create:
            return False
        with suppress(DuplicateObject, UniqueViolation), db.transaction():
            db.execute("create role {role} nologin", role=Name(name))
    if not found.enters:
        db.execute("grant usage on schema {schema} to {role}", schema=Name(schema), role=Name(name))
        # Only if need be: PostgreSQL fails one of two products that grant it at once.
        if not db.value("select has_database_privilege({name}, current_database(), 'connect')", name=name):
            db.execute("grant connect on database {db} to {role}", db=Name(db.connection.info.dbname), role=Name(name))
    for view in found.unread:
        db.execute("grant select on {view} to {role}", view=Name(schema, view), role=Name(name))
    return True


def what_to_ask(db: Db, product: str) -> str:
    statement = compose("create role {role};", role=Name(reader_role(db, product))).as_string(db.connection)
    return (
        f"Consumers have no role yet, since {db.connection.info.user} may not create one.\n"
        f"Ask the server's administrator for:  {statement}\nThen:  medallion access"
    )


def add_login(db: Db, product: str, name: str) -> str:
    """Make a member of the reader's role, and give its password."""
    if not name.isprintable() or not 0 < len(name.encode()) <= POSTGRES_LIMIT:
        raise UsageError(f"A login's name has 1 to {POSTGRES_LIMIT} bytes, and no control character.")
    password, names = secrets.token_hex(24), {"login": Name(name), "role": Name(reader_role(db, product))}
    try:  # Hashed here, since the server may log the statement.
        db.execute(SQL["login"], secret=encrypt_password(password, name, db.connection, "scram-sha-256"), **names)
    except (DuplicateObject, ReservedName) as error:
        grant = compose("grant {role} to {login};", **names).as_string(db.connection)
        raise UsageError(f"No login was made: {complaint(error)}.\nTo let an existing one read:  {grant}") from None
    except InsufficientPrivilege as error:
        statement = compose(SQL["login"].strip(), secret="...", **names).as_string(db.connection)
        raise MedallionError(
            f"No login was made: {complaint(error)}.\nAsk the server's administrator for:  {statement};"
        ) from None
    return password
