"""A user's DuckDB expression sees its own records and nothing else.

The engine refuses files, the network and SET. But some functions get round that: they turn on logs and profiles,
or read settings, into which DuckDB copies variables of the environment.
"""

import json
from typing import Any

import duckdb

from medallion_lab.gate.engine import Engine, literal, nested, one_row

ROW_MAKERS = ("unnest", "range", "generate_series", "json_each", "json_tree")
ON_THE_ENGINE = (
    *("current_setting", "getenv", "getvariable", "json_serialize_plan"),
    *("write_log", "enable_profile", "disable_profile", "setseed"),
)


def confine(engine: Engine, expression: str) -> None:
    """Raises one of `EXPRESSION_ERRORS` unless it is one expression, on its own records."""
    duckdb.SQLExpression(expression)
    (tree,) = one_row(engine, f"select json_serialize_sql({literal(f'select {nested(expression)}')})")
    json.loads(tree, object_hook=_permitted)


def _permitted(node: dict[str, Any]) -> dict[str, Any]:
    kind, function = node.get("type"), node.get("function", node).get("function_name", "").lower()
    if function in ON_THE_ENGINE or (kind == "TABLE_FUNCTION" and function not in ROW_MAKERS):
        raise duckdb.PermissionException(f"it may read only its own records, and so cannot call {function}")
    if kind in ("BASE_TABLE", "SHOW_REF") or node.get("error"):
        raise duckdb.PermissionException("it may read only its own records, and no table or file")
    return node
