"""Row rules as SQL on typed columns, the same for Silver and for Gold."""

from collections.abc import Collection, Mapping

from medallion_lab.contract.rules import Rule
from medallion_lab.contract.types import ColumnType
from medallion_lab.gate.engine import Engine, columns_read, literal, nested, quoted


def breaks(rule: Rule, types: Mapping[str, ColumnType]) -> str:
    """SQL that is true for a row that fails a `check`, or a column rule other than `required`."""
    if rule.kind == "check":
        return f"not coalesce({nested(rule.sql)}, false)"
    spec, cell, type_ = rule.spec, quoted(rule.column), types[rule.column]
    terms = ["true"]
    if spec.min is not None:
        terms.append(f"{cell} >= {_value(spec.min, type_)}")
        if type_.kind == "float":
            terms.append(f"not isnan({cell})")  # SQL sorts NaN above every number.
    if spec.max is not None:
        terms.append(f"{cell} <= {_value(spec.max, type_)}")
    if spec.values:
        terms.append(f"{cell} in ({', '.join(_value(text, type_) for text in spec.values)})")
    if spec.pattern:
        terms.append(f"regexp_full_match({cell}::varchar, {literal(spec.pattern)})")
    return f"not coalesce({' and '.join(terms)}, true)"


def _value(text: str, type_: ColumnType) -> str:
    value = type_.read(text)
    if type_.kind in ("integer", "decimal"):
        return f"({value:f})"
    return f"{literal(str(value))}::{type_.sql}"


def inputs(engine: Engine, rule: Rule, columns: Collection[str]) -> list[str]:
    """The columns that a rule's verdict depends on."""
    if rule.kind in ("check", "metric", "change"):
        return columns_read(engine, rule.sql, columns)
    if rule.expectations:
        named = [expectation_columns(expectation["kwargs"]) for expectation in rule.expectations]
        whole = not all(named) or any(
            on_the_table(e["type"]) or e["kwargs"].get("row_condition") for e in rule.expectations
        )
        return [column for column in columns if whole or any(column in names for names in named)]
    return [rule.column] if rule.column else []


def on_the_table(expectation: str) -> bool:
    """Whether it judges which columns there are, and so must see them all."""
    return expectation == "expect_column_to_exist" or expectation.startswith("expect_table")


def expectation_columns(arguments: Mapping[str, object]) -> list[str]:
    several = arguments.get("column_list")
    single = [arguments[key] for key in ("column", "column_A", "column_B") if key in arguments]
    return [str(name) for name in (*single, *(several if isinstance(several, list) else ()))]
