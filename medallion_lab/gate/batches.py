"""Batches of records, regrouped and picked from."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

ENOUGH_ROWS, ENOUGH_BYTES = 20_000, 32_000_000


def worth_planning(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """A wide file's batches have few rows, and its query takes long to plan: so several go together."""
    held: list[pa.Table] = []
    for batch in batches:
        held.append(batch)
        if sum(b.num_rows for b in held) >= ENOUGH_ROWS or sum(b.nbytes for b in held) >= ENOUGH_BYTES:
            yield pa.concat_tables(held)
            held = []
    if held:
        yield pa.concat_tables(held)


def at_lines(batch: pa.Table, lines: pa.Array | pa.ChunkedArray) -> pa.Table:
    return batch.filter(pc.is_in(batch["_line"], lines.cast(pa.int64()))) if len(lines) else batch.slice(0, 0)


def population(rows: pa.Table, columns: Sequence[str]) -> pa.Table:
    """The rows that are sound enough for a rule on the whole partition to see."""
    return rows.select(["_delivery", "_line", *columns]).filter(rows["_judged"])
