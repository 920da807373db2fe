"""Give a view new columns while its consumers' views and grants survive."""

from collections.abc import Callable, Collection, Sequence

import psycopg2.errors

from medallion_lab.errors import QualityError
from medallion_lab.warehouse.db import DatabaseError, Db, Name, Row, Sql, compose, joined, statements, verbatim

Columns = Sequence[tuple[str, str]]
"""Each column's name, and its type as PostgreSQL prints it."""

SQL = statements("views")


class ConsumerError(QualityError):
    """A change of columns would break someone else's view."""

    def __init__(self, view: str, consumers: Sequence[str]) -> None:
        super().__init__(f"changing the columns of {view} would break {', '.join(consumers)}")
        self.view = view


def columns_of(db: Db, relation: Sql) -> list[tuple[str, str]]:
    """Empty when there is no such relation."""
    return [tuple(row) for row in db.rows(SQL["columns"], relation=relation.as_string(db.connection))]


def define_view(
    db: Db, schema: str, name: str, columns: Columns, select: Callable[[Columns], Sql], *, barrier: bool = False
) -> None:
    """Run no DDL unless the view would differ. Added columns go last, which leaves consumers' views alone."""
    view = Name(schema, name)
    present = columns_of(db, view)
    grows = set(present) <= set(columns)
    query = select([*present, *(c for c in columns if c not in present)] if grows else columns)
    query = compose("with (security_barrier = {barrier}) as {query}", barrier=barrier, query=query)
    definition = query.as_string(db.connection)
    if present and definition == db.value(SQL["definition"], schema=schema, name=name):
        return
    if grows:
        db.execute("create or replace view {view} {query}", view=view, query=query)
    else:
        _swap(db, schema, name, query)
    db.execute(SQL["remember"], schema=schema, name=name, definition=definition)


def drop_view(db: Db, schema: str, name: str) -> None:
    view = Name(schema, name).as_string(db.connection)
    _drop(db, Name(schema, name), f"{schema}.{name}", [row.name for row in db.rows(SQL["consumers"], view=view)])
    db.execute("delete from medallion.views where (schema, name) = ({schema}, {name})", schema=schema, name=name)


def views_in(db: Db, schema: str) -> list[str]:
    return db.column("select name from medallion.views where schema = {schema}", schema=schema)


def consumers_fingerprint(db: Db, schema: str) -> str:
    return str(db.value(SQL["consumers_fingerprint"], schema=schema))


def _swap(db: Db, schema: str, name: str, query: Sql) -> None:
    """PostgreSQL cannot take a column from a view: make a new one, and point each consumer's view at it."""
    view, old, label = Name(schema, name), Name(schema, "_replaced"), f"{schema}.{name}"
    text = view.as_string(db.connection)
    consumers, grants = db.rows(SQL["consumers"], view=text), db.rows(SQL["grants"], view=text)
    db.execute("alter view {view} rename to _replaced; create view {view} {query}", view=view, query=query)
    kept = dict(columns_of(db, view))
    for grant in grants:
        if grant.column_name is None or grant.column_name in kept:
            db.execute(
                "grant {privilege} {column} on {view} to {grantee} {option}",
                privilege=verbatim(grant.privilege),
                column=joined([verbatim("("), Name(grant.column_name), verbatim(")")] if grant.column_name else [], ""),
                view=view,
                grantee=Name(grant.grantee) if grant.grantee else verbatim("public"),
                option=verbatim("with grant option" if grant.grantable else ""),
            )
    _drop(db, old, label, [consumer.name for consumer in consumers if not _repoint(db, consumer, kept)])


def _repoint(db: Db, consumer: Row, columns: Collection[str]) -> bool:
    name, definition, options, reads = consumer
    # The name of a lost column might still resolve: to the whole row, to a function, or to an outer query's column.
    if definition is None or not set(reads) <= set(columns):
        return False
    try:
        with db.transaction():
            parts = {"name": verbatim(name), "options": verbatim(options), "definition": verbatim(definition)}
            db.execute("create or replace view {name} {options} as {definition}", **parts)
    except (psycopg2.errors.LockNotAvailable, psycopg2.errors.DeadlockDetected):
        raise
    except DatabaseError:
        return False
    return True


def _drop(db: Db, view: Sql, label: str, broken: Sequence[str]) -> None:
    if broken:
        raise ConsumerError(label, broken)
    try:
        with db.transaction():
            db.execute("drop view if exists {view}", view=view)
    except psycopg2.errors.DependentObjectsStillExist as error:
        raise ConsumerError(label, [(error.diag.message_detail or "").partition(" depends on")[0]]) from None
