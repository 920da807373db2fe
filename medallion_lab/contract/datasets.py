"""From a dataset as written to a `Dataset`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from medallion_lab.contract.document import Place
from medallion_lab.contract.limits import DATASET_COLUMNS, KEY_COLUMNS
from medallion_lab.contract.model import Dataset
from medallion_lab.contract.names import check_columns, check_known, check_name
from medallion_lab.contract.rules import Builtin, Policy, Rule, check_values, column_rules
from medallion_lab.contract.sensitivity import sensitive_columns
from medallion_lab.contract.sources import resolve_sources
from medallion_lab.contract.spec import DatasetSpec, ProductSpec, RuleSpec, Severity
from medallion_lab.contract.written import written_rules
from medallion_lab.wording import percent


def resolve_dataset(name: str, product: ProductSpec, place: Place) -> Dataset:
    spec = product.datasets[name]
    check_name(name, place)
    check_columns(spec.columns, place.at("columns"))
    _check_size(spec, place)
    _check_options(spec, place)
    sources = resolve_sources(spec, product.timezone, place)
    policy = Policy(product.actions, spec.owner or product.owner)
    written = written_rules(spec.rules, policy, product.datasets, place)
    rules = {rule.name: rule for rule in _builtins(spec, policy, place)}
    for rule in _implied(spec, policy, place):
        free = rule.name
        while free in written or free in rules:
            free += "_"
        rules[free] = replace(rule, name=free)
    rules |= written
    for rule in rules.values():
        _check_rule(rule, spec, product.datasets)
    if indexed := _indexed(name, product):
        terms = RuleSpec.model_validate({"name": Builtin.WELL_FORMED.value, "with": {"indexed": indexed}})
        rules[Builtin.WELL_FORMED] = replace(rules[Builtin.WELL_FORMED], spec=terms)
    parents = {rule.parent[0] for rule in rules.values() if rule.kind == "references"} - {name}
    sensitive = sensitive_columns(product, name)
    return Dataset(name, policy.owner, product.timezone, rules, frozenset(parents), place, spec, sources, sensitive)


def _indexed(name: str, product: ProductSpec) -> list[str]:
    """The text columns outside the key that have an index, which limits their length."""
    spec = product.datasets[name]
    named = {each.references for other in product.datasets.values() for each in (*other.columns.values(), *other.rules)}
    unique = {rule.column for rule in spec.rules if rule.unique}
    return [
        str(column)
        for column, own in spec.columns.items()
        if own.type.kind == "text" and column not in spec.key
        if own.unique or column in unique or f"{name}.{column}" in named
    ]


def _check_size(spec: DatasetSpec, place: Place) -> None:
    if len(spec.columns) > DATASET_COLUMNS:
        place.at("columns").refuse(f"a dataset has {DATASET_COLUMNS:,} columns at most; leave out those not needed")
    if len(spec.key) > KEY_COLUMNS:
        place.at("key").refuse(f"a key has {KEY_COLUMNS} columns at most")


def _check_options(spec: DatasetSpec, place: Place) -> None:
    for name in spec.key:
        check_known("column", name, [*spec.columns, "_source"], place.at("key"))
    if spec.key == ["_source"] or len(set(spec.key)) < len(spec.key):
        place.at("key").refuse("a key names each of its columns once, and at least one besides `_source`")
    if spec.version:
        check_known("column", spec.version, spec.columns, place.at("version"))
    for option in ("version", "deleted_when"):
        if getattr(spec, option) and not spec.key:
            place.at(option).refuse(f"`{option}` needs a `key`")
    if spec.block_above > 1:
        place.at("block_above").refuse("a share of a partition is 100% at most")
    for name, column in spec.columns.items():
        at = place.at("columns", name)
        check_values(column, column.type, at)
        if column.format and not column.type.is_time:
            at.at("format").refuse("only a date or a timestamp has a `format`")
        if column.decimal and not column.type.is_number:
            at.at("decimal").refuse("only a number has a `decimal` mark")
        if column.since and name in spec.key:
            at.at("since").refuse("a key column is needed in every partition")


def _builtins(spec: DatasetSpec, policy: Policy, place: Place) -> Iterator[Rule]:
    limit = percent(spec.block_above)
    expected_by = any(source.due for source in filter(None, (spec.source, *spec.sources.values())))
    wanted: list[tuple[Builtin, Severity, str, object]] = [
        (Builtin.AVAILABLE, "critical", "every source answers", True),
        (Builtin.ON_TIME, "warning", "every source delivers by its `due` time", expected_by),
        (Builtin.COMPLETE, "critical", "every source that is due has delivered", expected_by),
        (Builtin.READABLE, "critical", "every file can be read in one way", True),
        (Builtin.COLUMNS, "critical", "every column of the contract is there", True),
        (Builtin.EXTRA, "info", "there is no column beyond the contract", True),
        (Builtin.NOT_EMPTY, "critical", "every delivery has records", not spec.allow_empty),
        (Builtin.NOT_RESENT, "critical", "no file repeats that of another date", not spec.key),
        (Builtin.WELL_FORMED, "error", "the record has the header's fields", True),
        (Builtin.CONFLICT, "error", "records with the same key and version agree", spec.key),
        (Builtin.BLOCK_ABOVE, "critical", f"at most {limit} of a partition is set aside or deleted", True),
    ]
    for name, severity, expected, applies in wanted:
        if applies:
            yield policy.builtin(name, severity, expected, place)


def _implied(spec: DatasetSpec, policy: Policy, place: Place) -> Iterator[Rule]:
    """The rules written on columns, each named `<column>_<keyword>`."""
    for name, column in spec.columns.items():
        at = place.at("columns", name)
        if column.type.kind != "text":
            yield policy.typing(f"{name}_type", name, column.type, at)
        identifies = name in spec.key or name == spec.version
        keywords = {"required": True, **column_rules(column)} if identifies else column_rules(column)
        for keyword, value in keywords.items():
            written = {"name": f"{name}_{keyword}", "column": name, keyword: value}
            rule = policy.written(RuleSpec.model_validate(written), at.at(keyword))
            # Without its key and version a record has no place in Silver, whatever the policy.
            yield replace(rule, action="isolate") if identifies and keyword == "required" and rule.observes else rule


def _check_rule(rule: Rule, spec: DatasetSpec, datasets: Mapping[str, DatasetSpec]) -> None:
    if not rule.column:
        return
    check_known("column", rule.column, spec.columns, rule.place.at("column"))
    own = spec.columns[rule.column].type
    check_values(rule.spec, own, rule.place)
    if rule.kind == "references":
        parent, column = rule.parent
        check_known("dataset", parent, datasets, rule.place)
        if not column:
            rule.place.refuse(f"name the column too, such as {parent}.{next(iter(datasets[parent].columns))}")
        check_known("column", column, datasets[parent].columns, rule.place)
        other = datasets[parent].columns[column].type
        if own.kind != other.kind and {own.kind, other.kind} != {"integer", "decimal"}:
            rule.place.refuse(f"{rule.column} is {own} but {parent}.{column} is {other}; give them one type")
