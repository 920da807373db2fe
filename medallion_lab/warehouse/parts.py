"""Whether Gold's stored parts still have the rows that were certified, and their repair."""

from collections.abc import Collection

from medallion_lab.warehouse import gold
from medallion_lab.warehouse.db import Db, Name, Row, compose, joined, statements, verbatim
from medallion_lab.warehouse.views import columns_of

SQL = statements("parts")


def shapes(db: Db, product: str, name: str | None = None) -> list[gold.Shape]:
    query = "select id from medallion.shapes where product = {product} and coalesce(name = {name}, true) order by id"
    return [gold.shape(db, product, shape_id) for shape_id in db.column(query, product=product, name=name)]


def recreate_tables(db: Db, product: str) -> None:
    for shape in shapes(db, product):
        if not columns_of(db, shape.table):
            columns = joined(compose("{name} {type}", name=Name(n), type=verbatim(t)) for n, t in shape.columns)
            db.execute(SQL["recreate"], table=shape.table, columns=columns)


def damaged(db: Db, product: str) -> set[int]:
    """Within a transaction, whose time zone it restores."""
    found: set[int] = set()
    zones, before = db.column(SQL["zones"], product=product), db.value("show timezone")
    for shape in shapes(db, product):
        cells = joined(Name("_row", name) for name, _ in shape.columns)
        query = "set local timezone = {zone};" + SQL["damaged"]
        in_each = [set(db.column(query, zone=zone, table=shape.table, shape=shape.id, cells=cells)) for zone in zones]
        found |= set.intersection(*in_each)
    db.execute("set local timezone = {zone}", zone=before)
    return found


def listing(db: Db, parts: Collection[int]) -> list[Row]:
    """By table: its `name`, and the `slices` and `versions` that have any of these parts."""
    return db.rows(SQL["listing"], parts=list(parts))


def refill(db: Db, product: str, name: str, slice_: str | None, parts: Collection[int]) -> set[int]:
    """Write again, from the table's draft, those of the parts that it reproduces exactly, and give them."""
    made = {"draft": gold.draft(name), "slice": gold.slice_name(slice_)}
    for shape in shapes(db, product, name):
        if shape.columns == columns_of(db, gold.draft(name)):
            found = db.column(SQL["reproduced"], shape=shape.id, parts=list(parts), **made)
            db.execute(SQL["refill"], table=shape.table, parts=found, **made)
            return set(found)
    return set()


def give_up(db: Db, parts: Collection[int]) -> list[int]:
    """No version with one of these can be served again. Give those versions."""
    return sorted(filter(None, db.column(SQL["give_up"], parts=list(parts))))
