"""Every rule, written or implied, with its policy settled."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from medallion_lab.contract.document import Place
from medallion_lab.contract.spec import Action, ColumnRules, RuleSpec, Severity
from medallion_lab.contract.types import ColumnType
from medallion_lab.wording import listed, percent

SEVERITIES: tuple[Severity, ...] = ("info", "warning", "error", "critical")
DEFAULT_ACTIONS: dict[Severity, Action] = {
    "info": "observe",
    "warning": "observe",
    "error": "isolate",
    "critical": "block",
}
# Each kind of rule, and the other keys that it takes.
KINDS: dict[str, tuple[str, ...]] = {
    "check": (),
    "metric": ("min", "max"),
    "query": ("min", "max"),
    "change": ("max_drop", "max_rise", "baseline"),
    "expect": ("arguments",),
    "suite": (),
    "references": ("column",),
    "unique": ("column",),
    "column": ("required", "min", "max", "values", "pattern"),
}
POLICY_KEYS = {"name", "severity", "action", "owner", "description"}


class Builtin(StrEnum):
    """The rules that apply without being written."""

    AVAILABLE = "source_available"
    ON_TIME = "source_on_time"
    COMPLETE = "sources_complete"
    READABLE = "file_readable"
    COLUMNS = "columns_present"
    EXTRA = "no_extra_columns"
    NOT_EMPTY = "delivery_not_empty"
    NOT_RESENT = "file_not_resent"
    WELL_FORMED = "record_well_formed"
    CONFLICT = "key_conflict"
    BLOCK_ABOVE = "block_above"
    HAS_ROWS = "table_not_empty"
    COMPATIBLE = "consumers_compatible"


@dataclass(frozen=True)
class Rule:
    name: str
    kind: str
    """One of `KINDS`, `type` for a column's type, or `builtin`."""
    severity: Severity
    action: Action
    owner: str
    expected: str
    spec: RuleSpec
    place: Place = field(compare=False, repr=False)
    expectations: tuple[Mapping[str, Any], ...] = ()
    """For `expect` and `suite`: each expectation's `type` and `kwargs`."""
    reads: frozenset[str] = frozenset()
    """For `query`: the tables that it names."""
    mentions: frozenset[str] | None = None
    """For `query`: the columns that it names, unless it takes whole rows."""

    @property
    def column(self) -> str:
        return self.spec.column or ""

    @property
    def sql(self) -> str:
        return self.spec.check or self.spec.metric or self.spec.change or self.spec.query or ""

    @property
    def parent(self) -> tuple[str, str]:
        """The dataset and the column that `references` names."""
        dataset, _, column = (self.spec.references or "").partition(".")
        return dataset, column

    @property
    def on_source(self) -> bool:
        """It judges a source, in Bronze, and not what the source delivered."""
        return self.name in (Builtin.AVAILABLE, Builtin.ON_TIME)

    @property
    def observes(self) -> bool:
        return self.action == "observe"


@dataclass(frozen=True)
class Policy:
    """The defaults under which a dataset's or a Gold table's rules are made."""

    actions: Mapping[Severity, Action]
    owner: str

    def written(self, spec: RuleSpec, place: Place) -> Rule:
        kind = _kind(spec, place)
        action = spec.action or self.actions.get(spec.severity) or DEFAULT_ACTIONS[spec.severity]
        if action == "block" and kind == "references":
            action = "isolate"
        if action == "isolate" and kind in ("metric", "change", "query"):
            action = "block"
        owner = spec.owner or self.owner
        return Rule(spec.name, kind, spec.severity, action, owner, _expected(kind, spec), spec, place)

    def builtin(self, name: str, severity: Severity, expected: str, place: Place) -> Rule:
        """No policy can wave on a record that cannot be stored, or a file that cannot be read."""
        action = DEFAULT_ACTIONS[severity]
        if self.actions.get(severity) == "block" and action == "isolate":
            action = "block"
        return Rule(str(name), "builtin", severity, action, self.owner, expected, RuleSpec(name=name), place)

    def typing(self, name: str, column: str, type_: ColumnType, place: Place) -> Rule:
        rule = self.builtin(name, "error", f"{column} is a valid {type_}", place)
        return replace(rule, kind="type", spec=RuleSpec(name=name, column=column))


def column_rules(spec: ColumnRules) -> dict[str, Any]:
    """The rules that are switched on, by keyword."""
    written = {key: getattr(spec, key) for key in ColumnRules.model_fields}
    return {key: value for key, value in written.items() if value is not None and value is not False}


def _kind(spec: RuleSpec, place: Place) -> str:
    given = set(spec.model_dump(exclude_defaults=True)) - POLICY_KEYS
    kind = next((kind for kind in KINDS if kind in given), None)
    if kind is None:
        place.refuse("a rule needs one of: column, check, metric, change, query, expect, suite")
    for key in sorted(given - {kind, *KINDS[kind]}):
        word = RuleSpec.model_fields[key].alias or key
        place.at(word).refuse(f"`{word}` does not go with `{kind}` in one rule")
    needed = [key for key in KINDS[kind] if key not in ("baseline", "arguments")]
    if needed and given.isdisjoint(needed):
        place.refuse(f"a `{kind}` rule needs {' or '.join(f'`{key}`' for key in needed)}")
    if kind in ("metric", "query"):
        check_values(spec, ColumnType("float"), place)
    return kind


def check_values(spec: ColumnRules, type_: ColumnType, place: Place) -> None:
    """Refuse bounds and allowed values that are not of the column's type."""
    try:
        low, high = (None if text is None else type_.read(text) for text in (spec.min, spec.max))
        for text in spec.values or ():
            type_.read(text)
    except ValueError as error:
        place.refuse(str(error))
    # A bound may be missing, or have an offset that the other lacks.
    with suppress(TypeError):
        if low > high:  # type: ignore[operator]
            place.refuse(f"`min` ({spec.min}) is above `max` ({spec.max})")


def _expected(kind: str, spec: RuleSpec) -> str:
    limits = [
        "not empty" if spec.required else "",
        "unique" if spec.unique else "",
        f"at least {spec.min}" if spec.min is not None else "",
        f"at most {spec.max}" if spec.max is not None else "",
        f"one of {listed(spec.values, 8)}" if spec.values else "",
        f"of the form {spec.pattern}" if spec.pattern else "",
        f"in {spec.references}" if spec.references else "",
        f"down by at most {percent(spec.max_drop)}" if spec.max_drop is not None else "",
        f"up by at most {percent(spec.max_rise)}" if spec.max_rise is not None else "",
    ]
    if any(limits):
        subject = spec.column or spec.metric or spec.change or "the query's value"
        return f"{subject} is {' and '.join(filter(None, limits))}"
    if kind == "expect":
        return f"{spec.expect}({', '.join(f'{key}={value}' for key, value in (spec.arguments or {}).items())})"
    return spec.check or f"every expectation of {spec.suite} is met"
