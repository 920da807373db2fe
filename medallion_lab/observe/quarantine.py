"""What is set aside, by rule and by offending value, with sensitive values hidden."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from medallion_lab.errors import UsageError
from medallion_lab.gate.conditions import expectation_columns
from medallion_lab.gate.engine import Engine, columns_read, literal, open_engine, quoted
from medallion_lab.gate.selection import Selection, choose, needed_columns
from medallion_lab.warehouse import deliveries, quarantine
from medallion_lab.warehouse.db import Db
from medallion_lab.warehouse.inspection import Scope
from medallion_lab.warehouse.reports import outline
from medallion_lab.wording import HIDDEN, clipped, one_line, unknown

Line = dict[str, Any]
COMMONEST = 5
LONGEST_VALUE = 60


@dataclass(frozen=True)
class SetAside:
    groups: list[Line]
    """By dataset, rule and state. `values` has the commonest original texts of the `columns` that the rule reads."""
    records: list[Line]
    total: int
    """How many records there are to list."""


def set_aside(
    db: Db, product: str, dataset: str | None, selection: Selection, *, everything: bool = False, limit: int = 20
) -> SetAside:
    known = outline(db, product) or {"datasets": {}, "timezone": "UTC"}
    datasets = known["datasets"]
    if not datasets:
        return SetAside([], [], 0)
    if dataset and dataset not in datasets:
        raise UsageError(unknown("dataset", dataset, datasets))
    names = [dataset] if dataset else list(datasets)
    if selection.where and len(names) > 1:
        raise UsageError(f"With --where, name the dataset: one of {', '.join(names)}.")
    ids = _deliveries(db, product, names, selection.partition)
    with open_engine(known["timezone"]) as engine, db.transaction():
        scope = Scope(db, product, ids, selection.rule)
        if selection.rule and selection.rule not in (rules := {"ignore", *scope.rules(names)}):
            raise UsageError(unknown("rule", selection.rule, rules))
        if selection.where:
            own = datasets[names[0]]
            with quarantine.selectable(db, ids, needed_columns(engine, selection.where, own["columns"])) as entries:
                choose(engine, entries.reader(), selection, hide_values=bool(own["sensitive"]))
            scope.narrow(
                engine.sql("select _delivery::int as delivery_id, _line::int as line from chosen").to_arrow_table()
            )
        groups = [_with_values(engine, scope, group, datasets[group["dataset"]]) for group in scope.groups()]
        records = [_shown(record, datasets[record["dataset"]]) for record in scope.records(everything, limit)]
        return SetAside(groups, records, scope.count(everything))


def _deliveries(db: Db, product: str, names: list[str], partition: str | None) -> list[int]:
    history = [delivery for name in names for delivery in deliveries.of_dataset(db, product, name)]
    ids = [delivery.id for delivery in history if partition in (None, delivery.partition)]
    if partition and not ids:
        raise UsageError(unknown("partition", partition, {delivery.partition for delivery in history}))
    return ids


def _with_values(engine: Engine, scope: Scope, group: Line, dataset: Mapping[str, Any]) -> Line:
    rule = dataset["rules"].get(group["rule"], {})
    named = {
        *rule.get("columns", ()),
        *(c for kwargs in rule.get("arguments", ()) for c in expectation_columns(kwargs)),
    }
    named |= set(columns_read(engine, rule["check"], dataset["columns"]) if "check" in rule else ())
    columns = [name for name in dataset["columns"] if name in named]
    shown = [name for name in columns if name not in dataset["sensitive"]]
    found = scope.values(group, shown, COMMONEST) if shown else [((), group["records"])] if columns else []
    values = [
        {"cells": dict.fromkeys(columns, HIDDEN) | dict(zip(shown, cells, strict=True)), "records": records}
        for cells, records in found
    ]
    del group["deliveries"]
    return group | {"columns": columns, "values": values}


def _shown(record: Line, dataset: Mapping[str, Any]) -> Line:
    """Only today's columns: one that the contract has dropped may have been sensitive."""
    hidden = {*dataset["sensitive"], "_raw"} if dataset["sensitive"] else set()
    for key in ("payload", "fixed"):
        cells = record[key] or {}
        record[key] = {n: HIDDEN if n in hidden else cells[n] for n in (*dataset["columns"], "_raw") if n in cells}
    return record


def value_words(text: str | None) -> str:
    if text is None:
        return "(empty)"
    return one_line(clipped(text, LONGEST_VALUE))


def cells_words(cells: Mapping[str, str | None]) -> str:
    return ", ".join(f"{name}={value_words(text)}" for name, text in cells.items())


def record_cells(record: Line) -> dict[str, str]:
    """The original text, and after an arrow what a fix has made of it."""
    cells = {name: value_words(text or "") for name, text in record["payload"].items()}
    return cells | {n: f"{cells.get(n, '')} → {value_words(text)}".lstrip() for n, text in record["fixed"].items()}


def next_steps(found: SetAside, selection: Selection) -> list[str]:
    """Commands for the largest group, to paste and complete."""
    if not found.groups:
        return []
    group = max(found.groups, key=lambda group: (group["state"] == "quarantined", group["records"]))
    dataset, cells = group["dataset"], group["values"][0]["cells"] if group["values"] else {}
    conditions = [
        f"{name if name.isidentifier() and name.islower() else quoted(name)} "
        + ("is null" if text is None else f"= {literal(text)}")
        for name, text in cells.items()
        if text != HIDDEN and len(text or "") <= LONGEST_VALUE and (text or "").isprintable()
    ]
    where = " and ".join([*([f"({selection.where})"] if selection.where else []), *conditions])
    chosen = _options(partition=selection.partition, rule=group["rule"], where=where)
    asked = _options(partition=selection.partition, rule=selection.rule, where=selection.where)
    change = _quoted_for_shell(f"{next(iter(cells))}=VALUE") if len(cells) == 1 else "COLUMN=VALUE"
    held = ["Held records enter by themselves once their parent does."] if group["state"] == "held" else []
    return [
        *held,
        f"Correct:  medallion fix {dataset}{chosen} --set {change} --preview",
        f"Or edit:  medallion quarantine {dataset}{asked} --export {dataset}.xlsx",
        f"Give up:  medallion discard {dataset}{chosen} --reason WHY",
    ]


def _options(**values: str | None) -> str:
    return "".join(f" --{name} {_quoted_for_shell(value)}" for name, value in values.items() if value)


def _quoted_for_shell(word: str) -> str:
    """SQL reads better in double quotes, where they are safe."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)
