"""What a PostgreSQL query reads, from its syntax tree."""

import logging
from collections.abc import Collection
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from medallion_lab.contract.document import Place
from medallion_lab.contract.names import check_known

logging.getLogger("sqlglot").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Query:
    text: str
    """The query without a closing semicolon, ready to be nested."""
    tables: frozenset[str]
    columns: frozenset[str] | None
    """Every column name that it mentions, or None when it takes whole rows."""


def parse_query(text: str, known: Collection[str], place: Place) -> Query:
    try:
        statements = [s for s in sqlglot.parse(text, read="postgres") if s and not isinstance(s, exp.Semicolon)]
        tokens = sqlglot.tokenize(text, read="postgres")
    except sqlglot.errors.ParseError as error:
        first = error.errors[0]
        place.refuse(f"the SQL does not parse near '{first['highlight']}', on its line {first['line']}")
    except sqlglot.errors.SqlglotError:
        place.refuse("the SQL does not parse: a quote or a comment is left open")
    if len(statements) != 1 or not isinstance(statements[0], exp.Query) or statements[0].find(exp.DML, exp.Into):
        place.refuse("the SQL must be one SELECT, which writes nothing")
    tree = normalize_identifiers(statements[0], dialect="postgres")
    own = {cte.alias for cte in tree.find_all(exp.CTE)}
    tables = set()
    for table in tree.find_all(exp.Table):
        if not isinstance(table.this, exp.Identifier) or table.db:
            continue
        if table.name in known and not _names_a_cte(table):
            tables.add(table.name)
        elif table.name not in own:
            check_known("table", table.name, known, place)
    words = [token for token in tokens if token.token_type != sqlglot.TokenType.SEMICOLON]
    return Query(text[words[0].start : words[-1].end + 1], frozenset(tables), _columns(tree))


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
    return None if whole_rows or stars else names
