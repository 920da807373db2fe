"""Whether a Gold query's form shows that each slice depends on its own rows of one dataset."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

# Each lets one slice's rows bear on another's, or picks rows by chance.
ACROSS_SLICES = (exp.Window, exp.Limit, exp.Offset, exp.Fetch, exp.Rollup, exp.Cube, exp.GroupingSets, exp.TableSample)


@dataclass(frozen=True)
class Slicing:
    dataset: str
    alias: str
    expression: str
    """Gives the slice from one row of the dataset, under that alias."""
    query: str
    """The whole query as it was understood here, so that PostgreSQL can confirm it."""


def find_slicing(query: str, slice_: str, datasets: Mapping[str, Collection[str]]) -> Slicing | None:
    """`datasets` gives each dataset's columns."""
    try:
        tree = normalize_identifiers(sqlglot.parse_one(query, read="postgres"), dialect="postgres")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None
    if not isinstance(tree, exp.Select) or not _is_plain(tree, datasets):
        return None
    named = [column.unalias() for column in tree.selects if column.output_name == slice_]
    if len(named) > 1 or not (named or tree.is_star):
        return None
    expression = named[0] if named else exp.column(slice_, quoted=True)
    columns = list(expression.find_all(exp.Column))
    if not columns or expression.find(exp.Query, exp.AggFunc):
        return None
    joins = tree.args.get("joins") or ()
    # USING makes one column of two, which may have the other side's type, and so another spelling.
    merged = {name.name for join in joins for name in join.args.get("using") or ()}
    if any(not c.table and (c.name in merged or any(join.method for join in joins)) for c in columns):
        return None
    inner = [join.this for join in joins if not join.side]
    everywhere = [table.name for table in tree.find_all(exp.Table)]
    for table in (tree.args["from_"].this, *inner):
        if not isinstance(table, exp.Table) or everywhere.count(table.name) > 1 or table.alias_column_names:
            continue
        if all(c.table in ("", table.alias_or_name) and c.name in datasets[table.name] for c in columns):
            return Slicing(table.name, table.alias_or_name, expression.sql("postgres"), tree.sql("postgres"))
    return None


def _is_plain(tree: exp.Select, datasets: Collection[str]) -> bool:
    distinct = tree.args.get("distinct")
    return bool(
        tree.args.get("from_")
        and not tree.find(exp.With, *ACROSS_SLICES)
        and not (distinct and distinct.args.get("on"))
        and all(join.side in ("", "LEFT") for join in tree.find_all(exp.Join))
        and all(table.name in datasets and not table.db for table in tree.find_all(exp.Table))
    )
