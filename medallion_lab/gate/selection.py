"""An operator's choice of set-aside records, and the cells to give them."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa

from medallion_lab.errors import UsageError
from medallion_lab.gate.confinement import confine
from medallion_lab.gate.engine import EXPRESSION_ERRORS, Engine, columns_read, complaint, literal, nested, one_row

OPEN = ("quarantined", "held")


@dataclass(frozen=True)
class Selection:
    where: str | None = None
    partition: str | None = None
    rule: str | None = None
    states: tuple[str, ...] = ()


def needed_columns(engine: Engine, where: str, columns: Collection[str]) -> list[str]:
    """Those that `choose` needs for this condition; at least one."""
    with _explained(engine, "--where", where, hide_values=False):
        return columns_read(engine, where, columns) or list(columns)[:1]


def choose(engine: Engine, entries: pa.RecordBatchReader, selection: Selection, *, hide_values: bool) -> None:
    """Leave the chosen entries in the engine's table `chosen`."""
    conditions = [
        f"_partition = {literal(selection.partition)}" if selection.partition else "true",
        f"list_contains(_rules, {literal(selection.rule)})" if selection.rule else "true",
        f"_state in ({', '.join(map(literal, selection.states))})" if selection.states else "true",
    ]
    engine.register("batch", entries)
    engine.execute(f"""
        create or replace table chosen as select * from (
            select * replace (from_json(_rules, '["VARCHAR"]') as _rules) from batch
        ) where {" and ".join(conditions)}""")
    if selection.where is not None:
        with _explained(engine, "--where", selection.where, hide_values=hide_values):
            engine.execute(f"delete from chosen where {nested(selection.where)} is not true")


def changes(engine: Engine, cells: Mapping[str, str] | None, *, hide_values: bool) -> pa.Table:
    """A patch for each chosen entry: `cells` has an SQL expression for each column to set, or is None to discard."""
    pairs = []
    for name, expression in (cells or {}).items():
        text = f"nullif(trim({nested(expression)}::varchar), '')"
        with _explained(engine, name, expression, hide_values=hide_values):
            one_row(engine, f"select count({text}) from chosen")
        pairs.append(f"{literal(name)}, {text}")
    after = "null" if cells is None else f"json_object({', '.join(pairs)})"
    query = f"select _delivery::int as delivery_id, _line::int as line, {after}::varchar as after from chosen"
    return engine.sql(query).to_arrow_table()


@contextmanager
def _explained(engine: Engine, what: str, expression: str, *, hide_values: bool) -> Iterator[None]:
    try:
        confine(engine, expression)
        yield
    except EXPRESSION_ERRORS as error:
        raise UsageError(
            f"The SQL for {what} does not work: {complaint(error, hide_values=hide_values)}\n"
            "Every column is the record's original text: write amount = '5', or try_cast(amount as double) < 0."
        ) from None
