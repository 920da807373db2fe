"""From Gold tables as written to `GoldTable`s."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from medallion_lab.contract.document import Place, read_text
from medallion_lab.contract.model import Dataset, GoldTable, reads_sensitive
from medallion_lab.contract.names import check_known, check_name
from medallion_lab.contract.queries import parse_query
from medallion_lab.contract.rules import Builtin, Policy
from medallion_lab.contract.spec import ProductSpec
from medallion_lab.contract.written import written_rules


def resolve_gold(name: str, product: ProductSpec, datasets: Mapping[str, Dataset], place: Place) -> GoldTable:
    """A bare name means the dataset where a Gold table has the same one."""
    spec = product.gold[name]
    check_name(name, place)
    known = [*datasets, *product.gold]
    function = columns = None
    if spec.sql and not spec.python:
        text = read_text(_beside(spec.sql, place.at("sql"))) if spec.sql.endswith(".sql") else spec.sql
        query = parse_query(text, known, place.at("sql"))
        code, reads, columns = query.text, query.tables, query.columns
        if query.guessed and name not in datasets:
            reads -= {name}
    elif spec.python and not spec.sql:
        file, _, called = spec.python.rpartition(":")
        function = _beside(file if file.endswith(".py") else file.replace(".", "/") + ".py", place.at("python")), called
        code = read_text(function[0])
        reads = _parameters(code, called, known, place.at("python"))
    else:
        place.refuse("give one of `sql` and `python`")
    sensitive = reads_sensitive(datasets, reads, columns, code)

    policy = Policy(product.actions, spec.owner or product.owner)
    implied = [policy.builtin(Builtin.COMPATIBLE, "critical", "no consumer's view is broken", place)]
    if not spec.allow_empty:
        implied.append(policy.builtin(Builtin.HAS_ROWS, "critical", "the table has rows", place))
    rules = {rule.name: rule for rule in implied}
    for rule in written_rules(spec.rules, policy, known, place).values():
        if rule.kind == "references":
            rule.place.refuse("Gold has no row to hold; count the orphans with a `query` rule")
        rules[rule.name] = rule if rule.observes else replace(rule, action="block")
    return GoldTable(name, policy.owner, product.timezone, rules, reads, place, spec, code, function, sensitive)


def _beside(name: str, place: Place) -> Path:
    file = place.file.parent / name
    if not file.is_file():
        place.refuse(f"there is no file {name} beside the product file")
    return file


def _parameters(code: str, called: str, known: Collection[str], place: Place) -> frozenset[str]:
    try:
        functions = {node.name: node for node in ast.parse(code).body if isinstance(node, ast.FunctionDef)}
    except SyntaxError as error:
        place.refuse(f"the Python file does not parse, on its line {error.lineno}: {error.msg}")
    check_known("function", called, functions, place)
    signature = functions[called].args
    if signature.posonlyargs:
        place.refuse(f"{called} gets its tables by name, so no parameter can be positional-only")
    defaults = [None] * (len(signature.args) - len(signature.defaults)) + [*signature.defaults, *signature.kw_defaults]
    parameters = zip((*signature.args, *signature.kwonlyargs), defaults, strict=True)
    names = [parameter.arg for parameter, default in parameters if default is None or parameter.arg in known]
    for name in names:
        check_known("table", name, known, place)
    return frozenset(names)
