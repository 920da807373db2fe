"""Which tables read a dataset's column. Where the SQL leaves doubt, the answer is yes."""

import sqlglot
from sqlglot import exp

from medallion_lab.contract.model import Dataset, GoldTable, Product
from medallion_lab.contract.queries import parse_query
from medallion_lab.observe.lineage import Node


def readers(product: Product, dataset: Dataset, column: str) -> list[Node]:
    # `clean` sees the whole record, so another column may be made from this one.
    made = (name for name, other in dataset.columns.items() if column.lower() in (other.clean or "").lower())
    columns = {name.lower() for name in (column, *made)}
    children = {child.name for child, rule in product.referrers(dataset.name) if rule.parent[1].lower() in columns}
    tables = [table for table in product.gold.values() if dataset.name in table.reads]
    return [
        *(Node("dataset", name) for name in sorted(children)),
        *(Node("gold", table.name) for table in tables if _may_read(product, table, columns)),
    ]


def _may_read(product: Product, table: GoldTable, columns: set[str]) -> bool:
    named = None if table.function else parse_query(table.code, [*product.datasets, *product.gold], table.place).columns
    if named is None:
        return True
    joins = list(sqlglot.parse_one(table.code, read="postgres").find_all(exp.Join))
    shared = (name.name for join in joins for name in join.args.get("using") or ())
    return any(join.method == "NATURAL" for join in joins) or any(name.lower() in columns for name in (*named, *shared))
