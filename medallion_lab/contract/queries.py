"""What a PostgreSQL query reads, from its syntax tree."""

import logging
from collections.abc import Collection
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from medallion_lab.contract.document import Place
from medallion_lab.contract.names import check_known
from medallion_lab.contract.tokens import ONE_SELECT, possible_tables, query_tokens

logging.getLogger("sqlglot").setLevel(logging.ERROR)

# Functions that need no parentheses, which sqlglot takes for tables after FROM.
CLOCKS = ("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp")


@dataclass(frozen=True)
class Query:
    text: str
    """The query without a closing semicolon, ready to be nested."""
    tables: frozenset[str]
    columns: frozenset[str] | None
    """Every column name that it mentions, or None when it takes whole rows."""
    guessed: bool = False
    """sqlglot could not parse it, so `tables` may hold a name that is really a column's."""


def parse_query(text: str, known: Collection[str], place: Place) -> Query:
    tokens = query_tokens(text, place)
    bare = text[tokens[0].start : tokens[-1].end + 1]
    try:
        tree = normalize_identifiers(sqlglot.parse_one(bare, read="postgres"), dialect="postgres")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return Query(bare, frozenset(known).intersection(possible_tables(tokens)), None, guessed=True)
    if tree.find(exp.DML, exp.Into):
        place.refuse(ONE_SELECT)
    return Query(bare, _tables(tree, known, place), _columns(tree))


def _tables(tree: exp.Expr, known: Collection[str], place: Place) -> frozenset[str]:
    own = {cte.alias for cte in tree.find_all(exp.CTE)}
    tables = set()
    for table in tree.find_all(exp.Table):
        if not isinstance(table.this, exp.Identifier) or table.name in CLOCKS:
            continue
        if table.db:
            if table.db.endswith("_silver") and table.name in known:
                tables.add(table.name)
        elif table.name in known and not _names_a_cte(table):
            tables.add(table.name)
        elif table.name not in own:
            check_known("table", table.name, known, place)
    return frozenset(tables)


def _names_a_cte(table: exp.Table) -> bool:
    """A CTE hides a table from what follows it, and from its own body only when recursive."""
    node: exp.Expr | None = table
    inside = []
    while node is not None:
        inside.append(node)
        for cte in node.ctes if isinstance(node, exp.Query) else ():
            if any(cte is ancestor for ancestor in inside) and not getattr(cte.parent, "recursive", False):
                break
            if cte.alias == table.name:
                return True
        node = node.parent
    return False


def _columns(tree: exp.Expr) -> frozenset[str] | None:
    names = frozenset(column.name for column in tree.find_all(exp.Column))
    whole_rows = names & {table.alias_or_name for table in tree.find_all(exp.Table)}
    stars = any(not isinstance(star.parent, exp.Count) for star in tree.find_all(exp.Star))
    renamed = any(table.alias_column_names for table in tree.find_all(exp.Table) if table.name)
    return None if whole_rows or stars or renamed else names
