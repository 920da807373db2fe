"""Candidates, and the pointer that makes one of them the published version."""

from collections.abc import Mapping, Sequence
from functools import partial

from medallion_lab.warehouse import consumers, gold
from medallion_lab.warehouse.db import DatabaseError, Db, Name, Row, Sql, as_json, compose, joined, statements, verbatim
from medallion_lab.warehouse.store import schema_name
from medallion_lab.warehouse.views import Columns, columns_of, define_view, drop_view, views_in

SQL = statements("releases")
SELECT = "select * from medallion.candidates where "


def pointer(db: Db, product: str) -> Row:
    """`candidate_id`, `version`, `pinned` and `moved_at`; None for a product that has never run."""
    return db.row(SQL["pointer"], product=product)


def candidate(db: Db, product: str, candidate_id: int | None) -> Row:
    return db.row(SELECT + "product = {product} and id = {id}", product=product, id=candidate_id)


def served(db: Db, product: str) -> Row:
    return candidate(db, product, pointer(db, product).candidate_id)


def latest_candidate(db: Db, product: str) -> Row:
    return db.row(SELECT + "product = {product} order by id desc limit 1", product=product)


def latest_release(db: Db, product: str, below: int | None = None) -> Row:
    query = SELECT + "product = {product} and version < coalesce({below}, version + 1) order by version desc limit 1"
    return db.row(query, product=product, below=below)


def add_candidate(db: Db, product: str, run_id: str, silver: str, contract: str, base: int | None) -> int:
    """Any candidate that still awaits certification is overtaken."""
    return int(db.value(SQL["add"], product=product, run_id=run_id, silver=silver, contract=contract, base=base))


def describe(db: Db, candidate_id: int, tables: Mapping[str, object], evidence: Mapping[str, object]) -> None:
    update = "update medallion.candidates set tables = {tables}, evidence = {evidence} where id = {id}"
    db.execute(update, tables=as_json(tables), evidence=as_json(evidence), id=candidate_id)


def decide(
    db: Db, candidate_id: int, status: str, objections: Sequence[object], situation: str, by: str, reason: str
) -> int | None:
    """Give the version number, which only a published candidate takes."""
    fields = {"status": status, "objections": as_json(objections), "situation": situation, "by": by, "reason": reason}
    version: int | None = db.value(SQL["decide"], id=candidate_id, **fields)
    return version


def publish(db: Db, product: str, release: Row) -> None:
    """Serve a release with exactly its own tables and columns. Raises `ConsumerError`."""
    schema = schema_name(product, "published")
    for name in set(views_in(db, schema)) - release.tables.keys():
        drop_view(db, schema, name)
    for name, table in release.tables.items():
        _define(db, product, name, gold.shape(db, product, table["shape"]))
    _point(db, product, release.id, pinned=False)


def roll_back(db: Db, product: str, release: Row) -> None:
    """Serve an older release through the views as they are, unless one is gone or would change a value."""
    for name, table in release.tables.items():
        stored = gold.shape(db, product, table["shape"])
        present = columns_of(db, Name(schema_name(product, "published"), name))
        if not present or not _reads_exactly(db, stored, release.id, present):
            _define(db, product, name, stored)
    _point(db, product, release.id, pinned=True)


def unpin(db: Db, product: str) -> None:
    db.execute("update medallion.pointers set pinned = false where product = {product}", product=product)


def _point(db: Db, product: str, candidate_id: int, *, pinned: bool) -> None:
    consumers.grant_reader(db, product)
    db.execute(SQL["point"], product=product, candidate=candidate_id, pinned=pinned)


def _define(db: Db, product: str, name: str, current: gold.Shape) -> None:
    ids = db.column(SQL["published_shapes"], product=product, name=name, current=current.id)
    shapes = [gold.shape(db, product, shape_id) for shape_id in ids]
    # The barrier keeps a consumer's conditions from being tried on other versions' rows, where they might raise.
    select = partial(_select, product, shapes)
    define_view(db, schema_name(product, "published"), name, current.columns, select, barrier=True)


def _select(product: str, shapes: Sequence[gold.Shape], columns: Columns) -> Sql:
    """Every shape that was ever published, of which the pointer selects the rows of one."""
    served = compose("(select p.candidate_id from medallion.pointers p where p.product = {product})", product=product)
    branches = []
    for stored in shapes:
        cells = joined(compose("{cell} as {name}", cell=_cell(stored, *c), name=Name(c[0])) for c in columns)
        branches.append(compose("select {cells} from {rows}", cells=cells, rows=gold.parts_of(stored, served)))
    return joined(branches, " union all ")


def _cell(stored: gold.Shape, name: str, type_: str) -> Sql:
    own = dict(stored.columns).get(name)
    template = "null::{type}" if own is None else "{name}" if own == type_ else "{name}::text::{type}"
    return compose(template, name=Name("_row", name), type=verbatim(type_))


def _reads_exactly(db: Db, stored: gold.Shape, candidate_id: int, view: Columns) -> bool:
    own = dict(stored.columns)
    changed = [
        compose(
            "{cell}::text::{own} is distinct from {name}",
            cell=_cell(stored, name, type_),
            own=verbatim(own[name]),
            name=Name(name),
        )
        for name, type_ in view
        if own.get(name, type_) != type_
    ]
    if not changed:
        return True
    try:
        with db.transaction():
            rows = gold.parts_of(stored, candidate_id)
            return not db.value(
                "select exists (select from {rows} and ({changed}))", rows=rows, changed=joined(changed, " or ")
            )
    except DatabaseError:
        return False
