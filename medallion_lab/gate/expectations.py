"""Great Expectations as the second rule engine. It takes seconds to import, so only a rule that needs it does."""

import logging
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any

import pyarrow as pa

from medallion_lab.contract.rules import Rule
from medallion_lab.contract.types import ColumnType
from medallion_lab.gate.conditions import expectation_columns
from medallion_lab.gate.engine import complaint
from medallion_lab.gate.frames import to_frame
from medallion_lab.gate.verdict import Verdict
from medallion_lab.wording import HIDDEN, listed, unknown

ROW_COUNT_AND_INDEX = {"result_format": "COMPLETE", "return_unexpected_index_query": False}


@dataclass(frozen=True)
class Outcome:
    positions: list[int]
    """The rows that failed, where the expectations name rows."""
    whole: Verdict | None
    """A failure of the table as a whole, or of the rule itself."""


@cache
def _library() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    logging.getLogger("great_expectations").setLevel(logging.CRITICAL)
    with warnings.catch_warnings(action="ignore"):
        import great_expectations

    return great_expectations


def configured(rule: Rule, types: Mapping[str, ColumnType], timezone: str) -> list[Any]:
    """The rule's expectations. Raises ValueError for one that is misspelt."""
    registry = _library().expectations.registry
    known = registry.list_registered_expectation_implementations()
    found = []
    for expectation in rule.expectations:
        name, arguments = expectation["type"], dict(expectation["kwargs"])
        if name not in known:
            raise ValueError(unknown("expectation", name, known))
        if name != "expect_column_to_exist" and not name.startswith("expect_table"):
            for column in expectation_columns(arguments):
                if column not in types:
                    raise ValueError(unknown("column", column, types))
        kind = registry.get_expectation_impl(name)
        for key in arguments.keys() - kind.__fields__.keys():
            raise ValueError(unknown("argument", key, kind.__fields__))
        if type_ := types.get(arguments.get("column", "")):
            arguments |= _typed_arguments(name, arguments, type_, timezone)
        found.append(kind(**arguments))
    return found


def _typed_arguments(name: str, arguments: Mapping[str, Any], type_: ColumnType, timezone: str) -> dict[str, Any]:
    """Values that are compared with the column's own take its type."""
    import pandas as pd

    def typed(written: Any) -> Any:
        value = type_.read(str(written).lower() if isinstance(written, bool) else str(written))
        if type_.kind == "timestamp":
            moment = pd.Timestamp(str(value))
            return (moment if moment.tzinfo else moment.tz_localize(timezone)).to_pydatetime()
        return (written if isinstance(written, int) else float(value)) if isinstance(value, Decimal) else value

    changed: dict[str, Any] = {}
    if isinstance(arguments.get("value_set"), list):
        changed["value_set"] = [typed(value) for value in arguments["value_set"]]
    if type_.is_time and name.removeprefix("expect_column_").split("_to_be_")[0] in ("values", "min", "max"):
        changed |= {key: typed(arguments[key]) for key in ("min_value", "max_value") if arguments.get(key)}
    return changed


def evaluate(rule: Rule, table: pa.Table, types: Mapping[str, ColumnType], timezone: str, *, hide: bool) -> Outcome:
    positions: set[int] = set()
    problems = []
    try:
        with warnings.catch_warnings(action="ignore"):
            batch = _batch(table)
            for expectation in configured(rule, types, timezone):
                result = batch.validate(expectation, result_format=ROW_COUNT_AND_INDEX)
                _raise_caught(result.exception_info)
                if result.success:
                    continue
                rows = result.result.get("unexpected_index_list") or []
                if rows and len(rows) == result.result.get("unexpected_count"):
                    positions.update(rows)
                else:
                    seen = HIDDEN if hide else result.result.get("observed_value", "a failure")
                    problems.append(f"{expectation.expectation_type} observed {str(seen)[:200]}")
    except MemoryError:
        raise
    except Exception as error:  # An expectation may raise anything, and must then count as not passed.
        return Outcome([], Verdict.raised(rule, complaint(error, hide_values=hide), table.num_rows))
    whole = Verdict(rule, "failed", listed(problems, 3, "; "), len(positions), table.num_rows) if problems else None
    return Outcome(sorted(positions), whole)


def _batch(table: pa.Table) -> Any:
    context = _library().get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    return context.data_sources.pandas_default.read_dataframe(to_frame(table, exact=False))


def _raise_caught(caught: Mapping[Any, Any] | None) -> None:
    """Great Expectations reports an exception as a plain failure, with the details flat or by metric."""
    for details in (caught or {}, *(caught or {}).values()):
        if hasattr(details, "keys") and details.get("raised_exception"):
            raise RuntimeError(details.get("exception_message"))
