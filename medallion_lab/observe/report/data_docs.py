"""Great Expectations' own Data Docs, rendered from the results that were kept with the verdicts."""

import html
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import PackageLoader

from medallion_lab.gate.expectations import library
from medallion_lab.observe.report.case import Case

# Great Expectations escapes some text and not the rest. So markup's characters go through it in disguise, as
# Unicode's noncharacters, and come out as entities.
MARKUP, DISGUISES = "<>&\"'", "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
DISGUISE = str.maketrans(MARKUP, DISGUISES)
REVEAL = str.maketrans(dict(zip(DISGUISES, map(html.escape, MARKUP), strict=True)))

Place = tuple[str, str, str]
"""A layer, a table, and a partition if it has them."""


def render(case: Case) -> dict[Place, str]:
    """A page for each place that has results."""
    results: dict[Place, list[Any]] = defaultdict(list)
    for ruling in case.rulings:
        for verdict in ruling.workings("results"):
            results[ruling.layer, ruling.table, verdict.get("partition") or ""] += verdict["workings"]["results"]
    with warnings.catch_warnings(action="ignore"):
        return {key: _page(case, *_disguised([key, own])).translate(REVEAL) for key, own in results.items()}


def _disguised(value: Any) -> Any:
    if isinstance(value, dict):
        return {_disguised(key): _disguised(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_disguised(inner) for inner in value]
    return value.translate(DISGUISE) if isinstance(value, str) else value


def _page(case: Case, place: Place, kept: Sequence[Mapping[str, Any]]) -> str:
    _, table, partition = place
    version = library().__version__
    from great_expectations.core import ExpectationSuiteValidationResult, ExpectationValidationResult
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
    from great_expectations.render.renderer import ValidationResultsPageRenderer
    from great_expectations.render.view import DefaultJinjaPageView
    from great_expectations.validator.validation_statistics import calc_validation_statistics

    results = [
        ExpectationValidationResult(
            success=result["success"],
            expectation_config=ExpectationConfiguration(result["type"], result["kwargs"]),
            result=result["result"],
        )
        for result in kept
    ]
    statistics = calc_validation_statistics(results)._asdict()
    run = {"run_name": f"{case.candidate.product} {case.name}", "run_time": case.candidate.built_at.isoformat()}
    asset = {"data_asset_name": f"{table} {partition}".strip()}
    suite = ExpectationSuiteValidationResult(
        success=statistics.pop("success"),
        results=results,
        suite_name=table,
        statistics=statistics,
        meta={"great_expectations_version": version, "run_id": run, "batch_kwargs": asset},
    )
    view = DefaultJinjaPageView()
    view.env.loader.loaders.append(PackageLoader(__package__))
    return str(view.render(ValidationResultsPageRenderer().render(suite), template="data_docs.html"))
