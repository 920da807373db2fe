"""A stand-in for the ledger and Silver, in DuckDB. The queries that decide a row's state are Silver's own."""

from collections import namedtuple
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import cast

import duckdb
import pyarrow as pa
from psycopg2 import sql

from medallion_lab.contract.model import Product
from medallion_lab.contract.rules import Rule
from medallion_lab.warehouse import silver
from medallion_lab.warehouse.db import Db, Name, Row, Sql, compose, joined, statements, verbatim
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.warehouse.store import Store

SQL = statements("shadow")
# PostgreSQL's, and DuckDB's for the same.
IDIOMS = {
    "select from ": "select 1 from ",
    "= any (array(": "in ((",
    "to_json(s.*)": "s",
}
JUDGED = ("_delivery", "_line", "_verdict", "_state", "_listed", "_tags", "_failed")
BATCH_ROWS = 100_000


class Shadow(Db):
    """It takes statements as a `Db` does, so whatever only reads deliveries, tallies and stores works on it."""

    def __init__(self, engine: duckdb.DuckDBPyConnection, product: Product) -> None:
        self.engine = engine
        self.execute(SQL["ledger"])
        for number, name in enumerate(product.datasets):
            self.execute("insert into medallion.datasets values {row}", row=(product.name, name, number))

    def execute(self, template: str, /, **parts: object) -> int:
        changed = self.row(template, **parts)
        return int(changed[0]) if changed else 0

    def rows(self, template: str, /, **parts: object) -> list[Row]:
        result = self.engine.execute(_text(compose(template, **parts)))
        make = namedtuple("Row", [column[0] for column in result.description], rename=True)  # type: ignore[misc]
        return [make(*row) for row in result.fetchall()]

    def batches(self, template: str, /, **parts: object) -> pa.RecordBatchReader:
        return self.engine.sql(_text(compose(template, **parts))).to_arrow_reader(BATCH_ROWS)

    def insert(self, table: Sql, rows: pa.Table | pa.RecordBatchReader, lists: Sequence[str] = ()) -> None:
        """`lists` names the columns that hold a list as JSON."""
        cells = [
            compose("{name}::json::text[] as {name}" if name in lists else "{name}", name=Name(name))
            for name in rows.schema.names
        ]
        self.engine.register("incoming", rows)
        self.execute("insert into {table} by name select {cells} from incoming", table=table, cells=joined(cells))

    @contextmanager
    def transaction(self, *, read_only: bool = False) -> Iterator[None]:
        self.engine.begin()
        try:
            yield
        except BaseException:
            self.engine.rollback()
            raise
        self.engine.commit()


class ShadowStore(Store):
    """It settles the whole dataset each time, which is as quick in DuckDB as following a change."""

    db: Shadow

    def create(self) -> None:
        columns = (compose("{n} {t}", n=Name(n), t=verbatim(c.type.sql)) for n, c in self.dataset.columns.items())
        self.db.execute(SQL["store"], schema=Name(self.schema), table=self.table, columns=joined(columns))

    def note(self, delivery: Delivery, turn: int) -> None:
        row = delivery.id, delivery.source, delivery.file, delivery.partition, turn, delivery.loaded
        self.db.execute("insert into medallion.deliveries values {row}", row=row)

    def add(self, rows: pa.Table) -> None:
        """`rows` come from the gate."""
        kept = [name for name in rows.column_names if name in self.dataset.columns or name in JUDGED]
        self.db.insert(self.table, rows.select(kept))

    def replace(self, gone: Sequence[int], past: Sequence[int], live: Sequence[int]) -> None:
        self.db.execute(
            "delete from {table} where _delivery = any ({gone}) "
            "or (_delivery = any ({past}) and _verdict not in ('accepted', 'deleted'))",
            table=self.table,
            gone=list(gone),
            past=list(past),
        )
        for loaded, ids in ((None, gone), ("past", past), ("live", live)):
            update = "update medallion.deliveries set loaded = {loaded} where id = any ({ids})"
            self.db.execute(update, loaded=loaded, ids=list(ids))

    def settle(self, deliveries: Sequence[int]) -> int:
        """Give the number of rows that a snapshot took out of Silver. `deliveries` are all of the dataset's."""
        dataset = self.dataset
        rules = dataset.rules_of("references", "unique")
        circular = [rule for rule in rules if rule.kind == "unique" or rule.parent[0] == dataset.name]
        self.db.execute("update {table} set _faults = null where _faults is not null", table=self.table)
        for rule in (rule for rule in rules if rule not in circular):
            self._mark(rule)
        deletions = self._decide()
        while any([self._mark(rule) for rule in circular]):  # noqa: C419
            deletions += self._decide()
        self.db.execute(SQL["tally"], table=self.table, ids=list(deliveries))
        return deletions

    def aside(self, deliveries: Sequence[int]) -> Sql:
        """A query for these deliveries' quarantined and held records, with their rules."""
        return compose(SQL["aside"], table=self.table, ids=list(deliveries), faulted=silver.faulted(self, deliveries))

    def accepted(self) -> pa.RecordBatchReader:
        cells = joined(Name("r", name) for name in self.dataset.columns)
        return self.db.batches(SQL["accepted"], table=self.table, cells=cells)

    def _mark(self, rule: Rule) -> bool:
        cell = self.cell("r", rule.column)
        if rule.kind == "unique":
            parts = {"column": Name(rule.column), "fresh": True, "same_key": self.same_key("o", "r")}
            nothing = compose("(select * from {table} limit 0)", table=self.table)
            which = compose(
                silver.SQL["repeats_a_value"], table=self.table, cell=cell, touched=nothing, touched_key=False, **parts
            )
        else:
            parent = Store(self.db, self.product, self.product.datasets[rule.parent[0]])
            orphan = "{cell} is not null and not " + silver.SQL["has_parent"]
            which = compose(orphan, parent=parent.table, parent_cell=parent.cell("p", rule.parent[1]), cell=cell)
        return bool(self.db.execute(SQL["mark"], table=self.table, rule=rule.name, which=which))

    def _decide(self) -> int:
        dataset, parts = self.dataset, {"table": self.table, **silver.fault_rules(self.dataset)}
        if key := dataset.key:
            contested = compose(SQL["contested"], table=self.table, key=joined(Name("r", name) for name in key))
            names = [Name(f"key{index}") for index in range(len(key))]
            decide = compose(
                silver.SQL["decide_by_key"],
                keys=joined(compose("{c} as {n}", c=self.cell("r", c), n=n) for c, n in zip(key, names, strict=True)),
                key_names=joined(names),
                space=verbatim("d.source" if "_source" in dataset.spec.key else "0"),
                version=self.cell("r", dataset.spec.version) if dataset.spec.version else 0,
                cells=joined(Name("r", name) for name in dataset.columns),
                touched=contested,
                touched_key=self.same_key("t", "r"),
                **parts,
            )
        elif silver.rules_across(dataset) or self.db.value("select max(_state <> _verdict) from {table}", **parts):
            decide = compose(silver.SQL["decide_by_row"], **parts)
        else:
            return 0
        return self.db.execute(SQL["decide"], table=self.table, decide=decide)


def _text(piece: Sql) -> str:
    """psycopg2 spells names and values only for a live connection."""
    if isinstance(piece, sql.Composed):
        return "".join(map(_text, piece.seq))
    if isinstance(piece, sql.Identifier):
        return ".".join('"' + part.replace('"', '""') + '"' for part in piece.strings)
    if isinstance(piece, sql.SQL):
        return reduce(lambda text, idiom: text.replace(*idiom), IDIOMS.items(), piece.string)
    return _value(cast("sql.Literal[object]", piece).wrapped)


def _value(value: object) -> str:
    if isinstance(value, list | tuple):
        return ("[{}]" if isinstance(value, list) else "({})").format(", ".join(map(_value, value)))
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "null" if value is None else str(value)
