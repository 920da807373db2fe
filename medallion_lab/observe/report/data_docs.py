"""Great Expectations' own Data Docs, rendered from the results that were kept with the verdicts."""

import html
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import DictLoader

from medallion_lab.gate.expectations import library
from medallion_lab.observe.report.case import Case

# Great Expectations escapes some text and not the rest. So markup's characters go through it in disguise, as
# Unicode's noncharacters, and come out as entities.
MARKUP, DISGUISES = "<>&\"'", "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
DISGUISE = str.maketrans(MARKUP, DISGUISES)
REVEAL = str.maketrans(dict(zip(DISGUISES, map(html.escape, MARKUP), strict=True)))
# These link to a whole site, which one page does not have.
SITE_PARTS = ("top_navbar.j2", "favicon.j2", "cloud-footer.j2")


def render(case: Case) -> dict[tuple[str, str], str]:
    """A page for each layer and table that has results."""
    results = defaultdict(list)
    for ruling in case.rulings:
        for verdict in ruling.workings("results"):
            origin = " ".join(filter(None, (ruling.rule, verdict.get("partition"))))
            results[ruling.layer, ruling.table] += [(origin, result) for result in verdict["workings"]["results"]]
    with warnings.catch_warnings(action="ignore"):
        return {key: _page(case, key[1], _disguised(own)).translate(REVEAL) for key, own in results.items()}


def _disguised(value: Any) -> Any:
    if isinstance(value, dict):
        return {_disguised(key): _disguised(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_disguised(inner) for inner in value]
    return value.translate(DISGUISE) if isinstance(value, str) else value


def _page(case: Case, table: str, kept: Sequence[tuple[str, Mapping[str, Any]]]) -> str:
    version = library().__version__
    from great_expectations.core import ExpectationSuiteValidationResult, ExpectationValidationResult
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
    from great_expectations.render.renderer import ValidationResultsPageRenderer
    from great_expectations.render.view import DefaultJinjaPageView
    from great_expectations.validator.validation_statistics import calc_validation_statistics

    results = [
        ExpectationValidationResult(
            success=result["success"],
            expectation_config=ExpectationConfiguration(result["type"], result["kwargs"], meta={"rule": origin}),
            result=result["result"],
        )
        for origin, result in kept
    ]
    statistics = calc_validation_statistics(results)._asdict()
    run = {"run_name": f"{case.candidate.product} {case.name}", "run_time": case.candidate.built_at.isoformat()}
    suite = ExpectationSuiteValidationResult(
        success=statistics.pop("success"),
        results=results,
        suite_name=table,
        statistics=statistics,
        meta={"great_expectations_version": version, "run_id": run},
    )
    view = DefaultJinjaPageView()
    view.env.loader.loaders.insert(0, DictLoader(dict.fromkeys(SITE_PARTS, "")))
    return str(view.render(ValidationResultsPageRenderer().render(suite), show_how_to_buttons=False))
