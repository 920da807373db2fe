"""The `rules` list of a dataset or a Gold table, with the files and tables that it names."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from medallion_lab.contract.document import Place, read_text
from medallion_lab.contract.queries import parse_query
from medallion_lab.contract.rules import Builtin, Policy, Rule
from medallion_lab.contract.spec import RuleSpec


def written_rules(specs: Sequence[RuleSpec], policy: Policy, tables: Collection[str], place: Place) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for index, spec in enumerate(specs):
        at = place.at("rules", index)
        if spec.name in rules or spec.name in tuple(Builtin):
            at.refuse(f"another rule is already named '{spec.name}'")
        rule = policy.written(spec, at)
        if spec.query:
            query = parse_query(spec.query, tables, at.at("query"))
            bare = spec.model_copy(update={"query": query.text})
            rule = replace(rule, reads=query.tables, mentions=query.columns, spec=bare)
        elif spec.expect:
            rule = replace(rule, expectations=({"type": spec.expect, "kwargs": spec.arguments or {}},))
        elif spec.suite:
            rule = replace(rule, expectations=_suite(spec.suite, at.at("suite")))
        rules[spec.name] = rule
    return rules


def _suite(name: str, place: Place) -> tuple[Mapping[str, Any], ...]:
    file = place.file.parent / name
    if not file.is_file():
        place.refuse(f"there is no file {name}")
    try:
        saved = json.loads(read_text(file))["expectations"]
        found = tuple({"type": e.get("type") or e["expectation_type"], "kwargs": dict(e["kwargs"])} for e in saved)
    except (ValueError, KeyError, TypeError, AttributeError):
        place.refuse(f"{name} is not a Great Expectations suite saved as JSON")
    if not found:
        place.refuse(f"{name} holds no expectation, so the rule could never fail")
    return found
