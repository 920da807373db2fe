"""A DuckDB that reaches nothing but the Arrow tables it is handed, and the quoting of SQL for it."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from typing import Any

import duckdb
import pyarrow as pa

from medallion_lab.gate.memory import reuse_large_blocks
from medallion_lab.scratch import scratch_folder

Engine = duckdb.DuckDBPyConnection

MEMORY_LIMIT = "300MB"
MACROS = files(__package__).joinpath("macros.sql").read_text(encoding="utf-8")
# What an expression can raise on data, as against the machine running out of something.
EXPRESSION_ERRORS = (duckdb.DataError, duckdb.ProgrammingError, duckdb.NotSupportedError, duckdb.PermissionException)


@contextmanager
def open_engine(timezone: str) -> Iterator[Engine]:
    reuse_large_blocks()
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "http_proxy": "",  # It would copy HTTP_PROXY, password and all, into a setting that SQL can read.
        "memory_limit": MEMORY_LIMIT,
        # A division by zero is unknown. By default 0 / 0 is NaN, which passes for more than any number.
        "ieee_floating_point_ops": False,
        "error_on_division_by_zero": False,
    }
    with (
        scratch_folder() as spill,
        closing(duckdb.connect(config={**config, "temp_directory": str(spill)})) as engine,
    ):
        engine.execute(f"set timezone = {literal(timezone)}; set enable_progress_bar = false; {MACROS}")
        engine.execute("set enable_external_access = false; set lock_configuration = true")
        yield engine


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def text_list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]::varchar[]"


def nested(expression: str) -> str:
    """A user's expression, safe to build on even when it ends in a comment."""
    return f"({expression}\n)"


def select(engine: Engine, query: str, batch: pa.Table) -> pa.Table:
    """Run a query in which `batch` names the given table."""
    engine.register("batch", batch)
    try:
        return engine.sql(query).to_arrow_table()
    finally:
        engine.unregister("batch")


def one_row(engine: Engine, query: str) -> tuple[Any, ...]:
    return engine.execute(query).fetchall()[0]


def columns_read(engine: Engine, expression: str, columns: Collection[str]) -> list[str]:
    """The columns that an expression mentions. Raises `ParserException` unless it is one expression."""
    duckdb.SQLExpression(expression)
    (tree,) = one_row(engine, f"select json_serialize_sql({literal(f'select {nested(expression)}')})")
    nodes = list(_nodes(json.loads(tree)))
    if any(node.get("class") == "STAR" for node in nodes):
        return list(columns)
    names = {name.lower() for node in nodes for name in node.get("column_names", ())}
    return [column for column in columns if column.lower() in names]


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    for branch in tree if isinstance(tree, list) else ():
        yield from _nodes(branch)


def complaint(error: Exception, *, hide_values: bool = False) -> str:
    """An engine's error in one line. Its text may quote a cell."""
    if hide_values:
        return f"{type(error).__name__} (the details are hidden: they may quote a sensitive value)"
    return " ".join(str(error).split("\n\nLINE ")[0].split())[:400]
