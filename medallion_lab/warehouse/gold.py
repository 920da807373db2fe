"""Gold's workshop and storage: tables are made in the session, then kept as immutable parts, one for each slice."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psycopg2.errors
import pyarrow as pa

from medallion_lab.contract.model import Product
from medallion_lab.warehouse.db import Db, Name, Row, Sql, as_json, compose, joined, statements, verbatim
from medallion_lab.warehouse.guard import vet_query
from medallion_lab.warehouse.store import schema_name
from medallion_lab.warehouse.transfer import copy_in
from medallion_lab.warehouse.views import Columns, columns_of

SQL = statements("gold")
FRAME_TYPES = (
    (pa.types.is_boolean, pa.bool_(), "boolean"),
    (pa.types.is_integer, pa.int64(), "bigint"),
    (pa.types.is_floating, pa.float64(), "double precision"),
    (pa.types.is_decimal, None, "numeric"),
    (pa.types.is_date, pa.date32(), "date"),
    (pa.types.is_string, pa.string(), "text"),
    (pa.types.is_large_string, pa.string(), "text"),
    (pa.types.is_null, None, "text"),
)


@dataclass(frozen=True)
class Shape:
    """One Gold table with one list of columns."""

    id: int
    columns: Columns
    table: Sql


def use_bare_names(db: Db, product: Product) -> None:
    """For the rest of the transaction, SQL finds datasets and the Gold tables made so far by their own names."""
    silver = Name(schema_name(product.name, "silver"))
    settings = "set local search_path = {silver}, pg_temp, public; set local timezone = {zone}"
    db.execute(settings, silver=silver, zone=product.spec.timezone)


def draft(name: str) -> Sql:
    return Name("pg_temp", name)


def declare(db: Db, name: str, query: str) -> None:
    """Make the draft's columns, and no row."""
    vet_query(db, query)
    db.execute(SQL["declare"], draft=draft(name), query=verbatim(query))


def fill(db: Db, name: str, query: str, *, pure: bool) -> None:
    """A `pure` query is known to write nothing, and CREATE TABLE AS, unlike INSERT, runs on several cores."""
    if pure:
        db.execute(SQL["replace"], draft=draft(name), query=verbatim(query))
    else:
        with db.transaction(read_only=True):  # Which may still write to a temporary table.
            db.execute("insert into {draft} select * from ({query}\n) q", draft=draft(name), query=verbatim(query))
    db.execute("analyze {draft}", draft=draft(name))


def storable(frame: pa.Table) -> pa.Table:
    """The frame in the types that Gold stores. Raises `ValueError` rather than change a value."""
    return frame.cast(pa.schema([(field.name, _frame_type(field)[0]) for field in frame.schema]))


def draft_from_frame(db: Db, product: str, name: str, frame: pa.Table) -> None:
    """`frame` is `storable`. A column without a value has no type in pandas, so it keeps the published one."""
    published = dict(columns_of(db, Name(schema_name(product, "published"), name)))
    types, through_text = [], {}
    for field in frame.schema:
        type_ = _frame_type(field)[1]
        if pa.types.is_null(field.type) or pa.types.is_decimal256(field.type):  # The encoder takes neither.
            through_text[field.name] = published.get(field.name, type_) if pa.types.is_null(field.type) else type_
            type_ = "text"
        types.append(compose("{name} {type}", name=Name(field.name), type=verbatim(type_)))
    db.execute("create temp table {draft} ({columns}) on commit drop", draft=draft(name), columns=joined(types))
    sent = pa.schema([field.with_type(pa.string()) if field.name in through_text else field for field in frame.schema])
    copy_in(db, draft(name), frame.cast(sent))
    for column, type_ in through_text.items():
        db.execute(SQL["retype"], draft=draft(name), column=Name(column), type=verbatim(type_))
    db.execute("analyze {draft}", draft=draft(name))


def _frame_type(field: pa.Field) -> tuple[pa.DataType, str]:
    type_ = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    if pa.types.is_timestamp(type_):
        return pa.timestamp("us", type_.tz), "timestamptz" if type_.tz else "timestamp"
    for matches, arrow, name in FRAME_TYPES:
        if matches(type_):
            return arrow or type_, name
    raise ValueError(f"the column {field.name} is of type {type_}, which Gold cannot store; convert it to text")


def one_value(db: Db, product: Product, query: str, partition: str | None) -> tuple[int, Any]:
    """Run a `query` rule, and give the number of values that it returned (two at most) with the first."""
    with db.transaction():
        use_bare_names(db, product)
        vet_query(db, query)
    with db.transaction(read_only=True):
        db.execute("select set_config('medallion.partition', {partition}, true)", partition=partition or "")
        rows = db.rows("select * from ({query}\n) q (value) limit 2", query=verbatim(query))
    return sum(map(len, rows)), rows[0][0] if rows else None


def shape(db: Db, product: str, shape_id: int) -> Shape:
    columns = db.value("select columns from medallion.shapes where id = {id}", id=shape_id)
    return Shape(shape_id, [tuple(c) for c in columns], Name(schema_name(product, "store"), f"gold_{shape_id}"))


def keep(db: Db, product: str, candidate: int, name: str, slice_: str | None) -> Shape:
    """Store those of the draft's slices that no version has yet, and list them all in the candidate's manifest."""
    columns = columns_of(db, draft(name))
    found = {"product": product, "name": name, "columns": as_json(columns)}
    known = db.value(SQL["find_shape"], **found)
    stored = shape(db, product, known or db.value(SQL["add_shape"], **found))
    if not known:
        db.execute(SQL["create_shape"], table=stored.table, draft=draft(name))
    parts = {"draft": draft(name), "table": stored.table, "shape": stored.id, "slice": slice_name(slice_)}
    db.execute(SQL["keep"], candidate=candidate, **parts)
    return stored


def totals(db: Db, candidate: int, stored: Shape) -> Row:
    """A candidate's `slices`, `rows` and `digest` in a shape."""
    return db.row(SQL["totals"], candidate=candidate, shape=stored.id)


def slice_name(column: str | None) -> Sql:
    return compose("coalesce({column}::text, '')", column=Name("_row", column)) if column else verbatim("''::text")


def parts_of(stored: Shape, candidate: Sql | int) -> Sql:
    """A FROM clause for the rows that a candidate has in a shape, under the name `_row`."""
    return compose(SQL["parts_of"], table=stored.table, shape=stored.id, candidate=candidate)


def for_rules(source: Sql, present: Columns, wanted: Columns, slice_: str | None) -> Sql:
    """The wanted columns and `_slice`. One that an older version lacks, or has as another kind of value, is null."""
    have = dict(present)
    cells = [
        Name(name)
        if comparable(have.get(name), type_)
        else compose("null::{type} as {name}", type=verbatim(type_), name=Name(name))
        for name, type_ in wanted
    ]
    cells.append(compose("{slice} as _slice", slice=slice_name(slice_)))
    return compose("select {cells} from {source}", cells=joined(cells), source=source)


def comparable(one: str | None, other: str) -> bool:
    numbers = ("smallint", "integer", "bigint", "numeric", "real", "double")
    return one is not None and (one == other or (one.startswith(numbers) and other.startswith(numbers)))


def differences(db: Db, name: str, candidate: int, base: int | None) -> list[Row]:
    """The slices that differ from the base's, each as `added`, `restated` or `removed`."""
    return db.rows(SQL["differences"], name=name, candidate=candidate, base=base)


def approved_slices(db: Db, name: str, candidate: int | None, rule: str) -> set[str]:
    return set(db.column(SQL["approved"], name=name, candidate=candidate, rule=rule))


def mark_approved(db: Db, name: str, candidate: int, rule: str, slices: Sequence[str]) -> None:
    if slices:
        db.execute(SQL["mark_approved"], name=name, candidate=candidate, rule=rule, slices=list(slices))


def check_syntax(db: Db, query: str) -> None:
    """PostgreSQL parses every statement of a batch before it runs the first, which here is the last to run."""
    with suppress(psycopg2.errors.DivisionByZero), db.transaction():
        db.execute("select 1 / 0; select * from ({query}\n) q", query=verbatim(query))


def result_columns(db: Db, query: str) -> list[str]:
    vet_query(db, query)
    with db.transaction(read_only=True), db.connection.cursor() as cursor:
        cursor.execute(compose("select * from ({query}\n) q limit 0", query=verbatim(query)))
        return [column.name for column in cursor.description or ()]
