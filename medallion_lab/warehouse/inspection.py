"""Counts and samples of a part of the quarantine."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from medallion_lab.warehouse.db import Db, Name, Row, Sql, compose, joined
from medallion_lab.warehouse.reports import SQL
from medallion_lab.warehouse.transfer import copy_in


class Scope:
    """The entries of some deliveries that failed `rule`, if one is named. Use it within one transaction."""

    def __init__(self, db: Db, product: str, deliveries: Sequence[int], rule: str | None) -> None:
        self._db = db
        self._parts: dict[str, object] = {"product": product, "deliveries": list(deliveries), "rule": rule}
        self._chosen: Sql = compose("true" if rule is None else "{rule} = any (e.rules)", rule=rule)

    def rules(self, datasets: Sequence[str]) -> list[str]:
        return [row.name for row in self._rows("rules", datasets=list(datasets))]

    def narrow(self, entries: pa.Table) -> None:
        """Leave only these, given by `delivery_id` and `line`."""
        self._db.execute("create temp table _shown (delivery_id int, line int) on commit drop")
        copy_in(self._db, Name("pg_temp", "_shown"), entries)
        self._db.execute("analyze pg_temp._shown")
        self._chosen = compose("(e.delivery_id, e.line) in (table pg_temp._shown)")

    def groups(self) -> list[dict[str, Any]]:
        return [row._asdict() for row in self._rows("groups")]

    def values(self, group: Mapping[str, Any], columns: Sequence[str], most: int) -> list[tuple[Sequence[Any], int]]:
        cells = joined(compose('e.payload ->> {name} collate "C"', name=name) for name in columns)
        own = {key: group[key] for key in ("deliveries", "rule", "state")}
        return [(row[1:], row[0]) for row in self._rows("values", cells=cells, most=most, **own)]

    def records(self, everything: bool, limit: int) -> list[dict[str, Any]]:
        return [row._asdict() for row in self._rows("records", everything=everything, limit=limit)]

    def count(self, everything: bool) -> int:
        return int(self._rows("count", everything=everything)[0].records)

    def _rows(self, name: str, **parts: object) -> list[Row]:
        return self._db.rows(SQL[f"quarantine_{name}"], **{**self._parts, "chosen": self._chosen, **parts})
