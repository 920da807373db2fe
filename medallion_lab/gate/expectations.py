"""Great Expectations as the second rule engine. It takes seconds to import, so only a rule that needs it does."""

import json
import logging
import math
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import Any

import pyarrow as pa

from medallion_lab.contract.rules import Rule
from medallion_lab.contract.types import ColumnType
from medallion_lab.gate.conditions import expectation_columns, on_the_table
from medallion_lab.gate.engine import complaint
from medallion_lab.gate.frames import in_time_zone, to_frame
from medallion_lab.gate.verdict import Verdict
from medallion_lab.wording import HIDDEN, clipped, listed, unknown

ROW_COUNT_AND_INDEX = {"result_format": "COMPLETE", "return_unexpected_index_query": False}
# What is kept of a result. The lists of every unexpected row never are, and values only where none is sensitive.
COUNTS = (
    *("element_count", "missing_count", "missing_percent", "unexpected_count"),
    *("unexpected_percent", "unexpected_percent_total", "unexpected_percent_nonmissing"),
)
VALUES = ("observed_value", "partial_unexpected_list", "partial_unexpected_counts")
LONGEST_LIST, LONGEST_TEXT = 20, 200


@dataclass(frozen=True)
class Outcome:
    positions: list[int]
    """The rows that failed, where the expectations name rows."""
    whole: Verdict | None
    """A failure of the table as a whole, or of the rule itself."""
    results: list[dict[str, Any]] = field(default_factory=list)
    """Each expectation's result, from which Data Docs can be rendered."""

    def attached_to(self, verdict: Verdict) -> Verdict:
        return replace(verdict, workings={"results": self.results}) if self.results else verdict


@cache
def library() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    with warnings.catch_warnings(action="ignore"):
        import great_expectations

    logging.getLogger("great_expectations").setLevel(logging.CRITICAL)  # The import sets its own level.
    return great_expectations


def kinds(rule: Rule) -> list[Any]:
    """The class of each of the rule's expectations. Raises ValueError for a misspelt name or argument."""
    registry = library().expectations.registry
    known = registry.list_registered_expectation_implementations()
    found = []
    for expectation in rule.expectations:
        if expectation["type"] not in known:
            raise ValueError(unknown("expectation", expectation["type"], known))
        kind = registry.get_expectation_impl(expectation["type"])
        for key in expectation["kwargs"].keys() - kind.__fields__.keys():
            raise ValueError(unknown("argument", key, kind.__fields__))
        found.append(kind)
    return found


def configured(rule: Rule, types: Mapping[str, ColumnType], timezone: str) -> list[Any]:
    """The rule's expectations. Raises ValueError for one that does not fit the columns."""
    found = []
    for kind, expectation in zip(kinds(rule), rule.expectations, strict=True):
        name, arguments = expectation["type"], dict(expectation["kwargs"])
        for column in () if on_the_table(name) else expectation_columns(arguments):
            if column not in types:
                raise ValueError(unknown("column", column, types))
        if type_ := types.get(arguments.get("column", "")):
            arguments |= _typed_arguments(name, arguments, type_, timezone)
        with warnings.catch_warnings(action="ignore"):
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
        if isinstance(value, Decimal):
            return int(value) if type_.kind == "integer" and value == int(value) else float(value)
        return value

    changed: dict[str, Any] = {}
    if isinstance(arguments.get("value_set"), list):
        changed["value_set"] = [typed(value) for value in arguments["value_set"]]
    if type_.is_time and name.removeprefix("expect_column_").split("_to_be_")[0] in ("values", "min", "max"):
        changed |= {key: typed(arguments[key]) for key in ("min_value", "max_value") if arguments.get(key)}
    return changed


def evaluate(rule: Rule, table: pa.Table, types: Mapping[str, ColumnType], timezone: str, *, hide: bool) -> Outcome:
    positions: set[int] = set()
    problems, results = [], []
    try:
        with warnings.catch_warnings(action="ignore"):
            batch = lru_cache(1)(partial(_batch, in_time_zone(table, timezone)))
            for expectation in configured(rule, types, timezone):
                several = len(expectation_columns(expectation.configuration.kwargs)) > 1
                result = batch(across_columns=several).validate(expectation, result_format=ROW_COUNT_AND_INDEX)
                _raise_caught(result.exception_info)
                results.append(_kept(result, hide=hide))
                if result.success:
                    continue
                rows = result.result.get("unexpected_index_list") or []
                if rows and len(rows) == result.result.get("unexpected_count"):
                    positions.update(rows)
                else:
                    seen = HIDDEN if hide else _observed(result.result)
                    problems.append(f"{expectation.expectation_type} observed {str(seen)[:200]}")
    except MemoryError:
        raise
    except Exception as error:  # An expectation may raise anything, and must then count as not passed.
        return Outcome([], Verdict.raised(rule, complaint(error, hide_values=hide), table.num_rows))
    whole = Verdict(rule, "failed", listed(problems, 3, "; "), len(positions), table.num_rows) if problems else None
    return Outcome(sorted(positions), whole, results)


def _observed(result: Mapping[str, Any]) -> object:
    """An expectation on distinct values has no observed value, only what it found too much or too little."""
    if result.get("observed_value") is not None:
        return result["observed_value"]
    found = [f"{kind} {values}" for kind in ("unexpected", "missing") if (values := result.get(f"partial_{kind}_list"))]
    return ", ".join(found) or "a failure"


def _kept(result: Any, *, hide: bool) -> dict[str, Any]:
    found = {key: result.result[key] for key in (*COUNTS, *VALUES) if key in result.result}
    if hide:
        found = {key: value if key in COUNTS else HIDDEN for key, value in found.items() if key not in VALUES[1:]}
    found = _as_json(found)
    observed = found.get("observed_value")
    if isinstance(observed, list | dict) and len(observed) > LONGEST_LIST:
        found["observed_value"] = listed([str(value) for value in observed])
    arguments = {key: v for key, v in result.expectation_config.kwargs.items() if key != "batch_id"}
    return {
        "success": bool(result.success),
        "type": result.expectation_config.type,
        "kwargs": _as_json(arguments),
        "result": _clipped(found),
    }


def _as_json(found: Mapping[str, Any]) -> Any:
    """NumPy's values become Python's; NaN, which the ledger refuses, and all the rest become text."""
    text = json.dumps(found, default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v), skipkeys=True)
    return json.loads(text, parse_constant=str)


def _clipped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _clipped(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_clipped(inner) for inner in value[:LONGEST_LIST]]
    return clipped(value, LONGEST_TEXT) if isinstance(value, str) else value


def _batch(table: pa.Table, *, across_columns: bool) -> Any:
    frame = to_frame(table, exact=False)
    if across_columns:  # Great Expectations raises on the NA that comparing an empty integer gives.
        for name in frame.select_dtypes("Int64"):
            frame[name] = frame[name].to_numpy(object, na_value=math.nan)
    context = library().get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    return context.data_sources.pandas_default.read_dataframe(frame)


def _raise_caught(caught: Mapping[Any, Any] | None) -> None:
    """Great Expectations reports an exception as a plain failure, with the details flat or by metric."""
    for details in (caught or {}, *(caught or {}).values()):
        if hasattr(details, "keys") and details.get("raised_exception"):
            raise RuntimeError(details.get("exception_message"))
