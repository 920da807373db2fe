"""One change to a dataset's Silver: rows leave, rows enter, and then every state that they bear on is settled.

A row's state is a function of the rows that are there, never of the order in which they came.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from medallion_lab.contract.model import Dataset, Product
from medallion_lab.contract.rules import Builtin, Rule
from medallion_lab.warehouse.db import Db, Name, Row, Sql, as_json, compose, joined, statements, verbatim
from medallion_lab.warehouse.inflow import Inflow
from medallion_lab.warehouse.registry import bump
from medallion_lab.warehouse.store import Store
from medallion_lab.warehouse.transfer import copy_in

SQL = statements("silver")
NOTHING = verbatim("false")


def rules_across(dataset: Dataset) -> list[Rule]:
    """The rules that judge a record by other records."""
    return [*dataset.rules_of("references", "unique"), *filter(None, [dataset.rules.get(Builtin.CONFLICT)])]


def fault_rules(dataset: Dataset) -> dict[str, Sql]:
    """The names of the rules whose fault holds a row, and of those whose fault quarantines it."""
    return {
        part: compose("{names}::text[]", names=[rule.name for rule in dataset.rules_of(kind) if not rule.observes])
        for part, kind in (("holding", "references"), ("isolating", "unique"))
    }


def faulted(store: Store, deliveries: Sequence[int]) -> Sql:
    """A query for the sound rows of these deliveries that fail a rule across records, with `_rules`."""
    cells = joined(Name("r", name) for name in store.dataset.columns)
    parts = {"table": store.table, "cells": cells, "conflict": str(Builtin.CONFLICT), **fault_rules(store.dataset)}
    return compose(SQL["faulted"], deliveries=list(deliveries), **parts)


def fault_counts(store: Store, deliveries: Sequence[int]) -> dict[str, int]:
    query = "select unnest(_rules), count(*) from ({faulted}) f group by 1"
    return dict(store.db.rows(query, faulted=faulted(store, deliveries)))


def fault_sample(
    store: Store, deliveries: Sequence[int], rule: str, columns: Sequence[str], size: int
) -> list[dict[str, Any]]:
    cells = joined((compose(", f.{name}::text as {name}", name=Name(name)) for name in columns), "")
    return store.db.column(SQL["fault_sample"], faulted=faulted(store, deliveries), rule=rule, size=size, cells=cells)


def listed_tags(store: Store, deliveries: Sequence[int]) -> dict[str, int]:
    """How many of the rows that a replay judges again bear each tag."""
    query = "select unnest(r._tags), count(*) from {table} r where {listed} group by 1"
    return dict(store.db.rows(query, table=store.table, listed=_rows_of(deliveries, only_listed=True)))


def stale_rows(store: Store) -> int:
    version = store.dataset.spec.version
    count: int = store.db.value(
        SQL["stale"],
        table=store.table,
        same_key=store.same_key("o", "r"),
        any_source="_source" not in store.dataset.spec.key,
        newer_version=store.cell("o", version) if version else 0,
        version=store.cell("r", version) if version else 0,
    )
    return count


class Change:
    """Lives within one transaction."""

    def __init__(self, db: Db, product: Product, dataset: Dataset, *, only_listed: bool = False) -> None:
        """With `only_listed`, what leaves and enters is not whole deliveries but their rows with an entry."""
        self.db, self.product, self.dataset, self.only_listed = db, product, dataset, only_listed
        self.store = store = Store(db, product, dataset)
        self.moved: set[int] = set()
        """The deliveries of which a row changed state."""
        self.rejudged: set[int] = set()
        """The deliveries of which a row gained or lost a fault."""
        self.deletions = 0
        """How many rows a snapshot took out of Silver."""
        self.vacated = Name("pg_temp", f"_vacated_{store.name}")
        self._fresh: Sql = NOTHING
        self._inflow: Inflow | None = None
        traced = dict.fromkeys(["_line", *dataset.key, *store.referenced, *store.unique])
        self._parts: dict[str, Any] = {
            "table": store.table,
            "touched": Name("pg_temp", f"_touched_{store.name}"),
            "vacated": self.vacated,
            "traced": joined(Name("r", name) for name in traced),
            "traces": len(traced) > 1,
            "touched_key": store.same_key("t", "r"),
            "same_key": store.same_key("o", "r"),
            "cells": joined(Name("r", name) for name in dataset.columns),
            **fault_rules(dataset),
        }
        db.execute(SQL["begin"], **self._parts)

    def remove(self, deliveries: Sequence[int]) -> None:
        if not deliveries:
            return
        if not self.only_listed:
            self.store.summarize()
        self._delete("remove", which=_rows_of(deliveries, only_listed=self.only_listed))
        self.db.execute("analyze {vacated};" + SQL["touch_survivors"], **self._parts)

    def receive(self, deliveries: Sequence[int]) -> Inflow:
        """Add rows to what this returns, and then call `received`."""
        if not self.only_listed:
            self.store.summarize()
        self._fresh = _rows_of(deliveries, only_listed=self.only_listed)
        self._inflow = Inflow(self.store, deliveries, probing=not self.only_listed)
        return self._inflow

    def received(self, inflow: Inflow) -> None:
        self._tally((delivery, state, count) for (delivery, state), count in inflow.counts.items())
        self.store.note_arrival(inflow.deliveries, self._fresh if self.only_listed else None)
        self.store.build_indexes()
        self.store.analyze(inflow.counts.total())
        if self.only_listed:
            self._touch(self._fresh)
            return
        for delivery, lines in inflow.twins():
            self._touch(compose("r._delivery = {delivery} and r._line = any ({lines})", delivery=delivery, lines=lines))

    def retire(self, past: Sequence[int]) -> None:
        """Of past snapshots, keep only the rows that later ones changed or lack. Call it after `received`."""
        if not past:
            return
        spec = self.dataset.spec
        versions = [self.store.cell(alias, spec.version) for alias in "or"] if spec.version else []
        parts = {
            "later_key": self.store.same_key("n", "r"),
            "later_cells": joined(Name("n", name) for name in spec.columns),
            "other_cells": joined(Name("o", name) for name in spec.columns),
            "same_version": joined(versions, " = ") if versions else True,
            "any_source": "_source" not in spec.key,
        }
        dispensable = compose(SQL["said_before"], **self._parts, **parts) if self.store.unique else True
        self._delete("compact", past=list(past), dispensable=dispensable, **parts)
        self._touch(_rows_of(past))

    def bury(self, pruned: int) -> None:
        """Bring in the tombstones of a pruned snapshot."""
        self._tally([(pruned, "deleted", self.store.add_tombstones([pruned]))])
        self._touch(_rows_of([pruned]))

    def settle(self, parents: Sequence["Change"] = ()) -> None:
        """`parents` are the changes, already settled, to datasets that this one refers to."""
        inflow = self._inflow
        if inflow and inflow.overlaps:
            rival = "exists (select from {table} o where {same_key} and o._delivery <> all ({new}))"
            self._touch(compose("{fresh} and " + rival, fresh=self._fresh, new=inflow.deliveries, **self._parts))
        circular = []
        for rule in self.dataset.rules_of("references", "unique"):
            if rule.kind == "unique" or rule.parent[0] == self.dataset.name:
                circular.append(rule)
                continue
            if inflow and (values := inflow.values(rule.column)):
                suspects = Name("pg_temp", "_suspects")
                create = "drop table if exists {suspects}; create temp table {suspects} on commit drop as "
                column = Name(rule.column)
                self.db.execute(
                    create + "select {column} from {table} limit 0", suspects=suspects, column=column, **self._parts
                )
                copy_in(self.db, suspects, values)
                self._hold_orphans(rule, suspects, self.store.cell("s", rule.column), self._fresh)
            for parent in parents:
                if parent.dataset.name == rule.parent[0]:
                    self._mark("unmark", rule, self._has_parent(rule, self.store.cell("r", rule.column)))
                    self._hold_orphans(rule, parent.vacated, parent.store.cell("s", rule.parent[1]), verbatim("true"))
        # These rules depend on states that they also decide: start from none failing, and add until none is left.
        for rule in circular:
            self._mark("unmark", rule, verbatim("true"))
        self._decide()
        while any([self._mark("mark", rule, self._breaks(rule)) for rule in circular]):  # noqa: C419
            self._decide()
        if self.moved or self.rejudged:
            bump(self.db, self.product.name, self.dataset.name)

    def _hold_orphans(self, rule: Rule, suspects: Sql, cell: Sql, among: Sql) -> None:
        parts = {"suspects": suspects, "cell": cell, "has_parent": self._has_parent(rule, cell)}
        if self.db.value("analyze {suspects};" + SQL["orphans"], **parts):
            own = self.store.cell("r", rule.column)
            self._mark(
                "mark", rule, compose("{among} and {own} in (select value from pg_temp._orphans)", among=among, own=own)
            )

    def _has_parent(self, rule: Rule, cell: Sql) -> Sql:
        parent = Store(self.db, self.product, self.product.datasets[rule.parent[0]])
        return compose(SQL["has_parent"], parent=parent.table, parent_cell=parent.cell("p", rule.parent[1]), cell=cell)

    def _breaks(self, rule: Rule) -> Sql:
        cell = self.store.cell("r", rule.column)
        if rule.kind == "unique":
            return compose(
                SQL["repeats_a_value"], cell=cell, column=Name(rule.column), fresh=self._fresh, **self._parts
            )
        return compose("{cell} is not null and not {has_parent}", cell=cell, has_parent=self._has_parent(rule, cell))

    def _mark(self, statement: str, rule: Rule, which: Sql) -> bool:
        deliveries = self.db.column(SQL[statement], rule=rule.name, which=which, **self._parts)
        self.rejudged.update(deliveries)
        return bool(deliveries)

    def _touch(self, which: Sql) -> None:
        if self.dataset.key or self.store.unique:
            self.db.execute(SQL["touch"], which=which, **self._parts)

    def _decide(self) -> None:
        if key := self.dataset.key:
            if not self.db.value("analyze {touched}; select exists (select from {touched})", **self._parts):
                return
            names = [Name(f"key{index}") for index in range(len(key))]
            cells = (self.store.cell("r", column) for column in key)
            version = self.dataset.spec.version
            decide = compose(
                SQL["decide_by_key"],
                keys=joined(compose("{cell} as {name}", cell=c, name=n) for c, n in zip(cells, names, strict=True)),
                key_names=joined(names),
                space=verbatim("d.source" if "_source" in self.dataset.spec.key else "0"),
                version=self.store.cell("r", version) if version else 0,
                **self._parts,
            )
        elif self.rejudged:
            decide = compose(SQL["decide_by_row"], **self._parts)
        else:
            return
        moves = self.db.rows(SQL["apply"], decide=decide, **self._parts)
        self.deletions += sum(count for _, was, now, count in moves if (was, now) == ("accepted", "deleted"))
        self.rejudged.update(delivery for delivery, was, now, _ in moves if {was, now} & {"quarantined", "held"})
        self._tally(move for delivery, was, now, n in moves for move in ((delivery, was, -n), (delivery, now, n)))

    def _delete(self, statement: str, **parts: object) -> None:
        gone: list[Row] = self.db.rows(SQL[statement], **{**self._parts, **parts})
        self._tally((delivery, state, -count) for delivery, state, count in gone)

    def _tally(self, moves: Iterable[tuple[int, str, int]]) -> None:
        net: Counter[tuple[int, str]] = Counter()
        for delivery, state, count in moves:
            net[delivery, state] += count
            self.moved.add(delivery)
        rows = [{"delivery": delivery, "state": state, "records": count} for (delivery, state), count in net.items()]
        if rows:
            self.db.execute(SQL["tally"], moves=as_json(rows))


def _rows_of(deliveries: Sequence[int], *, only_listed: bool = False) -> Sql:
    return compose("r._delivery = any ({ids})" + (" and r._listed" if only_listed else ""), ids=list(deliveries))
