"""Refuse a product whose SQL or expectations do not fit its columns, before any record is judged."""

import re
from collections.abc import Mapping

import duckdb
import pyarrow as pa

from medallion_lab.contract.document import Place
from medallion_lab.contract.model import Dataset, GoldTable
from medallion_lab.contract.names import check_known
from medallion_lab.contract.rules import Rule, check_values
from medallion_lab.contract.types import ColumnType
from medallion_lab.gate import expectations
from medallion_lab.gate.conditions import breaks
from medallion_lab.gate.confinement import confine
from medallion_lab.gate.engine import Engine, complaint, literal, nested, quoted
from medallion_lab.gate.frames import column_types
from medallion_lab.wording import unknown

NUMBERS = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*")


def vet_dataset(engine: Engine, dataset: Dataset) -> None:
    types = {name: column.type for name, column in dataset.columns.items()}
    text = _relation({**dict.fromkeys(types, "text"), "_raw": "text", "_source": "text"})
    typed = _relation({**{name: type_.sql for name, type_ in types.items()}, "_source": "text"})
    for name, column in dataset.columns.items():
        at = dataset.place.at("columns", name)
        if column.clean:
            _bind(engine, column.clean, f"{text} where {nested(column.clean)} is null", types, at.at("clean"))
        if column.format:
            _bind(engine, f"try_strptime('', {literal(column.format)})", text, types, at.at("format"))
            if not (re.search("%[Yy]", column.format) and re.search("%-?[dj]", column.format)):
                at.at("format").refuse("a format needs a year and a day, like %d/%m/%Y")
    for index, rule in enumerate(dataset.spec.ignore):
        _condition(engine, rule.where, text, types, dataset.place.at("ignore", index))
    if dataset.spec.deleted_when:
        _condition(engine, dataset.spec.deleted_when, typed, types, dataset.place.at("deleted_when"))
    for rule_ in dataset.rules.values():
        _vet_rule(engine, rule_, typed, types, dataset.timezone)


def vet_unbuilt(table: GoldTable) -> None:
    """All that can be known without the table's columns, which a Python function gives only when it runs."""
    for rule in table.rules_of("check", "metric", "change"):
        try:
            duckdb.SQLExpression(rule.sql)
        except duckdb.Error as error:
            rule.place.at(rule.kind).refuse(f"the SQL does not work: {complaint(error)}")
    for rule in table.rules_of("expect", "suite"):
        try:
            expectations.kinds(rule)
        except ValueError as error:
            rule.place.refuse(str(error))


def vet_gold(engine: Engine, table: GoldTable, schema: pa.Schema) -> None:
    types = column_types(schema)
    if table.spec.slice:
        check_known("column", table.spec.slice, types, table.place.at("slice"))
    for rule in table.rules.values():
        if rule.column:
            check_known("column", rule.column, types, rule.place.at("column"))
            check_values(rule.spec, types[rule.column], rule.place)
        _vet_rule(engine, rule, _relation({name: type_.sql for name, type_ in types.items()}), types, table.timezone)


def _vet_rule(engine: Engine, rule: Rule, relation: str, types: Mapping[str, ColumnType], timezone: str) -> None:
    if rule.kind == "check":
        _condition(engine, rule.sql, relation, types, rule.place.at("check"))
    elif rule.kind == "column":
        _condition(engine, breaks(rule, types), relation, types, rule.place)
        if rule.spec.pattern:
            _bind(engine, f"regexp_full_match('', {literal(rule.spec.pattern)})", "range(1)", types, rule.place)
    elif rule.kind in ("metric", "change"):
        at = rule.place.at(rule.kind)
        if not NUMBERS.fullmatch(_bind(engine, rule.sql, f"{relation} group by ()", types, at)):
            at.refuse("this must give a number")
    elif rule.expectations:
        try:
            expectations.configured(rule, types, timezone)
        except Exception as error:  # Each expectation validates its arguments in its own way.
            rule.place.refuse(complaint(error))


def _relation(columns: Mapping[str, str]) -> str:
    return f"(select {', '.join(f'null::{sql} as {quoted(name)}' for name, sql in columns.items())} limit 0)"


def _condition(engine: Engine, sql: str, relation: str, types: Mapping[str, ColumnType], place: Place) -> None:
    if _bind(engine, sql, f"{relation} where {nested(sql)} is null", types, place) != "BOOLEAN":
        place.refuse("this must be a condition, which is true or false")


def _bind(engine: Engine, expression: str, relation: str, types: Mapping[str, ColumnType], place: Place) -> str:
    """Give the expression's type."""
    try:
        confine(engine, expression)
        result = engine.sql(f"select {nested(expression)} from {relation}")
        result.fetchall()
    except duckdb.Error as error:
        if found := re.search(r'column "?(.+?)"? (was )?not found', str(error)):
            place.refuse(unknown("column", found[1], types))
        if "must appear in the GROUP BY" in str(error):
            place.refuse("this must be an aggregate, such as count(*) or sum(amount)")
        place.refuse(f"the SQL does not work: {complaint(error)}")
    return str(result.types[0])
