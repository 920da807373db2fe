"""Which slices of a Gold table the changes in Silver touch, and the query that rebuilds those alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from medallion_lab.contract.slicing import Slicing
from medallion_lab.warehouse import gold
from medallion_lab.warehouse.db import DatabaseError, Db, Name, Row, Sql, compose, joined, statements, verbatim
from medallion_lab.warehouse.store import Store

SQL = statements("increments")
# Finding the slices of new rows reads them once more; beyond this share, a full build is as quick.
LARGEST_SHARE = 1 / 3


def understand(db: Db, query: str) -> Row:
    """PostgreSQL's own `definition` of a query, and whether it is `repeatable`; None if it refuses it."""
    try:
        with db.transaction():
            found = db.row(SQL["understand"], query=verbatim(query))
            db.execute("drop view pg_temp._understood")
    except DatabaseError as error:
        if not error.pgcode:
            raise
        return None
    return found


def forget_changes(db: Db, stores: Sequence[Store]) -> None:
    db.execute("delete from medallion.changes where store = any ({stores})", stores=[store.name for store in stores])


def forget_terms(db: Db, product: str) -> None:
    """No later build may carry slices over from the last candidate."""
    db.execute(SQL["forget_terms"], product=product)


def forget_spans(db: Db, product: str, name: str) -> None:
    db.execute(SQL["forget_spans"], product=product, name=name)


@dataclass(frozen=True)
class Increment:
    store: Store
    name: str
    slicing: Slicing

    def touched_slices(self) -> list[str] | None:
        """The old and the new slices of every changed row, or None if a full build must or might as well be made."""
        db, store = self.store.db, self.store
        names = {"product": store.product.name, "name": self.name, "store": store.name}
        state = db.row(SQL["state"], dataset=store.dataset.name, **names)
        if state.untraceable or (state.in_bulk and state.in_bulk >= LARGEST_SHARE * state.rows):
            return None
        logged = compose(SQL["logged_rows"], table=store.table, store=store.name)
        unmapped = compose("r._verdict = 'accepted' and r._delivery = any ({ids})", ids=state.unmapped)
        try:
            with db.transaction():
                found = {
                    "logged": self._slices(logged, verbatim("true")),
                    "unmapped": self._slices(store.table, unmapped),
                }
                return db.column(SQL["touched"], **found, **names)
        except DatabaseError as error:  # The expression may raise on a row that the query itself never sees.
            if not error.pgcode:
                raise
            return None

    def query(self, code: str, slice_: str, slices: list[str]) -> str:
        store = self.store
        ids = store.db.column(SQL["deliveries_in"], product=store.product.name, name=self.name, slices=slices)
        rows = store.rows(store.table, compose("r._state = 'accepted' and r._delivery = any ({ids})", ids=ids))
        parts = {"dataset": Name(store.dataset.name), "rows": rows, "query": verbatim(code), "slices": slices}
        return compose(SQL["restricted"], slice=gold.slice_name(slice_), **parts).as_string(store.db.connection)

    def carry_over(self, stored: gold.Shape, base: int, candidate: int, slices: list[str]) -> None:
        """Give the candidate the base's other slices, and let the table's bare name mean all of it."""
        self.store.db.execute(
            SQL["carry"],
            candidate=candidate,
            base=base,
            shape=stored.id,
            slices=slices,
            draft=gold.draft(self.name),
            anchor=Name("pg_temp", f"_anchor_{stored.id}"),
            columns=joined(Name(name) for name, _ in stored.columns),
            parts=gold.parts_of(stored, candidate),
        )

    def _slices(self, relation: Sql, which: Sql) -> Sql:
        rows = self.store.rows(relation, which, with_delivery=True)
        alias = Name(self.slicing.alias)
        return compose(SQL["slices_of"], expression=verbatim(self.slicing.expression), rows=rows, alias=alias)
