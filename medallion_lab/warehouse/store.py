"""The table behind a dataset's Silver view: its columns, its indexes, and how its rows are compared."""

from collections.abc import Sequence
from contextlib import suppress

import psycopg2.errors

from medallion_lab.contract.model import Dataset, Product, fingerprint
from medallion_lab.warehouse import partitions
from medallion_lab.warehouse.db import Db, Name, Sql, compose, joined, statements, verbatim
from medallion_lab.warehouse.deliveries import of_dataset
from medallion_lab.warehouse.views import Columns, columns_of, define_view

SQL = statements("store")
ADDED_COLUMNS = {
    ("_partition", "text"): 'd.partition collate "default"',
    ("_source", "text"): "d.source",
    ("_tags", "text[]"): "coalesce(r._tags || r._faults, array[]::text[])",
}


def schema_name(product: str, kind: str) -> str:
    return f"{product}_{kind}"


class Store:
    """It holds every record of the loaded deliveries, each with its state."""

    def __init__(self, db: Db, product: Product, dataset: Dataset) -> None:
        self.db, self.product, self.dataset = db, product, dataset
        self._names = {"product": product.name, "dataset": dataset.name}
        query = "select id from medallion.datasets where (product, name) = ({product}, {dataset})"
        self.name = f"silver_{db.value(query, **self._names)}"
        self.schema = schema_name(product.name, "store")
        self.table = Name(self.schema, self.name)
        self.referenced = sorted({rule.parent[1] for _, rule in product.referrers(dataset.name)})
        self.unique = sorted({rule.column for rule in dataset.rules_of("unique")})

    def cell(self, alias: str, column: str) -> Sql:
        """Text is compared by its bytes, as in the indexes: much faster, and the same for equality."""
        is_text = self.dataset.columns[column].type.kind == "text"
        return compose('{cell} collate "C"' if is_text else "{cell}", cell=Name(*filter(None, (alias, column))))

    def same_key(self, left: str, right: str) -> Sql:
        pairs = [compose("{a} = {b}", a=self.cell(left, k), b=self.cell(right, k)) for k in self.dataset.key]
        return joined(pairs or [verbatim("false")], " and ")

    def reshape(self) -> None:
        """Make the table and the view fit the contract. A column with a new type is empty until it is reloaded."""
        self.db.execute(SQL["create"], table=self.table)
        self._expire_if_changed()
        wanted = [(name, column.type.sql) for name, column in self.dataset.columns.items()]
        present = [column for column in columns_of(self.db, self.table) if not column[0].startswith("_")]
        if not present:  # A ledger that was restored without its stores knows of rows that are not here.
            self.take_stock()
            self.db.execute(SQL["first_indexes"], table=self.table, brin=Name(f"{self.name}_delivery"))
            self.db.execute(statements("increments")["watch"], table=self.table)
        obsolete = [name for name, type_ in present if (name, type_) not in wanted]
        for index, name in enumerate(obsolete):
            self._alter("rename {old} to {new}", old=Name(name), new=Name(f"_old{index}"))
        added = {name: type_ for name, type_ in wanted if (name, type_) not in present}
        for name, type_ in added.items():
            self._alter("add {name} {type}", name=Name(name), type=verbatim(type_))
        if added:
            self.db.execute(SQL["note_unfilled"], columns=list(added), **self._names)
        view = schema_name(self.product.name, "silver")
        define_view(self.db, view, self.dataset.name, [*wanted, *ADDED_COLUMNS], self._view)
        for index in range(len(obsolete)):
            self._alter("drop {old}", old=Name(f"_old{index}"))
        for name in set(self._present_indexes()) - self._indexes().keys():
            self.db.execute("drop index {index}", index=Name(self.schema, name))
        if not self.is_empty():
            self.build_indexes()

    def rows(self, relation: Sql, which: Sql, *, with_delivery: bool = False) -> Sql:
        """A query with the Silver view's columns, on some rows `r` of the table or of a relation like it."""
        columns = columns_of(self.db, Name(schema_name(self.product.name, "silver"), self.dataset.name))
        return _select([*columns, ("_delivery", "integer")] if with_delivery else columns, relation, which)

    def note_arrival(self, deliveries: Sequence[int], only: Sql | None) -> None:
        """For incremental Gold. Triggers note updates and deletes, but one on inserts would slow every load."""
        statement = statements("increments")["note_rows" if only else "note_deliveries"]
        self.db.execute(statement, store=self.name, table=self.table, deliveries=list(deliveries), which=only)

    def add_tombstones(self, deliveries: Sequence[int]) -> int:
        return self.db.execute(SQL["add_tombstones"], table=self.table, deliveries=list(deliveries))

    def recount(self, deliveries: Sequence[int]) -> None:
        """Set these deliveries' tallies from their rows."""
        self.db.execute(SQL["recount"], table=self.table, deliveries=list(deliveries))

    def take_stock(self) -> None:
        """Have the ledger say what the table holds, and that all of it is to be read from Bronze again."""
        self.recount([delivery.id for delivery in of_dataset(self.db, self.product.name, self.dataset.name)])
        self.db.execute(SQL["suspect"], **self._names)
        partitions.expire(self.db, self.product.name, [self.dataset.name], None)

    def is_empty(self) -> bool:
        return not self.db.value(SQL["has_rows"], **self._names)

    def build_indexes(self) -> None:
        """Building one after a first load is several times faster than keeping it up during the load."""
        present = self._present_indexes()
        for name, columns in self._indexes().items():
            if name not in present:
                cells = joined(self.cell("", column) for column in columns)
                # A value from before the column had an index may be too long for one. The reload quarantines its
                # record, and a later load makes the index.
                with suppress(psycopg2.errors.ProgramLimitExceeded), self.db.transaction():
                    self.db.execute(SQL["create_index"], name=Name(name), table=self.table, cells=cells)

    def summarize(self) -> None:
        """Let a search by delivery skip what earlier loads wrote."""
        index = Name(self.schema, f"{self.name}_delivery").as_string(self.db.connection)
        self._unless_vacuuming("select brin_summarize_new_values({index}::regclass)", index=index)

    def analyze(self, added: int) -> None:
        known = self.db.value(SQL["estimate"], table=self.table.as_string(self.db.connection))
        if added > known / 5:
            self._unless_vacuuming("set local default_statistics_target = 20; analyze {table}")

    def _expire_if_changed(self) -> None:
        """At once, since an edit may cost the store a column and be reverted before any run has seen it."""
        parents = [rule.parent for rule in self.dataset.rules_of("references")]
        types = [self.product.datasets[parent].columns[column].type.sql for parent, column in parents]
        if self.db.execute(SQL["adopt_terms"], terms=fingerprint(self.dataset.fingerprint, types), **self._names):
            self.db.execute(SQL["forget_readings"], **self._names)
            partitions.expire(self.db, self.product.name, [self.dataset.name], None)

    def _unless_vacuuming(self, statement: str, **parts: object) -> None:
        """Autovacuum does the same work, and would make us wait."""
        try:
            with self.db.transaction():
                lock = "lock table {table} in share update exclusive mode nowait; "
                self.db.execute(lock + statement, table=self.table, **parts)
        except psycopg2.errors.LockNotAvailable:
            pass

    def _alter(self, change: str, **parts: Sql) -> None:
        self.db.execute("alter table {table} " + change, table=self.table, **parts)

    def _indexes(self) -> dict[str, Sequence[str]]:
        key = self.dataset.key
        wanted = [key, *([column] for column in (*self.referenced, *self.unique) if [column] != key[:1])]
        return {f"{self.name}_by_{fingerprint(columns)}": columns for columns in wanted if columns}

    def _present_indexes(self) -> list[str]:
        return self.db.column(SQL["indexes"], schema=self.schema, name=self.name, prefix=f"{self.name}_by_")

    def _view(self, columns: Columns) -> Sql:
        # The types are named so that a change of type is a change of definition.
        accepted = compose("r._state = 'accepted' /* {types} */", types=fingerprint(columns))
        return _select(columns, self.table, accepted)


def _select(columns: Columns, relation: Sql, which: Sql) -> Sql:
    cells = [
        compose("{value} as {name}", value=verbatim(ADDED_COLUMNS[column]), name=Name(column[0]))
        if column in ADDED_COLUMNS
        else Name("r", column[0])
        for column in columns
    ]
    return compose(SQL["view"], cells=joined(cells), table=relation, which=which)
