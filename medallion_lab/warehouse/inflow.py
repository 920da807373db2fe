"""Stream judged rows into a store, and note on the way what would be slow to ask PostgreSQL afterwards."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_lab.warehouse.db import statements, verbatim
from medallion_lab.warehouse.store import Store
from medallion_lab.warehouse.transfer import copy_encoded, encode

SQL = statements("silver")
PLACE = ("_delivery", "_line")
MARKS = ("_verdict", "_state", "_listed", "_tags")


@dataclass(frozen=True)
class Packed:
    delivery: int
    columns: list[str]
    content: bytes
    first_keys: tuple[Any, Any]
    """The lowest and the highest value of the key's first column."""


class Inflow:
    """Rows arrive as if each were alone with its key; most are, and are never written again."""

    def __init__(self, store: Store, deliveries: Sequence[int], *, probing: bool) -> None:
        self.store, self.deliveries = store, list(deliveries)
        self.counts: Counter[tuple[int, str]] = Counter()
        self.overlaps = False
        """Whether an earlier row may have the key of a new one."""
        self._probing = probing and bool(store.dataset.key) and not store.is_empty()
        self._clear: dict[int, tuple[Any, Any]] = {}
        self._keys: list[tuple[int, np.ndarray, np.ndarray]] = []
        self._values: dict[str, list[pa.Array]] = {rule.column: [] for rule in store.dataset.rules_of("references")}

    def pack(self, rows: pa.Table, *, plain: bool) -> Packed | None:
        """All that needs no connection, so that another thread can do it. `rows` come from one delivery.

        `plain` rows are all accepted and unmarked, as the table's defaults say: sending that is a sixth of a COPY.
        """
        if not rows.num_rows:
            return None
        dataset, delivery = self.store.dataset, rows["_delivery"][0].as_py()
        for found in pc.value_counts(rows["_state"]).to_pylist():
            self.counts[delivery, found["values"]] += found["counts"]
        for column, values in self._values.items():
            values.append(pc.unique(rows[column]))
        if dataset.key:
            self._keys.append((delivery, _numbers(rows["_key"], np.uint64), _numbers(rows["_line"], np.int32)))
        bounds = pc.min_max(rows[dataset.key[0]]).as_py() if self._probing else {}
        columns = [*dataset.columns, *PLACE, *(() if plain else MARKS)]
        return Packed(delivery, columns, encode(rows.select(columns)), (bounds.get("min"), bounds.get("max")))

    def add(self, packed: Packed) -> None:
        self._probe(packed.delivery, *packed.first_keys)
        copy_encoded(self.store.db, self.store.table, packed.columns, io.BytesIO(packed.content))

    def values(self, column: str) -> pa.Table | None:
        """The distinct values of a column that refers to a parent."""
        parts = self._values[column]
        return pa.table({column: pc.unique(pa.chunked_array(parts))}) if parts else None

    def twins(self) -> Iterator[tuple[int, list[int]]]:
        """The lines, by delivery, whose key's hash is that of another new row."""
        if not self._keys:
            return
        hashes = np.concatenate([keys for _, keys, _ in self._keys])
        hashes.sort()
        repeated = np.unique(hashes[1:][hashes[1:] == hashes[:-1]])
        for delivery in self.deliveries if len(repeated) else ():
            lines = [lines[np.isin(keys, repeated)] for own, keys, lines in self._keys if own == delivery]
            if lines:
                yield delivery, np.concatenate(lines).tolist()

    def _probe(self, delivery: int, low: Any, high: Any) -> None:
        """Keys that grow with time lie beyond all earlier ones, which a glance at the index proves."""
        if self.overlaps or low is None:
            return
        if delivery in self._clear:
            first, last = self._clear[delivery]
            spans = [(">=", low, "<", first), (">", last, "<=", high)]
            low, high = min(low, first), max(high, last)
        else:
            spans = [(">=", low, "<=", high)]
        self._clear[delivery] = low, high
        parts = {
            "table": self.store.table,
            "key": self.store.cell("r", self.store.dataset.key[0]),
            "new": self.deliveries,
        }
        self.overlaps = any(
            self.store.db.value(
                SQL["has_keys_between"], above=verbatim(above), low=start, below=verbatim(below), high=end, **parts
            )
            for above, start, below, end in spans
        )


def _numbers(column: pa.ChunkedArray, kind: type[np.generic]) -> np.ndarray:
    """`to_numpy` would import pandas, which takes a second."""
    array = column.combine_chunks()
    return np.frombuffer(array.buffers()[1], kind)[array.offset : array.offset + len(array)].copy()
